//! Operations: every change is accepted at once, and happens later.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::api::{self, ADDON, Answer, CLUSTER, NODE_POOL, SWARM, merged, text};
use crate::exchange::Reply;
use crate::world::{Mishap, World};

const TASK: &str = "task";

#[derive(Serialize, Deserialize)]
struct Job {
    task: String,
    kind: String,
    id: String,
    /// What the object becomes; null if it is deleted.
    result: Json,
    /// Its state if the operation fails.
    fallback: String,
    mishap: Option<Mishap>,
}

/// An add-on that came with its cluster is not the user's to destroy.
pub fn save(world: &mut World<'_>, kind: &str, id: &str, object: Json) {
    if object["_is_stock"] == true { world.put_aside(kind, id, object) } else { world.put(kind, id, object) }
}

/// Puts the object, which is new unless it is stored already, into a passing state until it becomes `result`.
pub fn begin(world: &mut World<'_>, kind: &str, id: &str, passing: &str, result: Json) -> Json {
    let stored = world.get(kind, id);
    let fallback = match &stored {
        None => "failed",
        Some(_) if result.is_null() && kind == SWARM => "deleteFailed",
        Some(_) if result.is_null() && kind == CLUSTER => "delete_failed",
        Some(stored) => text(&stored["state"]),
    };
    let (task, fallback) = (api::new_id(world, "T-"), fallback.to_owned());
    save(world, kind, id, merged(stored.unwrap_or(result.clone()), &json!({"state": passing, "_is_busy": true})));
    let (cluster, own_id) = id.split_once(':').unwrap_or((id, id));
    let record = json!({
        "task_id": task, "cluster_id": cluster, "task_type": format!("{kind}_{passing}"), "state": "running",
        "current_stage": passing, "created": world.now.to_string(), "target": {"id": own_id, "type": kind},
    });
    world.put_aside(TASK, &task, record);
    let job = Job { task: task.clone(), kind: kind.into(), id: id.into(), result, fallback, mishap: world.mishap };
    world.schedule(1.0, json!(job));
    json!({"cluster_id": cluster, "task_id": task})
}

/// Like [`begin`], with the usual reply.
pub fn start(world: &mut World<'_>, kind: &str, id: &str, passing: &str, result: Json) -> Answer {
    Ok(api::accepted(202, begin(world, kind, id, passing, result), "request_id"))
}

pub fn advance(world: &mut World<'_>, event: &Json) {
    let Ok(Job { task, kind, id, result, fallback, mishap }) = Job::deserialize(event) else { return };
    let mishap = mishap.filter(|mishap| *mishap == Mishap::Failure || kind == NODE_POOL || kind == SWARM);
    let failure = match (world.get(&kind, &id), mishap) {
        (None, _) => Some(("NotFound", "The object no longer exists.")),
        (Some(object), Some(mishap)) => {
            save(world, &kind, &id, merged(object, &json!({"state": fallback, "_is_busy": null, "_has_failed": true})));
            Some(match mishap {
                Mishap::Failure => ("InternalError", "The sandbox was told to fail this operation."),
                Mishap::NoCapacity => ("OperationDenied.NoStock", "The instance type is sold out in this zone."),
            })
        }
        (Some(_), None) if result.is_null() => {
            remove(world, &kind, &id);
            None
        }
        (Some(_), None) => {
            save(world, &kind, &id, merged(result, &json!({"_has_failed": null})));
            None
        }
    };
    let ending = match failure {
        Some((code, message)) => json!({"state": "fail", "error": {"code": code, "message": message}}),
        None => json!({"state": "success"}),
    };
    world.put_aside(TASK, &task, merged(world.get(TASK, &task).unwrap_or_default(), &ending));
}

/// A cluster takes its pools and add-ons with it.
fn remove(world: &mut World<'_>, kind: &str, id: &str) {
    world.remove(kind, id);
    for part in [NODE_POOL, ADDON].into_iter().filter(|_| kind == CLUSTER) {
        let ids: Vec<_> = parts(world, part, id).map(|part| text(&part["_id"]).to_owned()).collect();
        ids.iter().for_each(|id| drop(world.remove(part, id)));
    }
}

/// A cluster's pools, or its add-ons.
pub fn parts<'a>(world: &'a World<'_>, kind: &'a str, cluster: &'a str) -> impl Iterator<Item = &'a Json> {
    world.list(kind).filter(move |part| text(&part["_id"]).split(':').next() == Some(cluster))
}

pub fn describe(world: &World<'_>, id: &str) -> Answer {
    let task = world.get(TASK, id).ok_or_else(|| api::error(404, "ErrorTaskNotFound", "There is no such task."))?;
    Ok(Reply::json(200, &task))
}
