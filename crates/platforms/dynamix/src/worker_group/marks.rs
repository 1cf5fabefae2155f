//! The labels, taints and annotations of a group's nodes. No call changes them, and the platform may add its own.

use flotilla_engine::documents::{items, put};
use flotilla_engine::{Context, Json, Review, Value};

const MARKS: [&str; 3] = ["labels", "taints", "annotations"];
/// The note which says that state has exactly the marks that the create asked for.
const OWN_MARKS: &str = "own_marks";

pub fn note_created(context: &Context, wanted: &Value) {
    for name in MARKS.into_iter().filter(|name| wanted[*name].is_null()) {
        context.store(name, Value::List(Vec::new()));
    }
    context.set_note(OWN_MARKS, true.into());
}

/// Takes the platform's own marks out of a group's record. In a group that Flotilla created, those are the ones that
/// it had beyond state's when it was first read. In any other, they cannot be told from marks that somebody has added.
pub fn hide_platforms_own(context: &Context, group: &mut Json, stored: &Value) {
    for name in MARKS.into_iter().filter(|name| !stored[*name].is_null()) {
        let Some(reported) = group[name].as_array() else { continue };
        let held = stored[name].to_json();
        let mut added: Json = reported.iter().filter(|mark| !items(&held).contains(mark)).cloned().collect();
        if context.note(OWN_MARKS).is_some() {
            let note = format!("platforms_{name}");
            added = context.note(&note).unwrap_or(added);
            context.set_note(&note, added.clone());
        }
        let is_shown = |mark: &&Json| items(&held).contains(mark) || !items(&added).contains(mark);
        let shown: Json = reported.iter().filter(is_shown).cloned().collect();
        put(group, name, shown);
    }
}

pub fn review(plan: &mut Review<'_>) {
    let changed: Vec<_> = MARKS.into_iter().filter(|name| !plan.is_create() && plan.touches(name)).collect();
    for name in changed {
        let (before, after) = (plan.prior[name].items(), &plan.wanted[name]);
        let is_subset = after.is_wholly_known() && after.items().iter().all(|mark| before.contains(mark));
        if plan.config[name].is_null() {
            // Only a replacement would clear them, and that must be asked for in so many words.
            plan.retain(name);
            let detail = format!("No call removes them. Setting {name} = [] replaces the group and its nodes.");
            plan.warn(name, format!("Omitting {name} does not clear it"), detail);
        } else if is_subset && plan.note(OWN_MARKS).is_none() {
            // State that Flotilla did not write has the platform's own labels among the user's.
            let detail = "The platform may have added those, so the group stays. To be rid of them, use -replace.";
            plan.warn(name, format!("The worker group has more {name} than are configured"), detail);
            plan.only_store(name);
        }
    }
}
