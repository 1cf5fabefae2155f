//! Tags: a map in the configuration, and a list of pairs on the wire.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value, json};

pub fn attribute(description: &'static str) -> Attribute {
    optional("tags", map(Text), Update, description).encoded(encode).decoded(decode)
}

fn encode(tags: &Value) -> Json {
    tags.entries().map(|(key, value)| json!({"key": key, "value": value.to_json()})).collect()
}

fn decode(tags: &Json) -> Option<Json> {
    let pair = |tag: &'_ Json| {
        let field = |names: [&str; 2]| names.iter().find_map(|name| tag[name].as_str()).map(str::to_owned);
        Some((field(["key", "Key"])?, field(["value", "Value"]).unwrap_or_default()))
    };
    Some(tags.as_array()?.iter().filter_map(pair).filter(|(key, _)| !is_platforms(key)).collect())
}

fn is_platforms(key: &str) -> bool {
    let starts = ["aliyun", "acs:", "http://", "https://", "sae.do.not.delete"];
    ["ack.aliyun.com", "ack.playeraccount"].contains(&key) || starts.iter().any(|start| key.starts_with(start))
}
