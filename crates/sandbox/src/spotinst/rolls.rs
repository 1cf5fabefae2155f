//! Rolls, of which a cluster runs one at a time.

use serde_json::{Value as Json, json};

use super::envelope::{Answer, Refusal, time, unwrap};
use super::objects::{NP_CLUSTER, find, groups_of};
use super::rules::{Rule, Rules, enforce};
use crate::exchange::Request;
use crate::world::{Mishap, World};

const ROLL: &str = "roll";
const NODES: &str = "/progress/detailedStatus/rollNodes";
const SCOPES: [(&str, &str); 3] = [("vngIds", "Vng"), ("nodePoolNames", "Node Pool"), ("nodeNames", "Node")];
const RULES: Rules =
    &[("/batchSizePercentage", Rule::Range(0.0, 100.0)), ("/batchMinHealthyPercentage", Rule::Range(1.0, 100.0))];

fn show(rolls: Vec<Json>) -> Answer {
    Ok(Some(("np:roll", rolls)))
}

fn of_cluster(world: &World<'_>, cluster: &str) -> Vec<Json> {
    world.list(ROLL).filter(|roll| roll["oceanId"] == cluster).cloned().collect()
}

/// The template and each group run two nodes, unless their `maxCount` is lower.
fn nodes(owner: &Json, settings: &Json) -> Vec<String> {
    let count = settings["nodeCountLimits"]["maxCount"].as_u64().unwrap_or(2).min(2);
    (0..count).map(|index| format!("aks-{}-{index}", owner["id"].as_str().unwrap_or_default())).collect()
}

fn nodes_in_scope(world: &World<'_>, id: &str, asked: &Json) -> Result<(&'static str, Vec<String>), Refusal> {
    let (cluster, groups) = (find(world, NP_CLUSTER, id)?, groups_of(world, NP_CLUSTER, id));
    let mut given = SCOPES
        .into_iter()
        .filter_map(|(key, scope)| Some((scope, asked[key].as_array().filter(|names| !names.is_empty())?)));
    match (given.next(), given.next()) {
        (_, Some(_)) => Err(Refusal::invalid("vngIds", "excludes nodePoolNames and nodeNames, and they each other")),
        (None, _) => {
            let of_groups = groups.iter().flat_map(|group| nodes(group, group));
            Ok((
                "Cluster",
                nodes(&cluster, &cluster["virtualNodeGroupTemplate"]).into_iter().chain(of_groups).collect(),
            ))
        }
        (Some(("Vng", ids)), _) => {
            let chosen: Option<Vec<_>> = ids.iter().map(|id| groups.iter().find(|group| group["id"] == *id)).collect();
            let chosen = chosen.ok_or_else(|| Refusal::invalid("vngIds", "must name groups of this cluster"))?;
            Ok(("Vng", chosen.into_iter().flat_map(|group| nodes(group, group)).collect()))
        }
        (Some((scope, names)), _) => Ok((scope, names.iter().filter_map(Json::as_str).map(str::to_owned).collect())),
    }
}

pub fn start(world: &mut World<'_>, cluster: &str, request: &Request) -> Answer {
    let asked = Json::from(unwrap(request, "")?);
    enforce(&asked, "", RULES)?;
    let (scope, nodes) = nodes_in_scope(world, cluster, &asked)?;
    if nodes.is_empty() {
        return Err(Refusal::new("CLUSTER_HAS_NO_ACTIVE_INSTANCES", "There is no node to roll."));
    }
    if of_cluster(world, cluster).iter().any(|roll| roll["status"] == "IN_PROGRESS") {
        return Err(Refusal::new("CLUSTER_ROLL_ALREADY_IN_PROGRESS", "The cluster is being rolled."));
    }
    let respects_budgets = asked["respectPdb"].as_bool().unwrap_or(true);
    let (status, last_node) = match world.mishap {
        Some(Mishap::Failure) => ("FAILED", "COULD_NOT_BE_REPLACED"),
        Some(Mishap::NoCapacity) if respects_budgets => ("PARTLY_COMPLETED", "NOT_REPLACED_DUE_TO_PDB"),
        _ => ("COMPLETED", "REPLACED"),
    };
    let id = format!("scr-{:08x}", world.next_number());
    let batch = (nodes.len() as u64 * asked["batchSizePercentage"].as_u64().unwrap_or(20)).div_ceil(100).max(1);
    let waiting: Vec<_> = nodes.iter().map(|name| json!({"nodeName": name, "status": "TO_BE_REPLACED"})).collect();
    let roll = json!({
        "id": id, "oceanId": cluster, "type": "manual", "scope": scope, "status": "IN_PROGRESS",
        "currentBatch": 1, "numOfBatches": (nodes.len() as u64).div_ceil(batch),
        "comment": asked["comment"], "respectPdb": respects_budgets,
        "respectRestrictScaleDown": asked["respectRestrictScaleDown"] == true,
        "batchMinHealthyPercentage": asked["batchMinHealthyPercentage"].as_u64().unwrap_or(50),
        "createdAt": time(world.now), "updatedAt": time(world.now),
        "progress": {"progressPercentage": 0, "detailedStatus": {"rollNodes": waiting}},
    });
    world.put_aside(ROLL, &id, roll.clone());
    world.schedule(1.0, json!({"roll": id, "status": status, "others": "REPLACED", "last": last_node}));
    show(vec![roll])
}

/// Ends a roll, unless it has ended.
pub fn advance(world: &mut World<'_>, ending: &Json) {
    let id = ending["roll"].as_str().unwrap_or_default();
    let Some(mut roll) = world.get(ROLL, id).filter(|roll| roll["status"] == "IN_PROGRESS") else { return };
    let nodes = roll.pointer_mut(NODES).and_then(Json::as_array_mut).into_iter().flatten().rev();
    for (from_end, node) in nodes.enumerate() {
        json_patch::merge(node, &json!({"status": ending[if from_end == 0 { "last" } else { "others" }]}));
    }
    let ended = json!({
        "status": ending["status"], "currentBatch": roll["numOfBatches"], "updatedAt": time(world.now),
        "progress": {"progressPercentage": 100},
    });
    json_patch::merge(&mut roll, &ended);
    world.put_aside(ROLL, id, roll);
}

pub fn list(world: &World<'_>, cluster: &str) -> Answer {
    find(world, NP_CLUSTER, cluster)?;
    show(of_cluster(world, cluster))
}

pub fn get(world: &World<'_>, cluster: &str, id: &str) -> Answer {
    let roll = world.get(ROLL, id).filter(|roll| roll["oceanId"] == cluster);
    show(vec![roll.ok_or_else(|| Refusal::new("ROLL_DOESNT_EXIST", format!("{cluster} has no roll {id}.")))?])
}

pub fn stop(world: &mut World<'_>, cluster: &str, id: &str) -> Answer {
    get(world, cluster, id)?;
    advance(world, &json!({"roll": id, "status": "STOPPED", "others": "DID_NOT_REPLACE", "last": "DID_NOT_REPLACE"}));
    get(world, cluster, id)
}

pub fn forget(world: &mut World<'_>, cluster: &str) {
    for roll in of_cluster(world, cluster) {
        world.remove(ROLL, roll["id"].as_str().unwrap_or_default());
    }
}
