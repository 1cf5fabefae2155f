//! Listing compartments. Any well-formed id names one, so those that hold something count as children of the root.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::api::{self, CLUSTER, NODE_POOL, VIRTUAL_NODE_POOL, ensure, text};
use super::auth::TENANCY;
use crate::exchange::{Reply, Request};
use crate::world::World;

/// The records that give a compartment a name and a parent. They come from the control API.
const COMPARTMENT: &str = "compartment";

pub fn list(world: &World<'_>, request: &Request) -> Result<Reply, Reply> {
    let parent = api::required_parameter(request, "compartmentId")?;
    let is_whole_tree = request.parameter("compartmentIdInSubtree") == Some("true");
    ensure(!is_whole_tree || parent == TENANCY, "compartmentIdInSubtree can be true only for the tenancy.")?;
    let access_level = request.parameter("accessLevel").unwrap_or("ANY");
    ensure(["ANY", "ACCESSIBLE"].contains(&access_level), "accessLevel is invalid.")?;

    let is_wanted = |compartment: &Json| {
        let is_in_place = is_whole_tree || compartment["compartmentId"] == parent;
        let is_shown = access_level == "ANY" || compartment["isAccessible"] != false;
        is_in_place && is_shown && api::admits(request, "lifecycleState", &compartment["lifecycleState"])
    };
    api::page(world, request, all(world).into_values().filter(is_wanted), |compartment| compartment)
}

/// Every compartment but the root, by id.
fn all(world: &World<'_>) -> BTreeMap<String, Json> {
    let mut compartments = BTreeMap::new();
    for kind in [CLUSTER, NODE_POOL, VIRTUAL_NODE_POOL] {
        for object in world.list(kind) {
            let id = text(object, "compartmentId");
            compartments.insert(id.to_owned(), json!({"id": id}));
        }
    }
    for compartment in world.list(COMPARTMENT) {
        compartments.insert(text(compartment, "id").to_owned(), compartment.clone());
    }
    compartments.remove(TENANCY);
    for (id, compartment) in &mut compartments {
        let defaults = json!({
            "compartmentId": TENANCY,
            "name": id.rsplit('.').next(),
            "description": "A compartment of the sandbox.",
            "lifecycleState": "ACTIVE",
            "timeCreated": "2025-01-01T00:00:00Z",
        });
        api::fill(compartment, &defaults);
    }
    compartments
}
