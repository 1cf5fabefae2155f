//! Values that the wire, the configuration and the vendor's state spell differently.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value};
use jiff::{SignedDuration, Timestamp};

/// A time, stored as the vendor's provider prints one: `2026-01-01 00:00:00.12 +0000 UTC`.
pub fn time(name: &'static str, description: &'static str) -> Attribute {
    computed(name, Text, description).decoded(|json| {
        let time: Timestamp = json.as_str()?.parse().ok()?;
        Some(time.strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC").to_string().into())
    })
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
