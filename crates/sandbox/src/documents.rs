//! Reading stored objects and request bodies without assuming their form.

use serde_json::Value as Json;

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Those of the named fields that the object has.
pub fn pick(object: &Json, fields: &str) -> Json {
    fields.split_whitespace().filter_map(|field| Some((field, object.get(field)?.clone()))).collect()
}
