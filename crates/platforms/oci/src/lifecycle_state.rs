//! The `lifecycleState` that clusters, pools and their companions all have.

use flotilla_engine::schema::*;
use flotilla_engine::{Error, Json, Readiness, Result};

pub fn attribute() -> Attribute {
    computed("state", Text, "The lifecycle state, such as `ACTIVE`.")
        .wire("lifecycleState")
        .follows(ANY_UPDATE)
        .ends_as("ACTIVE")
}

/// The state, and the details that some objects give with it.
pub fn attributes() -> [Attribute; 2] {
    let details = computed("lifecycle_details", Text, "Why the object is in its state.");
    [attribute(), details.absent(Absent::Cleared).follows(ANY_UPDATE).ends_as("")]
}

pub fn state(object: &Json) -> &str {
    object["lifecycleState"].as_str().unwrap_or("in no stated state")
}

pub fn details(object: &Json) -> Option<String> {
    let details = object["lifecycleDetails"].as_str().filter(|details| !details.is_empty())?;
    Some(format!("It is {}: {details}", state(object)))
}

pub fn is_live(object: &Json) -> bool {
    !matches!(state(object), "DELETING" | "DELETED")
}

pub fn readiness(object: &Json) -> Result<Readiness> {
    match state(object) {
        "ACTIVE" => Ok(Readiness::Usable),
        "NEEDS_ATTENTION" => Ok(Readiness::Impaired),
        ended @ ("FAILED" | "DELETING" | "DELETED") => Err(Error::new(format!("It became {ended}."))),
        other => Ok(Readiness::Pending(format!("it is {other}"))),
    }
}
