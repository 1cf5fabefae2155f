//! Opening state that any release of any provider wrote.

use std::collections::{BTreeMap, BTreeSet};

use flotilla_plugin::{Diagnostic, RawState, Value};
use serde_json::Value as Json;

use super::decode::{Mismatch, convert};
use super::try_object_of;
use crate::schema::{Attribute, Declaration, Shape};

/// The state of an object as today's declaration has it.
pub fn open_state(declaration: &Declaration, state: RawState) -> Result<Value, Diagnostic> {
    conform(&declaration.attributes, &as_json(&declaration.attributes, &state)).map_err(|mismatch| {
        let detail = format!("{mismatch}. Restore the state from a backup, or remove the object and import it.");
        Diagnostic::error(format!("The stored {} cannot be read", declaration.noun), detail)
    })
}

pub fn as_json(members: &[Attribute], state: &RawState) -> Json {
    match state {
        RawState::Json(bytes) => serde_json::from_slice(bytes).unwrap_or_default(),
        RawState::Flat(flat) => unflatten(members, flat),
    }
}

/// Fits stored JSON to today's attributes: unknown keys go, and missing ones become null or no blocks.
pub fn conform(members: &[Attribute], stored: &Json) -> Result<Value, Mismatch> {
    if !stored.is_object() {
        return Err(Mismatch::new(&Shape::Object(Vec::new())));
    }
    try_object_of(members, |member| match &stored[member.name] {
        Json::Null => Ok(member.nothing()),
        json => convert(&member.shape, json, &conform).map_err(|mismatch| mismatch.within(member.name)),
    })
}

/// Rebuilds JSON from state older than Terraform 0.12, where `a.#` counts a list, `a.%` counts a map, and the items
/// of a set are numbered by hash.
fn unflatten(members: &[Attribute], flat: &BTreeMap<String, String>) -> Json {
    Flat(flat).object(members, "")
}

struct Flat<'a>(&'a BTreeMap<String, String>);

impl Flat<'_> {
    fn object(&self, members: &[Attribute], prefix: &str) -> Json {
        members
            .iter()
            .map(|member| (member.name, self.value(&member.shape, &format!("{prefix}{}", member.name))))
            .collect()
    }

    fn value(&self, shape: &Shape, key: &str) -> Json {
        let prefix = format!("{key}.");
        let keys = self.0.range(prefix.clone()..).map_while(|(key, _)| key.strip_prefix(&prefix));
        let is_absent = keys.clone().next().is_none();
        let keys = keys.filter(|rest| !matches!(*rest, "#" | "%"));
        match shape {
            Shape::Bool | Shape::Integer | Shape::Number | Shape::Text => self.0.get(key).cloned().into(),
            _ if is_absent => Json::Null,
            Shape::Object(members) => self.object(members, &prefix),
            // A key of a map may itself hold dots.
            Shape::Map(item) => keys.map(|key| (key, self.value(item, &format!("{prefix}{key}")))).collect(),
            Shape::List(item) | Shape::Set(item) => {
                let indexes = keys.filter_map(|rest| rest.split('.').next());
                let in_numeric_order: BTreeSet<_> = indexes.map(|index| (index.len(), index)).collect();
                in_numeric_order.into_iter().map(|(_, index)| self.value(item, &format!("{prefix}{index}"))).collect()
            }
        }
    }
}
