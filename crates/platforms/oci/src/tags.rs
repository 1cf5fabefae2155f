//! Free-form and defined tags, and security attributes.

use std::collections::BTreeMap;

use flotilla_engine::schema::*;
use flotilla_engine::{Client, Json, Value, json};

use crate::client::Oci;
use crate::formats::clearable;

pub fn freeform_tags(description: &'static str) -> Attribute {
    clearable("freeform_tags", map(Text), description)
}

/// `"Namespace.Key" = value` in the configuration, and `{"Namespace": {"Key": value}}` on the wire.
///
/// Removing the argument does not clear it, since a compartment's tag defaults are among these.
pub fn defined_tags(description: &'static str) -> Attribute {
    // A null entry is no tag, so its key does not matter.
    let have_namespaces =
        |tags: &Value| tags.entries().all(|(key, tag)| tag.is_null() || key.matches('.').count() == 1);
    optional("defined_tags", map(Text), Update, description)
        .computed()
        .absent(Absent::Cleared)
        .check(rule("have keys of the form Namespace.Key", have_namespaces).of_whole())
        .same_when(|a, b| with_lower_case_keys(a) == with_lower_case_keys(b))
        .encoded(nest)
        .decoded(flatten)
}

/// Tags that the service sets, in the form of defined tags.
pub fn system_tags() -> Attribute {
    computed("system_tags", map(Text), "Tags that the service sets, keyed `Namespace.Key`.").decoded(flatten)
}

/// Zero Trust Packet Routing attributes: `"namespace.key.mode" = value`, with one object for each dot on the wire.
pub fn security_attributes(description: &'static str) -> Attribute {
    let are_leaves = |attributes: &Value| {
        let is_parent = |key: &str| attributes.entries().any(|(other, _)| other.starts_with(&format!("{key}.")));
        attributes.entries().all(|(key, value)| value.is_null() || key.contains('.') && !is_parent(key))
    };
    clearable("security_attributes", map(Text), description)
        .check(rule("have keys such as namespace.key.value, none inside another", are_leaves).of_whole())
        .encoded(nest)
        .decoded(flatten)
}

fn with_lower_case_keys(tags: &Value) -> BTreeMap<String, &Value> {
    tags.entries().map(|(key, value)| (key.to_lowercase(), value)).collect()
}

fn nest(tags: &Value) -> Json {
    let mut namespaces = json!({});
    for (key, value) in tags.entries() {
        let place = key.split('.').try_fold(&mut namespaces, |place, name| {
            place.as_object_mut().map(|fields| fields.entry(name).or_insert(json!({})))
        });
        place.into_iter().for_each(|place| *place = value.to_json());
    }
    namespaces
}

fn flatten(namespaces: &Json) -> Option<Json> {
    fn leaves(key: String, value: &Json) -> Vec<(String, Json)> {
        match value.as_object() {
            Some(fields) => fields.iter().flat_map(|(name, value)| leaves(format!("{key}.{name}"), value)).collect(),
            None => vec![(key, value.clone())],
        }
    }
    let namespaces = namespaces.as_object()?.iter().filter(|(_, keys)| !keys.is_null());
    let tags = namespaces.map(|(namespace, keys)| keys.is_object().then(|| leaves(namespace.clone(), keys)));
    Some(tags.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

pub fn holds_defined(body: &Json) -> bool {
    match body {
        Json::Object(fields) => fields.contains_key("definedTags") || fields.values().any(holds_defined),
        Json::Array(items) => items.iter().any(holds_defined),
        _ => false,
    }
}

/// Gives each map of defined tags in `body` the ignored tags that its counterpart in `current` has. The items of a
/// list correspond by position.
pub fn carry_ignored(oci: &Oci, current: &Json, body: &mut Json) {
    for (position, item) in body.as_array_mut().into_iter().flatten().enumerate() {
        carry_ignored(oci, &current[position], item);
    }
    for (field, outgoing) in body.as_object_mut().into_iter().flatten() {
        if field != "definedTags" {
            carry_ignored(oci, &current[field], outgoing);
            continue;
        }
        let [wanted, current] =
            [&*outgoing, &current[field]].map(|tags| Value::from(&flatten(tags).unwrap_or_default()));
        let held: Vec<_> = current.entries().filter(|(key, _)| oci.is_foreign_entry("defined_tags", key)).collect();
        let own = wanted.entries().filter(|(key, _)| !held.iter().any(|(held, _)| held.eq_ignore_ascii_case(key)));
        *outgoing =
            nest(&own.chain(held.iter().copied()).map(|(key, value)| (key.to_owned(), value.clone())).collect());
    }
}
