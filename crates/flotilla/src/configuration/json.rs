//! A file of the JSON syntax, in which a key may come twice: each time it adds blocks.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

use super::Unreadable;

pub fn parse(text: &str) -> Result<Json, Unreadable> {
    match serde_json::from_str(text) {
        Ok(Merged(json)) => Ok(json),
        Err(error) => Err(Unreadable::at(error.line(), "this is not JSON, or is nested too deeply")),
    }
}

/// JSON in which a repeated key has the list of all its values.
struct Merged(Json);

impl<'de> Deserialize<'de> for Merged {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Merger).map(Self)
    }
}

struct Merger;

impl<'de> Visitor<'de> for Merger {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(Merged(item)) = sequence.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        let mut object = Map::new();
        while let Some((key, Merged(mut value))) = entries.next_entry::<String, _>()? {
            if let Some(earlier) = object.remove(&key) {
                let mut all = into_items(earlier);
                all.extend(into_items(value));
                value = all.into();
            }
            object.insert(key, value);
        }
        Ok(object.into())
    }
}

fn into_items(json: Json) -> Vec<Json> {
    match json {
        Json::Array(items) => items,
        other => vec![other],
    }
}
