//! The nodes of a pool. Any well-formed instance can be attached.

use serde_json::{Value as Json, json};

use super::api::{self, Answer, CLUSTER, NODE_POOL, merged, require, text};
use super::tasks;
use crate::documents::items;
use crate::exchange::{Reply, Request};
use crate::world::World;

const MOST_NODES: u64 = 2000;

fn node(world: &World<'_>, pool: &Json, id: &str, source: &str) -> Json {
    json!({
        "instance_id": id, "node_name": format!("node-{id}"), "state": "running", "source": source,
        "nodepool_id": pool["nodepool_info"]["nodepool_id"], "creation_time": format!("{:.3}", world.now),
    })
}

pub fn resized(world: &mut World<'_>, pool: Json, size: u64) -> Answer<Json> {
    require(size <= MOST_NODES, "A node pool has at most 2000 nodes.")?;
    let (mut nodes, batch) = (items(&pool["_nodes"]).to_vec(), world.next_number());
    nodes.truncate(size as usize);
    nodes.extend(
        (nodes.len() as u64..size).map(|index| node(world, &pool, &format!("i-sandbox{batch}x{index}"), "ess")),
    );
    Ok(merged(pool, &json!({"_nodes": nodes})))
}

pub fn attached(world: &World<'_>, pool: Json, order: &Json) -> Answer<Json> {
    let mut nodes = items(&pool["_nodes"]).to_vec();
    for id in items(&order["instances"]) {
        require(text(id).starts_with("i-"), "instances must hold the ids of instances.")?;
        let mut members = world.list(NODE_POOL).flat_map(|pool| items(&pool["_nodes"]));
        require(members.all(|node| node["instance_id"] != *id), "An instance is in a node pool already.")?;
        nodes.push(node(world, &pool, text(id), "ess_attach"));
    }
    Ok(merged(pool, &json!({"_nodes": nodes})))
}

pub fn removed(pool: Json, request: &Request) -> Answer<Json> {
    let ids: Json = serde_json::from_str(request.parameter("instance_ids").unwrap_or_default()).unwrap_or_default();
    let (gone, kept): (Vec<_>, Vec<_>) =
        items(&pool["_nodes"]).iter().cloned().partition(|node| items(&ids).contains(&node["instance_id"]));
    require(
        !gone.is_empty() && gone.len() == items(&ids).len(),
        "instance_ids must be a JSON array of this pool's nodes.",
    )?;
    Ok(merged(pool, &json!({"_nodes": kept})))
}

pub fn list(world: &World<'_>, request: &Request, cluster: &str) -> Answer {
    api::find(world, CLUSTER, cluster)?;
    let is_wanted =
        |pool: &&Json| request.parameter("nodepool_id").is_none_or(|id| pool["nodepool_info"]["nodepool_id"] == id);
    let wanted = tasks::parts(world, NODE_POOL, cluster).filter(is_wanted).flat_map(|pool| items(&pool["_nodes"]));
    let (nodes, totals) = api::page(wanted.cloned().collect(), request, ["pageNumber", "pageSize"])?;
    Ok(Reply::json(200, &json!({"nodes": nodes, "page": totals})))
}
