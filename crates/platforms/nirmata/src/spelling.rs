//! Two ways to write one thing: a name and an id, or an omitted argument and the value that Nirmata gave it.
//!
//! Reads note the spellings beside the state, so that a plan can tell going from one to the other from a change.

use flotilla_engine::documents::items;
use flotilla_engine::schema::{Attribute, Refuse, Replace};
use flotilla_engine::{Context, Json, Object, Result, Review, Value, json};

use crate::api::Api;
use crate::model::{Class, as_uuid, text};

/// The note that the values in state may be Nirmata's choice, although they are not the defaults.
const IMPORTED: &str = "imported";
/// The note in which release 0.1.0 kept the arguments as it first saw them. Its state has no other record of drift.
const FIRST_SEEN: &str = "first_seen";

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
                "Nirmata has {}, and cannot change it in place. Put that value in the configuration, or use -replace.",
                plain(stored)
            );
            plan.warn(name, format!("The configured {name} is not in effect"), detail);
        }
    }
}

/// For an argument that is read with [`unless_omitted`]: says that removing it does not bring back the default.
pub fn warn_if_left(plan: &mut Review<'_>, name: &str, default: &str) {
    let Some(stored) = plan.prior[name].text() else { return };
    let is_omitted = plain(&plan.config[name]).is_null() && !plan.config[name].is_unknown();
    if is_omitted && stored != default && plan.is_in_place() && plan.note(IMPORTED).is_none() {
        let detail =
            format!("It stays {stored:?}, which Nirmata cannot change in place. To be rid of it, use -replace.");
        plan.warn(name, format!("Omitting {name} does not clear it"), detail);
    }
}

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
    if object.is_import {
        context.set_note(IMPORTED, true.into());
    }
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
/// it means that object, and otherwise its name. The object is looked up only the first time. Without a `target`, the
/// reply does not tell, and the result is null.
pub async fn spelled(api: Api<'_>, object: &Object, argument: &str, class: Class, target: &str) -> Result<Json> {
    if target.is_empty() {
        return Ok(Json::Null);
    }
    let spellings = || api.context.note(argument).unwrap_or_default();
    let stored = object.values.at(argument);
    if !is_among(&spellings(), &target.into()) {
        match &api.candidates(class, target).await?[..] {
            [found] if !text(found, "id").is_empty() && !text(found, "name").is_empty() => {
                note_spellings(api.context, argument, text(found, "id"), text(found, "name"));
            }
            // What cannot be looked up any more is no evidence of a change.
            _ => return Ok(stored.text().unwrap_or(target).into()),
        }
    }
    Ok(if is_among(&spellings(), stored) { stored.to_json() } else { spellings()[1].clone() })
}
