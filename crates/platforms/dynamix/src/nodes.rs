//! The groups in a cluster's record, and their nodes.

use flotilla_engine::documents::{items, put};
use flotilla_engine::{Json, Result, json};
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use crate::client::is_not_found;
use crate::cluster::Cluster;

/// Enough for most groups at once, without opening a connection for each node of a large one.
const MOST_CONCURRENT_READS: usize = 16;

pub fn masters(record: &Json) -> &Json {
    &record["k8sGroups"]["masters"]
}

pub fn workers(record: &Json) -> &[Json] {
    items(&record["k8sGroups"]["workers"])
}

pub fn group_with_id(record: &Json, id: i64) -> Option<&Json> {
    workers(record).iter().find(|group| group["id"] == id)
}

pub fn id_of_group_named(record: &Json, name: &str) -> Option<i64> {
    workers(record).iter().find(|group| group["name"] == name)?["id"].as_i64()
}

pub fn of(group: &Json) -> &[Json] {
    items(&group["detailedInfo"])
}

/// The ids of the nodes that have to go for `wanted` to be left: the last ones.
pub fn surplus(group: &Json, wanted: usize) -> Vec<i64> {
    of(group).iter().skip(wanted).filter_map(|node| node["id"].as_i64()).collect()
}

pub fn ready(group: &Json) -> i64 {
    of(group).iter().map(|node| i64::from(node["techStatus"] == "STARTED")).sum()
}

/// A line for each node that is not started, to explain a failure.
pub fn troubles(group: &Json) -> Vec<String> {
    let describe =
        |node: &Json| format!("Node {} ({}) is {}.", node["name"], node["id"], crate::status::in_words(node));
    of(group).iter().filter(|node| node["techStatus"] != "STARTED").map(describe).collect()
}

pub fn masters_mut(record: &mut Json) -> Vec<&mut Json> {
    record.pointer_mut("/k8sGroups/masters").into_iter().collect()
}

pub fn all_groups_mut(record: &mut Json) -> Vec<&mut Json> {
    let kinds = record.get_mut("k8sGroups").and_then(Json::as_object_mut).into_iter().flatten();
    let groups = kinds.flat_map(|(_, groups)| match groups {
        Json::Array(groups) => groups.iter_mut().collect(),
        group => vec![group],
    });
    groups.collect()
}

/// Gives each node of these groups the addresses of its own virtual machine.
pub async fn add_addresses(cluster: Cluster<'_>, groups: Vec<&mut Json>) -> Result<()> {
    let permits = Semaphore::new(MOST_CONCURRENT_READS);
    let mut reads = Vec::new();
    for group in groups {
        for node in group.get_mut("detailedInfo").and_then(Json::as_array_mut).into_iter().flatten() {
            reads.push(add_address(cluster, node, &permits));
        }
    }
    try_join_all(reads).await.map(drop)
}

async fn add_address(cluster: Cluster<'_>, node: &mut Json, permits: &Semaphore) -> Result<()> {
    let Some(id) = node["id"].as_i64() else { return Ok(()) };
    let _permit = permits.acquire().await;
    match cluster.dynamix.call(cluster.context, "compute/get", &json!({"computeId": id})).record(id).await {
        // The node has been removed since the cluster was read.
        Err(error) if is_not_found(&error) => {}
        machine => {
            let machine = machine?;
            for key in ["interfaces", "natableVinsIp", "natableVinsNetwork"] {
                put(node, key, machine[key].clone());
            }
        }
    }
    Ok(())
}
