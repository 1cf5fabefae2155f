//! Work requests: every change is accepted at once, and happens later.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::api::{self, WORK_REQUEST, text};
use crate::exchange::{Reply, Request};
use crate::world::{Mishap, World};

const ERRORS: &str = "workrequesterrors";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Create,
    Update,
    Delete,
    /// A procedure on a cluster, whose changes are to its status and not to itself.
    Procedure,
}

impl Action {
    /// The position among create, update and delete.
    pub fn index(self) -> usize {
        [0, 1, 2, 1][self as usize]
    }
}

/// What a work request has yet to do.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub work_request: String,
    pub action: Action,
    pub kind: String,
    pub id: String,
    /// For an update, the fields to change.
    pub changes: Json,
    pub mishap: Option<Mishap>,
    state_before: String,
}

/// Stores the object in its passing state, and answers with the work request that will see it through.
pub fn begin(world: &mut World<'_>, action: Action, kind: &str, object: Json, changes: Json) -> Reply {
    let operation = match kind {
        api::ADDON => format!("{}_ADDON", ["ENABLE", "UPDATE", "DISABLE"][action.index()]),
        _ => format!("{}_{}", kind.to_uppercase(), ["CREATE", "UPDATE", "DELETE"][action.index()]),
    };
    begin_as(world, &operation, action, kind, object, changes)
}

/// Like [`begin`], with this `operationType`.
pub fn begin_as(
    world: &mut World<'_>,
    operation: &str,
    action: Action,
    kind: &str,
    mut object: Json,
    changes: Json,
) -> Reply {
    let (id, work_request) = (text(&object, "id").to_owned(), api::new_id(world, WORK_REQUEST));
    let passing = ["CREATING", "UPDATING", "DELETING"][action.index()];
    let record = json!({
        "id": work_request,
        "operationType": operation,
        "clusterId": object.get("clusterId").unwrap_or(&object["id"]),
        "status": "ACCEPTED",
        "compartmentId": object["compartmentId"],
        "resources": [{"actionType": "IN_PROGRESS", "entityType": kind, "identifier": id}],
        "timeAccepted": world.now.to_string(),
    });
    world.put_aside(WORK_REQUEST, &work_request, record);
    let state_before = text(&object, "lifecycleState").to_owned();
    object["lifecycleState"] = passing.into();
    world.put(kind, &id, object);
    let job = Job {
        work_request: work_request.clone(),
        action,
        kind: kind.into(),
        id,
        changes,
        mishap: world.mishap,
        state_before,
    };
    world.schedule(0.1, json!({"start": work_request}));
    world.schedule(1.0, json!({"finish": job}));
    Reply::empty(202).header("opc-work-request-id", work_request)
}

pub fn delete(world: &mut World<'_>, request: &Request, kind: &str, id: &str) -> Result<Reply, Reply> {
    let object = api::find_idle(world, request, kind, id)?;
    Ok(begin(world, Action::Delete, kind, object, Json::Null))
}

/// `finish` does the job's work on the stored object, and gives the reason if that fails.
pub fn advance(world: &mut World<'_>, event: &Json, finish: impl FnOnce(&mut World<'_>, &Job) -> Result<(), String>) {
    let now = world.now.to_string();
    let Ok(job) = Job::deserialize(&event["finish"]) else {
        return edit(world, text(event, "start"), &json!({"status": "IN_PROGRESS", "timeStarted": now}));
    };
    let outcome = match world.get(&job.kind, &job.id).filter(|object| object["lifecycleState"] != "DELETED") {
        None => Err("The resource no longer exists.".to_owned()),
        Some(mut object) if job.mishap == Some(Mishap::Failure) => {
            object["lifecycleState"] = if job.action == Action::Create { "FAILED" } else { &job.state_before }.into();
            world.put(&job.kind, &job.id, object);
            Err("The sandbox was told to fail this operation.".to_owned())
        }
        Some(_) => finish(world, &job),
    };
    // Even a failed request names the action, which the vendor's provider then mistakes for success.
    let action_type = ["CREATED", "UPDATED", "DELETED", "CREATED"][job.action as usize];
    let resources = json!([{"actionType": action_type, "entityType": job.kind, "identifier": job.id}]);
    let status = if outcome.is_ok() { "SUCCEEDED" } else { "FAILED" };
    edit(world, &job.work_request, &json!({"status": status, "timeFinished": now, "resources": resources}));
    if let Err(message) = outcome {
        world.put_aside(
            ERRORS,
            &job.work_request,
            json!([{"code": "InternalError", "message": message, "timestamp": now}]),
        );
    }
}

fn edit(world: &mut World<'_>, id: &str, changes: &Json) {
    if let Some(mut work_request) = world.get(WORK_REQUEST, id) {
        api::overlay(&mut work_request, changes, &[]);
        world.put_aside(WORK_REQUEST, id, work_request);
    }
}

/// Ends the job of an object that needs no more than its changes, and then `complete`.
pub fn finish_plainly(world: &mut World<'_>, job: &Job, complete: impl FnOnce(&mut Json)) -> Result<(), String> {
    let mut object = world.get(&job.kind, &job.id).unwrap_or_default();
    if job.action == Action::Delete {
        bury(world, &job.kind, object);
    } else {
        api::overlay(&mut object, &job.changes, &[]);
        object["lifecycleState"] = "ACTIVE".into();
        complete(&mut object);
        world.put(&job.kind, &job.id, object);
    }
    Ok(())
}

/// Keeps a deleted object readable, as `DELETED`.
pub fn bury(world: &mut World<'_>, kind: &str, mut object: Json) {
    object["lifecycleState"] = "DELETED".into();
    let id = text(&object, "id").to_owned();
    world.put_aside(kind, &id, object);
}

/// A work request's errors or log.
pub fn entries(world: &World<'_>, request: &Request, id: &str, which: &str) -> Result<Reply, Reply> {
    api::required_parameter(request, "compartmentId")?;
    let work_request = api::find(world, WORK_REQUEST, id)?;
    let log = [("timeAccepted", "Accepted"), ("timeStarted", "Started"), ("timeFinished", "Finished")]
        .iter()
        .filter_map(|(time, message)| Some(json!({"message": message, "timestamp": work_request.get(time)?})));
    Ok(Reply::json(200, &if which == "logs" { log.collect() } else { world.get(ERRORS, id).unwrap_or(json!([])) }))
}
