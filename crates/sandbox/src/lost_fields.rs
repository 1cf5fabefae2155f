//! Losing each field of a reply in turn.

use serde_json::Value as Json;

use crate::exchange::Reply;

/// How far one request has come. Each field of its reply takes two turns: first it is missing, and then it is null.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Turns {
    pub taken: usize,
    pub needed: usize,
}

impl Turns {
    /// The reply with the next field lost. After the last, it starts again.
    pub(crate) fn lose_next(&mut self, reply: Reply) -> Reply {
        let turn = self.taken;
        self.taken += 1;
        let Ok(mut body) = serde_json::from_slice::<Json>(&reply.body) else { return reply };
        let mut fields = Vec::new();
        list_fields(&body, "", &mut fields);
        self.needed = fields.len() * 2;
        let Some(position) = (turn / 2).checked_rem(fields.len()) else { return reply };
        let (pointer, name) = &fields[position];
        if let Some(Json::Object(object)) = body.pointer_mut(pointer) {
            object.remove(name);
            if turn % 2 == 1 {
                object.insert(name.clone(), Json::Null);
            }
        }
        Reply { body: body.to_string().into(), ..reply }
    }
}

/// Each field at any depth, as the JSON pointer of its object and its name.
fn list_fields(json: &Json, pointer: &str, fields: &mut Vec<(String, String)>) {
    match json {
        Json::Object(object) => {
            for (name, value) in object {
                fields.push((pointer.to_owned(), name.clone()));
                list_fields(value, &format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), fields);
            }
        }
        Json::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                list_fields(item, &format!("{pointer}/{position}"), fields);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_field_is_missing_and_then_null() {
        let mut turns = Turns::default();
        let mut next = || turns.lose_next(Reply::json(200, &json!({"a/b": [{"c": 1}]}))).body;
        let replies = [(); 5].map(|()| String::from_utf8(next()).unwrap());
        assert_eq!(replies, ["{}", r#"{"a/b":null}"#, r#"{"a/b":[{}]}"#, r#"{"a/b":[{"c":null}]}"#, "{}"]);
        assert_eq!(turns, Turns { taken: 5, needed: 4 });
    }
}
