//! The groups in a cluster's record, and their nodes.

use flotilla_engine::documents::{items, put};
use flotilla_engine::{Error, Json, Result, Value, json};
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use crate::client::is_not_found;
use crate::cluster::Cluster;

/// Enough for most groups at once, without opening a connection for each node of a large one.
const MOST_CONCURRENT_READS: usize = 16;

pub fn masters(record: &Json) -> &Json {
    &record["k8sGroups"]["masters"]
}

fn workers(record: &Json) -> &[Json] {
    items(&record["k8sGroups"]["workers"])
}

/// The worker groups, from a record that can be believed to have no others.
pub fn all_workers(record: &Json) -> Result<&[Json]> {
    let incomplete = || Error::garbled(format!("The record of cluster {} lacks its groups.", record["id"]));
    identified(&record["k8sGroups"]["workers"]).ok_or_else(incomplete)
}

/// A list in which every item has its id.
fn identified(list: &Json) -> Option<&[Json]> {
    let list = list.as_array()?;
    list.iter().all(|item| item["id"].is_i64()).then_some(list)
}

/// `None` means that the cluster has no such group.
pub fn find_group(record: &Json, id: i64) -> Result<Option<&Json>> {
    match group_with_id(record, id) {
        Some(group) => Ok(Some(group)),
        None => all_workers(record).map(|_| None),
    }
}

/// `None` proves nothing, since the record may be incomplete.
pub fn group_with_id(record: &Json, id: i64) -> Option<&Json> {
    workers(record).iter().find(|group| group["id"] == id)
}

pub fn id_of_group_named(record: &Json, name: &str) -> Option<i64> {
    workers(record).iter().find(|group| group["name"] == name)?["id"].as_i64()
}

pub fn of(group: &Json) -> &[Json] {
    items(&group["detailedInfo"])
}

/// Like [`of`], for a count that decides how many nodes are added or removed.
pub fn all_of(group: &Json) -> Result<&[Json]> {
    match identified(&group["detailedInfo"]) {
        Some(nodes) => Ok(nodes),
        None if group["num"] == 0 => Ok(&[]),
        None => Err(Error::garbled(format!("The record of group {} lacks its nodes.", group["id"]))),
    }
}

/// Puts the nodes that `stored` has in the places that they have there, and new ones after them, so that
/// `detailed_info[0]` goes on meaning the same node. If the nodes cannot be told apart, state keeps its own.
pub fn keep_places(group: &mut Json, stored: &Value) {
    let mut nodes = identified(&group["detailedInfo"]).map(<[_]>::to_vec);
    let known = stored["detailed_info"].items();
    if let Some(nodes) = &mut nodes {
        let place = |node: &Json| known.iter().position(|held| held["compute_id"].as_i64() == node["id"].as_i64());
        nodes.sort_by_key(|node| place(node).unwrap_or(usize::MAX));
    }
    put(group, "detailedInfo", nodes);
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
    of(group).iter().filter(|node| node["techStatus"] != "STARTED").map(describe).collect()
}

/// What is wrong with a group. Stopped nodes are amiss only in a cluster that runs.
pub fn ailments(group: &Json, is_cluster_running: bool) -> Vec<String> {
    let is_unwell = |node: &&Json| match node["techStatus"].as_str() {
        Some("DOWN" | "PAUSED") => true,
        Some("STOPPED") => is_cluster_running,
        _ => false,
    };
    let mut ailments: Vec<_> = of(group).iter().filter(is_unwell).map(describe).collect();
    if let (Some(nodes), Some(wanted)) = (group["detailedInfo"].as_array(), group["num"].as_u64())
        && (nodes.len() as u64) < wanted
    {
        ailments.push(format!("It has {} of its {wanted} nodes.", nodes.len()));
    }
    ailments
}

fn describe(node: &Json) -> String {
    format!("Node {} ({}) is {}.", node["name"], node["id"], crate::status::in_words(node))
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
