//! Data sources.

mod availability_domains;
mod filter;

pub use availability_domains::AvailabilityDomains;
use flotilla_engine::{Query, Value};

/// The vendor's id for a data source that is not one object: its Go name and a checksum of its scalar arguments.
fn hashed_id(go_name: &str, query: &Query<'_>) -> String {
    let arguments = query.arguments.entries().filter(|(name, _)| *name != "id");
    let text = arguments.filter_map(|(_, value)| match value {
        Value::String(text) => Some(format!("{text}-")),
        Value::Bool(_) | Value::Number(_) => Some(format!("{}-", value.to_json())),
        _ => None,
    });
    format!("{go_name}DataSource-{}", crc32fast::hash(text.collect::<String>().as_bytes()))
}
