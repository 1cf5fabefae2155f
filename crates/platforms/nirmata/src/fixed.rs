//! Arguments that cannot be updated, and the differences in them that must not replace an object or block a plan.
//!
//! Reads leave notes beside the state, and the plan acts on them.

use flotilla_engine::documents::items;
use flotilla_engine::schema::{Attribute, Refuse, Replace};
use flotilla_engine::{Context, Json, Object, Resource, Result, Review, Value, json};

use crate::api::Api;
use crate::client::Nirmata;
use crate::model::{Class, as_uuid, text};

/// The note with the arguments as state held them before Flotilla's first read.
const FIRST_SEEN: &str = "first_seen";

/// Whether no update can change an argument that reads report.
fn is_fixed(argument: &Attribute) -> bool {
    fn resists(argument: &Attribute) -> bool {
        match argument.effect {
            Some(effect) => matches!(effect, Replace | Refuse(_)),
            None => argument.is_block && argument.shape.members().unwrap_or_default().iter().all(resists),
        }
    }
    argument.is_read_back() && resists(argument)
}

/// The vendor's provider stores edits that it never sends. Reading the true value back would turn such a
/// configuration, which planned nothing, into a replacement, so what it said is kept for [`review`].
pub fn remember(kind: &impl Resource<Nirmata>, context: &Context, object: &Object) {
    if context.note(FIRST_SEEN).is_none() {
        let names = kind.declare().attributes.into_iter().filter(is_fixed).map(|argument| argument.name);
        context.set_note(FIRST_SEEN, names.map(|name| (name, plain(&object.values[name]))).collect());
    }
}

pub fn review(plan: &mut Review<'_>) {
    if plan.is_create() {
        return;
    }
    for name in plan.changed().into_iter().filter(|argument| is_fixed(argument)).map(|argument| argument.name) {
        let (stored, wanted) = (&plan.prior[name], &plan.wanted[name]);
        let is_spelling = plan.note(name).is_some_and(|spellings| is_among(spellings, wanted));
        let first_seen = plan.note(FIRST_SEEN).and_then(|arguments| arguments.get(name));
        if is_spelling && stored.is_null() {
            plan.only_store(name);
        } else if is_spelling {
            plan.retain(name);
        } else if wanted.is_wholly_known() && first_seen == Some(&plain(wanted)) {
            plan.retain(name);
            let detail = format!(
                "Nirmata has {}, and cannot change it in place, so the object is left as it is. Put that value in \
                     the configuration, or taint the object to rebuild it.",
                Some(plain(stored)).filter(|value| !value.is_null()).map_or("no value".into(), |v| v.to_string())
            );
            plan.warn(name, format!("The configured {name} is not in effect"), detail);
        }
    }
}

/// Says that Flotilla has sent every argument of a new object, so that any later difference is drift.
pub fn all_were_sent(context: &Context) {
    context.set_note(FIRST_SEEN, json!({}));
}

/// A value with one spelling for "not set".
fn plain(value: &Value) -> Json {
    let json = value.to_json();
    if [json!(""), json!([]), json!({})].contains(&json) { Json::Null } else { json }
}

fn is_among(spellings: &Json, value: &Value) -> bool {
    let written = value.as_str().unwrap_or_default();
    let is_listed = |spelling: &str| items(spellings).contains(&spelling.into());
    !value.is_unknown() && (is_listed(written) || as_uuid(written).is_some_and(|id| is_listed(&id)))
}

/// What to report for an argument that the platform fills in when it is omitted: state keeps it unset.
pub fn unless_omitted(context: &Context, object: &Object, name: &'static str, reported: &Json) -> Json {
    let shown = unless_unset(context, object, name, reported);
    context.set_note(name, json!(["", reported.as_str().unwrap_or_default()]));
    shown
}

/// Like [`unless_omitted`], for an argument whose removal from a configuration is a change.
pub fn unless_unset(context: &Context, object: &Object, name: &'static str, reported: &Json) -> Json {
    context.set_note(name, json!([reported.as_str().unwrap_or_default()]));
    let stored = &object.values[name];
    if stored.text().is_none() && !object.is_import { stored.to_json() } else { reported.clone() }
}

/// Notes that an argument may give this id or this name.
pub fn note_spellings(context: &Context, argument: &str, id: &str, name: &str) {
    context.set_note(argument, json!([id, name]));
}

/// What to report for an argument that refers to the object which `target` names or identifies: the stored spelling if
/// it means that object, and otherwise its name. The object is looked up only the first time.
pub async fn spelled(api: Api<'_>, object: &Object, argument: &str, class: Class, target: &str) -> Result<Json> {
    let spellings = || api.context.note(argument).unwrap_or_default();
    let stored = object.values.at(argument);
    if !is_among(&spellings(), &target.into()) {
        let [found] = &api.candidates(class, target).await?[..] else {
            // What cannot be looked up any more is no evidence of a change.
            return Ok(stored.text().unwrap_or(target).into());
        };
        note_spellings(api.context, argument, text(found, "id"), text(found, "name"));
    }
    Ok(if is_among(&spellings(), stored) { stored.to_json() } else { spellings()[1].clone() })
}
