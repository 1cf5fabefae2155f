//! Request bodies, in which an empty list or map means "not set".

use flotilla_engine::{Change, Json};

/// The maps among the arguments. Any other empty object is a block, which asks for nothing.
const MAPS: [&str; 2] = ["tags", "labels"];

/// The body of a create or an update. Spot takes `{}` as "leave it as it is", and `[]` is a value to it that may
/// override the template's, so an update sends null for either and a create leaves them out.
pub fn body(change: &Change<'_>) -> Json {
    let mut body = change.body();
    unset_empty(&mut body, !change.prior.is_null());
    body
}

fn unset_empty(json: &mut Json, is_patch: bool) {
    match json {
        // An array replaces the stored one, so its items have nothing to clear.
        Json::Array(items) => items.iter_mut().for_each(|item| unset_empty(item, false)),
        Json::Object(members) => members.retain(|key, value| {
            let is_empty = match &*value {
                Json::Array(items) => items.is_empty(),
                Json::Object(entries) => entries.is_empty() && MAPS.contains(&key.as_str()),
                _ => false,
            };
            if is_empty {
                *value = Json::Null;
            }
            unset_empty(value, is_patch);
            is_patch || !is_empty
        }),
        _ => {}
    }
}
