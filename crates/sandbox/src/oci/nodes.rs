//! The nodes of a pool.

use serde_json::{Value as Json, json};

use super::api::{self, text};
use crate::documents::items;
use crate::world::World;

/// Deletes and launches nodes until the pool is as it says. Nodes that this deletes stay listed until the next time.
pub fn reconcile(world: &mut World<'_>, pool: &mut Json, is_cycling: bool, lacks_capacity: bool) -> Result<(), String> {
    let config = pool["nodeConfigDetails"].clone();
    let size = config["size"].as_u64().unwrap_or(0) as usize;
    // The places are a set, so the order in which a client lists them decides nothing.
    let mut placements = items(&config["placementConfigs"]).to_vec();
    placements.sort_by_key(Json::to_string);
    let is_placed = |node: &Json| {
        let is_domain =
            |place: &Json| text(place, "availabilityDomain").eq_ignore_ascii_case(text(node, "availabilityDomain"));
        placements.iter().any(|place| place["subnetId"] == node["subnetId"] && is_domain(place))
    };
    let mut nodes: Vec<_> =
        items(&pool["nodes"]).iter().filter(|node| node["lifecycleState"] != "DELETED").cloned().collect();
    let mut kept = 0;
    for node in &mut nodes {
        let is_outdated = is_cycling && node["kubernetesVersion"] != pool["kubernetesVersion"];
        if kept < size && is_placed(node) && !is_outdated && node["lifecycleState"] == "ACTIVE" {
            kept += 1;
        } else {
            api::overlay(node, &json!({"lifecycleState": "DELETED", "nodeError": null}), &[]);
        }
    }
    nodes.extend((kept..size).zip(placements.iter().cycle().skip(kept)).map(|(_, place)| launch(world, pool, place)));

    let failed = nodes.last_mut().filter(|_| lacks_capacity && kept < size).map(|node| {
        let error = json!({"code": "InternalError", "message": "Out of host capacity.", "status": "500"});
        api::overlay(node, &json!({"lifecycleState": "FAILING", "nodeError": error, "privateIp": null}), &[]);
    });
    pool["nodes"] = nodes.into();
    failed.map_or(Ok(()), |()| Err("1 node(s) launch failure".to_owned()))
}

fn launch(world: &mut World<'_>, pool: &Json, place: &Json) -> Json {
    let number = world.next_number();
    let any_domain = json!(format!("FAULT-DOMAIN-{}", number % 3 + 1));
    let allowed = items(&place["faultDomains"]);
    json!({
        "id": api::new_id(world, "instance"),
        "name": format!("oke-sandbox-{number}"),
        "nodePoolId": pool["id"],
        "kubernetesVersion": pool["kubernetesVersion"],
        "availabilityDomain": place["availabilityDomain"],
        "faultDomain": allowed.get(number as usize % allowed.len().max(1)).unwrap_or(&any_domain),
        "subnetId": place["subnetId"],
        "privateIp": format!("10.0.{}.{}", number / 250 % 250, number % 250 + 2),
        "freeformTags": pool["nodeConfigDetails"]["freeformTags"],
        "definedTags": pool["nodeConfigDetails"]["definedTags"],
        "lifecycleState": "ACTIVE",
    })
}
