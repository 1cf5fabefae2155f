//! Workload mappings, which change at once and without a work request.

use serde_json::json;

use super::api::Field::{Ocid, Text};
use super::api::{self, DEFINED_TAGS, FREEFORM_TAGS, Fields, WORKLOAD_MAPPING, error, text};
use super::auth::TENANCY;
use super::work_requests;
use crate::exchange::{Reply, Request};
use crate::world::World;

const CREATE: Fields = &[("namespace!", Text), ("mappedCompartmentId!", Ocid)];
const UPDATE: Fields = &[("mappedCompartmentId", Ocid), FREEFORM_TAGS, DEFINED_TAGS];

pub fn create(world: &mut World<'_>, request: &Request, cluster: &str) -> Result<Reply, Reply> {
    let mut mapping = api::body(request, &[CREATE, UPDATE])?;
    api::find_usable_cluster(world, cluster)?;
    let is_taken = world.list(WORKLOAD_MAPPING).any(|other| {
        api::is_live(other) && other["clusterId"] == cluster && other["namespace"] == mapping["namespace"]
    });
    if is_taken {
        return Err(error(409, "Conflict", "The namespace is already mapped."));
    }
    let defaults = json!({
        "id": api::new_id(world, WORKLOAD_MAPPING),
        "clusterId": cluster,
        "mappedTenancyId": TENANCY,
        "lifecycleState": "ACTIVE",
        "timeCreated": world.now.to_string(),
        "freeformTags": {},
        "definedTags": {},
    });
    api::fill(&mut mapping, &defaults);
    api::add_default_tags(world, &mut mapping);
    world.put(WORKLOAD_MAPPING, text(&mapping, "id"), mapping.clone());
    Ok(api::with_etag(&mapping, &mapping))
}

/// The calls on one mapping.
pub fn handle(world: &mut World<'_>, request: &Request, cluster: &str, id: &str) -> Result<Reply, Reply> {
    let mut mapping = api::find_idle(world, request, WORKLOAD_MAPPING, id)?;
    match request.method.as_str() {
        _ if mapping["clusterId"] != cluster => return Err(api::missing()),
        "GET" => {}
        "PUT" => {
            api::overlay(&mut mapping, &api::body(request, &[UPDATE])?, &[]);
            world.put(WORKLOAD_MAPPING, id, mapping.clone());
        }
        "DELETE" => {
            work_requests::bury(world, WORKLOAD_MAPPING, mapping);
            return Ok(Reply::empty(204));
        }
        _ => return Err(super::not_simulated(request)),
    }
    Ok(api::with_etag(&mapping, &mapping))
}
