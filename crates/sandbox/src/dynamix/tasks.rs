//! Tasks: a create always is one, and with `worker-tasks` so is adding workers.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::parameters::Parameters;
use super::{Answer, amend, creation, groups, not_found, ok};
use crate::authority::Authority;
use crate::world::{Mishap, World};

const TASK: &str = "task";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// With the cluster and its first worker group as they are to be.
    Create { cluster: Json, group: Json },
    /// With the group as it is to be.
    Workers { group: Json },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Begin { task: String, cluster: Option<Json> },
    End { task: String, job: Job, mishap: Option<Mishap> },
}

/// Schedules a job, and answers with its task. `unlisted` is a cluster that is to appear once the job is under way.
pub fn begin(world: &mut World<'_>, job: Job, unlisted: Option<Json>) -> Answer {
    let task = format!("00000000-0000-4000-8000-{:012}", world.next_number());
    let cluster = if let Job::Workers { group } = &job { group["k8sId"].clone() } else { Json::Null };
    let record = json!({
        "auditId": task, "completed": false, "error": "", "log": [], "result": "", "stage": "Scheduled",
        "status": "SCHEDULED", "updatedBy": "", "k8sId": cluster,
    });
    world.put_aside(TASK, &task, record);
    edit(world, &task, json!({}));
    world.schedule(0.3, json!(Event::Begin { task: task.clone(), cluster: unlisted }));
    world.schedule(1.0, json!(Event::End { task: task.clone(), job, mishap: world.mishap }));
    ok(task)
}

pub fn advance(world: &mut World<'_>, event: &Json, authority: &Authority) {
    match Event::deserialize(event) {
        Ok(Event::Begin { task, cluster }) => {
            cluster.into_iter().for_each(|cluster| creation::model(world, &cluster));
            edit(world, &task, json!({"status": "PROCESSING", "stage": "Creating nodes"}));
        }
        Ok(Event::End { task, job, mishap }) => {
            let outcome = match job {
                Job::Create { cluster, group } => creation::build(world, cluster, group, mishap, authority),
                Job::Workers { group } => mishap.map_or(Ok(()), |mishap| Err(reason(mishap))).map(|()| {
                    groups::save(world, group);
                    true.into()
                }),
            };
            let ending = match outcome {
                Ok(_) if world.has_variant("nameless-tasks") => json!({"status": "OK", "result": true}),
                Ok(result) => json!({"status": "OK", "result": result}),
                Err(reason) => json!({"status": "ERROR", "error": reason}),
            };
            edit(world, &task, ending);
            edit(world, &task, json!({"completed": true, "stage": "Done"}));
        }
        Err(_) => {}
    }
}

pub fn reason(mishap: Mishap) -> String {
    match mishap {
        Mishap::Failure => "The sandbox was told to fail this operation.".into(),
        Mishap::NoCapacity => "There are not enough resources for a node.".into(),
    }
}

fn edit(world: &mut World<'_>, id: &str, changes: Json) {
    let (Some(mut task), now) = (world.get(TASK, id), world.now.as_second()) else { return };
    amend(&mut task, changes);
    amend(&mut task, json!({"updateTime": now, "updatedTime": now}));
    world.put_aside(TASK, id, task);
}

pub fn is_working_on(world: &World<'_>, cluster: &Json) -> bool {
    world.list(TASK).any(|task| task["k8sId"] == cluster["id"] && task["completed"] == false)
}

pub fn get(world: &World<'_>, given: &Parameters) -> Answer {
    let id = given.required("auditId")?;
    let mut task = world.get(TASK, id).ok_or_else(|| not_found("audit", id))?;
    amend(&mut task, json!({"k8sId": null}));
    ok(task)
}
