//! A cluster's long procedures: the rotation of its credentials, and the decommission of its old public endpoint.

use jiff::{Span, SpanRelativeTo, Timestamp};
use serde_json::{Value as Json, json};

use super::api::Field::Text;
use super::api::{self, CLUSTER, error, invalid, text};
use super::work_requests::{self, Action, Job};
use crate::exchange::{Reply, Request};
use crate::world::World;

/// One record for each cluster, which holds the reply of each status call under that call's name.
const STATUSES: &str = "clusterstatus";
const ROTATION: &str = "credentialRotationStatus";
const DECOMMISSION: &str = "publicApiEndpointDecommissionStatus";
const MIGRATION: &str = "migrateToNativeVcnStatus";
const DEADLINE: &str = "timeDecommissionRollbackDeadline";

fn statuses(world: &World<'_>, cluster: &Json) -> Json {
    let mut statuses = world.get(STATUSES, text(cluster, "id")).unwrap_or_default();
    let defaults = json!({
        ROTATION: {"status": "COMPLETED", "statusDetails": "COMPLETED"},
        DECOMMISSION: {"status": "PENDING"},
    });
    api::fill(&mut statuses, &defaults);
    statuses[MIGRATION] =
        json!({"state": if cluster["endpointConfig"].is_object() { "COMPLETED" } else { "NOT_STARTED" }});
    let deadline = text(&statuses[DECOMMISSION], DEADLINE).parse::<Timestamp>();
    if statuses[DECOMMISSION]["status"] == "DECOMMISSIONED" && deadline.is_ok_and(|deadline| deadline < world.now) {
        statuses[DECOMMISSION]["status"] = "FINALIZED".into();
    }
    statuses
}

pub fn status(world: &World<'_>, request: &Request, id: &str, name: &str) -> Result<Reply, Reply> {
    let statuses = statuses(world, &api::find_live(world, CLUSTER, id)?);
    statuses.get(name).map(|status| Reply::json(200, status)).ok_or_else(|| super::not_simulated(request))
}

fn after(world: &World<'_>, delay: &str, most_days: i64) -> Result<String, Reply> {
    let span = delay.parse::<Span>().ok().filter(|_| delay.starts_with('P'));
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let length = length.filter(|length| (0..=most_days * 86_400).contains(&length.as_secs()));
    let time = length.and_then(|length| world.now.checked_add(length).ok());
    time.map(|time| time.to_string()).ok_or_else(|| invalid(format!("The delay must be at most P{most_days}D.")))
}

pub fn begin(world: &mut World<'_>, request: &Request, id: &str, action: &str) -> Result<Reply, Reply> {
    let cluster = api::find_idle(world, request, CLUSTER, id)?;
    let mut statuses = statuses(world, &cluster);
    let require = |name: &str, allowed: &[&str]| match text(&statuses[name], "status") {
        status if allowed.contains(&status) => Ok(()),
        status => Err(error(409, "Conflict", &format!("{action} is not possible while the status is {status}."))),
    };
    let rotation = |status, details| json!({"status": status, "statusDetails": details});
    let (operation, name, during, end) = match action {
        "startCredentialRotation" => {
            let body = api::body(request, &[&[("autoCompletionDelayDuration!", Text)]])?;
            let mut end = rotation("WAITING", "NEW_CREDENTIALS_ISSUED");
            end["timeAutoCompletionScheduled"] = after(world, text(&body, "autoCompletionDelayDuration"), 90)?.into();
            ("CLUSTER_UPDATE", ROTATION, rotation("IN_PROGRESS", "ISSUING_NEW_CREDENTIALS"), end)
        }
        "completeCredentialRotation" => {
            require(ROTATION, &["WAITING"])?;
            let during = rotation("IN_PROGRESS", "RETIRING_OLD_CREDENTIALS");
            ("CLUSTER_UPDATE", ROTATION, during, rotation("COMPLETED", "COMPLETED"))
        }
        "startPublicApiEndpointDecommission" => {
            require(DECOMMISSION, &["PENDING", "DECOMMISSION_FAILED"])?;
            let end = json!({"status": "DECOMMISSIONED", DEADLINE: after(world, "P2D", 30)?});
            ("START_PUBLIC_API_ENDPOINT_DECOMMISSION", DECOMMISSION, json!({"status": "IN_PROGRESS"}), end)
        }
        "rollbackPublicApiEndpointDecommission" => {
            require(DECOMMISSION, &["DECOMMISSIONED", "ROLLBACK_FAILED"])?;
            let [during, end] = ["ROLLING_BACK", "PENDING"].map(|status| json!({"status": status}));
            ("ROLLBACK_PUBLIC_API_ENDPOINT_DECOMMISSION", DECOMMISSION, during, end)
        }
        "extendEndpointDecommissionRollbackDeadline" => {
            let body = api::body(request, &[&[("rollbackDeadlineDelay!", Text)]])?;
            require(DECOMMISSION, &["DECOMMISSIONED"])?;
            statuses[DECOMMISSION][DEADLINE] = after(world, text(&body, "rollbackDeadlineDelay"), 30)?.into();
            world.put_aside(STATUSES, id, statuses);
            return Ok(Reply::json(200, &body));
        }
        _ => return Err(super::not_simulated(request)),
    };
    // A job that is to fail never reaches `finish`, and so must leave the status as it is.
    if world.mishap != Some(crate::world::Mishap::Failure) {
        statuses[name] = during;
        world.put_aside(STATUSES, id, statuses);
    }
    Ok(work_requests::begin_as(world, operation, Action::Procedure, CLUSTER, cluster, json!({name: end})))
}

pub fn finish(world: &mut World<'_>, job: &Job) -> Result<(), String> {
    let mut cluster = world.get(CLUSTER, &job.id).unwrap_or_default();
    let mut statuses = statuses(world, &cluster);
    api::overlay(&mut statuses, &job.changes, &[]);
    world.put_aside(STATUSES, &job.id, statuses);
    cluster["lifecycleState"] = "ACTIVE".into();
    world.put(CLUSTER, &job.id, cluster);
    Ok(())
}
