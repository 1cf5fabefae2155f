//! Changes to a cluster. Each is done by the time that it is answered.

use serde_json::{Value as Json, json};

use super::creation::KUBECONFIG;
use super::parameters::Parameters;
use super::{Answer, amend, auth, groups, not_found, ok, refusal, tasks};
use crate::documents::items;
use crate::world::World;

pub const CLUSTER: &str = "cluster";
const ENABLED: &[&str] = &["CREATED", "ENABLED"];
pub const STANDING: &[&str] = &["CREATED", "ENABLED", "DISABLED"];

pub fn find(world: &World<'_>, given: &Parameters) -> Answer<Json> {
    let id = given.id("k8sId")?;
    world.get(CLUSTER, &id.to_string()).ok_or_else(|| not_found("k8s", id))
}

/// A cluster that a change may touch now.
pub fn find_idle(world: &World<'_>, given: &Parameters, statuses: &[&str]) -> Answer<Json> {
    let cluster = find(world, given)?;
    if !statuses.iter().any(|status| cluster["status"] == *status) {
        return Err(wrong_status(&cluster));
    }
    if tasks::is_working_on(world, &cluster) {
        return Err(refusal(409, "Another change to this cluster is under way."));
    }
    Ok(cluster)
}

/// Like [`find_idle`], for a change that has no task in which a mishap could show.
pub fn find_for_change(world: &World<'_>, given: &Parameters, statuses: &[&str]) -> Answer<Json> {
    let cluster = find_idle(world, given, statuses)?;
    world.mishap.map_or(Ok(cluster), |mishap| Err(refusal(412, tasks::reason(mishap))))
}

pub fn require_running(cluster: &Json) -> Answer<()> {
    let is_running = ENABLED.iter().any(|status| cluster["status"] == *status) && cluster["techStatus"] == "STARTED";
    is_running.then_some(()).ok_or_else(|| wrong_status(cluster))
}

fn wrong_status(cluster: &Json) -> crate::Reply {
    let [status, tech_status] = ["status", "techStatus"].map(|field| cluster[field].as_str().unwrap_or_default());
    refusal(409, format!("That is not allowed while the cluster is {status} and {tech_status}."))
}

/// Stores a cluster. What is in the recycle bin or destroyed stays readable, but is no user's object any more.
pub fn save(world: &mut World<'_>, cluster: Json) {
    let (id, members) = (cluster["id"].to_string(), groups::of(world, &cluster));
    match cluster["status"].as_str() {
        Some("DESTROYED") => {
            members.iter().for_each(|group| drop(world.remove(groups::GROUP, &group["id"].to_string())));
            world.remove(KUBECONFIG, &id);
            world.put_aside(CLUSTER, &id, cluster);
        }
        Some("DELETED") => {
            members.into_iter().for_each(|group| world.put_aside(groups::GROUP, &group["id"].to_string(), group));
            world.put_aside(CLUSTER, &id, cluster);
        }
        _ => {
            members.into_iter().for_each(|group| groups::save(world, group));
            world.put(CLUSTER, &id, cluster);
        }
    }
}

fn commit(world: &mut World<'_>, mut cluster: Json, changes: Json) -> Answer {
    amend(&mut cluster, changes);
    amend(&mut cluster, json!({"updatedBy": auth::USER, "updatedTime": world.now.as_second()}));
    save(world, cluster);
    ok(true)
}

pub fn update(world: &mut World<'_>, given: &Parameters) -> Answer {
    let cluster = find_for_change(world, given, STANDING)?;
    let cleared = (given.has("desc") && world.has_variant("empty-desc-clears")).then_some("");
    let changes = [("name", given.text("name")), ("desc", given.text("desc").or(cleared))];
    commit(world, cluster, changes.into_iter().filter_map(|(field, text)| Some((field, text?))).collect())
}

pub fn switch(world: &mut World<'_>, given: &Parameters, method: &str) -> Answer {
    let (from, changes): (&[&str], _) = match method {
        "enable" => (&["CREATED", "DISABLED"], json!({"status": "ENABLED"})),
        "disable" if world.has_variant("disable-stops-nodes") => {
            (ENABLED, json!({"status": "DISABLED", "techStatus": "STOPPED"}))
        }
        "disable" => (ENABLED, json!({"status": "DISABLED"})),
        "start" => (&["ENABLED"], json!({"techStatus": "STARTED"})),
        "stop" => (&["ENABLED"], json!({"techStatus": "STOPPED"})),
        _ => (&["DELETED"], json!({"status": "DISABLED", "techStatus": "STOPPED", "deletedBy": "", "deletedTime": 0})),
    };
    let cluster = find_for_change(world, given, from)?;
    if matches!(method, "start" | "stop") && cluster["techStatus"] == changes["techStatus"] {
        return Err(wrong_status(&cluster));
    }
    commit(world, cluster, changes)
}

pub fn delete(world: &mut World<'_>, given: &Parameters) -> Answer {
    given.required("permanently")?;
    let is_final = given.flag("permanently")? == Some(true);
    let from = [STANDING, &["MODELED"], if is_final { &["DELETED"] } else { &[] }].concat();
    let cluster = find_for_change(world, given, &from)?;
    let changes = json!({
        "status": if is_final { "DESTROYED" } else { "DELETED" }, "techStatus": "STOPPED",
        "deletedBy": auth::USER, "deletedTime": world.now.as_second(),
    });
    commit(world, cluster, changes)
}

pub fn remove_masters(world: &mut World<'_>, given: &Parameters) -> Answer {
    let (cluster, group) = (find_for_change(world, given, ENABLED)?, given.id("masterGroupId")?);
    if cluster["masters"]["id"] != group {
        return Err(not_found("group", group));
    }
    given.required("masterIds")?;
    let mut masters = items(&cluster["masters"]["detailedInfo"]).to_vec();
    for id in given.all("masterIds") {
        let at = masters.iter().position(|master| master["id"].as_u64() == id.parse().ok());
        masters.remove(at.ok_or_else(|| not_found("compute", id))?);
    }
    if masters.is_empty() {
        return Err(refusal(409, "A cluster needs a master."));
    }
    commit(world, cluster, json!({"masters": {"detailedInfo": masters}}))
}
