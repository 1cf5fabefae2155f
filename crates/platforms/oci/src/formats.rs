//! Values that the wire, the configuration and the vendor's state spell differently.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value, json};
use jiff::{SignedDuration, Timestamp};

/// A time, stored as the vendor's provider prints one: `2026-01-01 00:00:00.12 +0000 UTC`.
pub fn time(name: &'static str, description: &'static str) -> Attribute {
    computed(name, Text, description).decoded(|json| {
        let time: Timestamp = json.as_str()?.parse().ok()?;
        Some(time.strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC").to_string().into())
    })
}

/// An argument that the vendor's schema makes computed, although only users set it and the API can clear it.
pub fn clearable(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, Update, description).computed().omitted(Omitted::Unmanaged).absent(Absent::Cleared)
}

/// A required name, which a request would lack if it were empty.
pub fn named(name: &'static str, description: &'static str) -> Attribute {
    required(name, Text, Update, description).check(rule("not be empty", |value| value.text().is_some()))
}

/// A create's body less its empty lists and maps. The service may not take those for "choose for me", and the vendor's
/// provider leaves them out.
pub fn without_empty_collections(body: &Json) -> Json {
    const MAPS: [&str; 4] = ["freeformTags", "definedTags", "nodeMetadata", "securityAttributes"];
    match body {
        Json::Array(items) => items.iter().map(without_empty_collections).collect(),
        Json::Object(fields) => {
            let is_empty = |name, value: &Json| *value == json!([]) || *value == json!({}) && MAPS.contains(&name);
            let kept = fields.iter().filter(|(name, value)| !is_empty(name.as_str(), value));
            kept.map(|(name, value)| (name.clone(), without_empty_collections(value))).collect()
        }
        _ => body.clone(),
    }
}

/// An enumeration that may be written in any case, and is sent in upper case.
pub fn upper_case(attribute: Attribute) -> Attribute {
    attribute.ignoring_case().encoded(|value| value.as_str().map(str::to_uppercase).into())
}

/// A number that the service holds as a 32-bit float, which is also how the vendor's state has it.
pub fn float32(attribute: Attribute) -> Attribute {
    fn shortest(json: &Json) -> Option<Json> {
        Some((json.as_f64()? as f32).to_string().parse::<f64>().ok()?.into())
    }
    attribute.same_when(|a, b| a.as_f64().map(|a| a as f32) == b.as_f64().map(|b| b as f32)).decoded(shortest)
}

/// An ISO 8601 duration of hours, minutes and seconds, such as `PT30M`.
pub fn iso_duration(value: &Value) -> Option<SignedDuration> {
    jiff::fmt::temporal::SpanParser::new().parse_duration(value.as_str()?).ok()
}

pub fn same_duration(a: &Value, b: &Value) -> bool {
    iso_duration(a).is_some() && iso_duration(a) == iso_duration(b)
}

/// An ISO 8601 duration such as `P5D`. The limit is the service's, which may change, so passing it only warns.
pub fn delay(attribute: Attribute, most_days: u16) -> Attribute {
    fn days(value: &Value) -> Option<f64> {
        let span = jiff::fmt::temporal::SpanParser::new().parse_span(value.as_str()?).ok()?;
        span.total((jiff::Unit::Day, jiff::civil::Date::default())).ok().filter(|days| *days >= 0.0)
    }
    let is_short = move |value: &Value| days(value).is_some_and(|days| days <= most_days.into());
    attribute
        .check(rule("be an ISO 8601 duration such as P5D", |value| days(value).is_some()))
        .check(rule(format!("be at most {most_days} days"), is_short).as_warning())
}

/// The vendor's id for what is not one object: a prefix, and a checksum of the scalar arguments in order of name.
pub fn hashed_id(prefix: &str, arguments: &Value) -> String {
    let text = arguments.entries().filter(|(name, _)| *name != "id").filter_map(|(_, value)| match value {
        Value::String(text) => Some(format!("{text}-")),
        Value::Bool(_) | Value::Number(_) => Some(format!("{}-", value.to_json())),
        _ => None,
    });
    format!("{prefix}-{}", crc32fast::hash(text.collect::<String>().as_bytes()))
}
