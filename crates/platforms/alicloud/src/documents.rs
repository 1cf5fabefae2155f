//! Reading and reshaping JSON, beyond what the engine's `documents` does.

use flotilla_engine::documents::text;
use flotilla_engine::{Id, Json};

pub fn ids<'a>(objects: impl IntoIterator<Item = &'a Json>, field: &str) -> Vec<Id> {
    objects.into_iter().filter_map(|object| Id::from_json(&object[field])).collect()
}

/// The object that a string spells, or null.
pub fn embedded(json: &Json) -> Json {
    text(json).and_then(|text| serde_json::from_str(text).ok()).filter(Json::is_object).unwrap_or_default()
}

/// The code or reason and the message of an error, an event or a condition.
pub fn reason_in(report: &Json) -> Option<String> {
    let parts: Vec<_> = ["code", "reason", "message"].iter().filter_map(|field| text(&report[field])).collect();
    if parts.is_empty() { None } else { Some(parts.join(": ")) }
}

pub fn is_empty(body: &Json) -> bool {
    body.as_object().is_none_or(|members| members.is_empty())
}

/// Removes the value at a dotted path, and any object on the way that this leaves empty.
pub fn take(document: &mut Json, path: &str) -> Option<Json> {
    let members = document.as_object_mut()?;
    let Some((key, rest)) = path.split_once('.') else { return members.remove(path) };
    let taken = take(members.get_mut(key)?, rest)?;
    if members.get(key).is_some_and(is_empty) {
        members.remove(key);
    }
    Some(taken)
}

/// Removes, at every depth, the members of objects for which the test holds.
pub fn prune(document: &mut Json, is_unwanted: fn(&Json) -> bool) {
    match document {
        Json::Object(members) => {
            members.retain(|_, member| !is_unwanted(member));
            members.values_mut().for_each(|member| prune(member, is_unwanted));
        }
        Json::Array(items) => items.iter_mut().for_each(|item| prune(item, is_unwanted)),
        _ => {}
    }
}
