//! What the simulated region offers.

use serde_json::{Value as Json, json};

use super::api::{invalid, required_parameter};
use crate::exchange::{Reply, Request};

const VERSIONS: [&str; 4] = ["v1.30.10", "v1.31.1", "v1.32.1", "v1.33.1"];
pub const AVAILABILITY_DOMAINS: [&str; 3] = ["Exmp:US-ASHBURN-AD-1", "Exmp:US-ASHBURN-AD-2", "Exmp:US-ASHBURN-AD-3"];
pub const DEFAULT_IMAGE: &str = IMAGES[1].0;
const IMAGES: [(&str, &str); 2] = [
    ("ocid1.image.oc1.iad.example1", "Oracle-Linux-7.6"),
    ("ocid1.image.oc1.iad.example2", "Oracle-Linux-8.10-2025.01.31-0-OKE-1.32.1-700"),
];

pub fn availability_domains(request: &Request) -> Result<Reply, Reply> {
    let compartment = required_parameter(request, "compartmentId")?;
    let domain = |(name, number)| json!({"name": name, "id": format!("ocid1.availabilitydomain.oc1..example{number}"), "compartmentId": compartment});
    Ok(Reply::json(200, &AVAILABILITY_DOMAINS.iter().zip(1..).map(domain).collect()))
}

/// The minor and patch numbers. Any well-formed version is accepted, so that configurations need no edit.
pub fn version(text: &str) -> Result<(u32, u32), Reply> {
    let numbers = text.strip_prefix("v1.").and_then(|rest| rest.split_once('.'));
    let numbers = numbers.and_then(|(minor, patch)| minor.parse().ok().zip(patch.parse().ok()));
    numbers.ok_or_else(|| invalid(format!("Invalid kubernetesVersion {text:?}: expected one such as {}.", VERSIONS[3])))
}

pub fn upgrades_from(current: &str) -> Json {
    let current = version(current).unwrap_or_default();
    VERSIONS
        .into_iter()
        .filter(|next| version(next).is_ok_and(|next| next > current && next.0 <= current.0 + 1))
        .collect()
}

/// The id and name of an image that is given by either. One that is not in stock gets the other made up.
pub fn image(name_or_id: &str) -> (String, String) {
    match IMAGES.iter().find(|(id, name)| [id, name].contains(&&name_or_id)) {
        Some((id, name)) => (id.to_string(), name.to_string()),
        None if name_or_id.starts_with("ocid1.") => (name_or_id.into(), "Custom".into()),
        None => (format!("ocid1.image.oc1.iad.{}", hex::encode(name_or_id)), name_or_id.into()),
    }
}
