//! Reading and reshaping JSON without assuming its form.

use serde_json::{Value as Json, json};

/// The items of an array; none for anything else.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// A string, unless it is empty.
pub fn text(json: &Json) -> Option<&str> {
    json.as_str().filter(|text| !text.is_empty())
}

/// Sets the value at a dotted path, making the objects that are missing on the way. Anything else in the way stays,
/// so that a malformed reply is still seen to be so.
pub fn put(document: &mut Json, path: &str, value: impl Into<Json>) {
    let place = path.split('.').try_fold(document, |json, key| {
        if json.is_null() {
            *json = json!({});
        }
        Some(json.as_object_mut()?.entry(key).or_insert(Json::Null))
    });
    if let Some(place) = place {
        *place = value.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn put_makes_what_is_missing_and_replaces_only_the_end_of_its_path() {
        let mut document = json!({"text": "a", "list": []});
        ["new.inner", "text.inner", "list"].into_iter().for_each(|path| put(&mut document, path, 1));
        assert_eq!(document, json!({"new": {"inner": 1}, "text": "a", "list": 1}));
    }
}
