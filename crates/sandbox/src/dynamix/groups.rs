//! Worker groups.

use serde_json::{Value as Json, json};

use super::clusters::{self, STANDING};
use super::parameters::Parameters;
use super::tasks::{self, Job};
use super::{Answer, amend, document, machines, not_found, ok, refusal, views};
use crate::documents::items;
use crate::world::World;

pub const GROUP: &str = "group";

pub fn of(world: &World<'_>, cluster: &Json) -> Vec<Json> {
    let mut groups: Vec<_> = world.list(GROUP).filter(|group| group["k8sId"] == cluster["id"]).cloned().collect();
    groups.sort_by_key(|group| group["id"].as_u64());
    groups
}

fn named<'a>(world: &'a World<'_>, cluster: &Json, name: &str) -> Option<&'a Json> {
    world.list(GROUP).find(|group| group["name"] == name && group["k8sId"] == cluster["id"])
}

pub fn save(world: &mut World<'_>, group: Json) {
    world.put(GROUP, &group["id"].to_string(), group);
}

fn find(world: &World<'_>, given: &Parameters, cluster: &Json) -> Answer<Json> {
    let id = given.id("workersGroupId")?;
    world
        .get(GROUP, &id.to_string())
        .filter(|group| group["k8sId"] == cluster["id"])
        .ok_or_else(|| not_found("group", id))
}

fn find_for_change(world: &World<'_>, given: &Parameters) -> Answer<Json> {
    find(world, given, &clusters::find_for_change(world, given, STANDING)?)
}

/// A new group from the parameters that `create` and `workersGroupAdd` share. It is not stored yet.
pub fn describe(world: &mut World<'_>, given: &Parameters, cluster: u64, name_parameter: &str) -> Answer<Json> {
    let name = given.required(name_parameter)?;
    if name.chars().count() < 3 {
        return Err(refusal(400, format!("{name_parameter} must have at least 3 characters.")));
    }
    let [mut labels, taints, annotations] = ["labels", "taints", "annotations"].map(|marks| given.all(marks));
    if let Some(mark) = [&labels, &taints, &annotations].into_iter().flatten().find(|mark| !mark.contains('=')) {
        return Err(refusal(400, format!("{mark} does not have the form key=value.")));
    }
    let own_label = format!("workersGroupName={name}");
    labels.extend(world.has_variant("platform-labels").then_some(own_label.as_str()));
    let (mut group, id) = (machines::sizes(given, "worker", (1, 1024))?, world.next_number());
    let details = json!({
        "id": id, "k8sId": cluster, "guid": format!("group-{id}"), "name": name, "labels": labels, "taints": taints,
        "annotations": annotations, "userData": given.text("userData").unwrap_or_default(),
    });
    amend(&mut group, details);
    machines::add_nodes(world, &mut group, given.number("workerNum")?.unwrap_or(1))?;
    Ok(group)
}

/// Stores a group that has new nodes: at once, or through a task.
fn provision(world: &mut World<'_>, cluster: &Json, group: Json, result: Json) -> Answer {
    clusters::require_running(cluster)?;
    if world.has_variant("worker-tasks") {
        return tasks::begin(world, Job::Workers { group }, None);
    }
    if let Some(mishap) = world.mishap {
        return Err(refusal(412, tasks::reason(mishap)));
    }
    save(world, group);
    ok(result)
}

pub fn add(world: &mut World<'_>, given: &Parameters) -> Answer {
    let cluster = clusters::find_idle(world, given, STANDING)?;
    let group = describe(world, given, given.id("k8sId")?, "name")?;
    if named(world, &cluster, given.required("name")?).is_some() {
        return Err(refusal(409, format!("The cluster already has a worker group {}.", group["name"])));
    }
    let id = group["id"].clone();
    provision(world, &cluster, group, id)
}

pub fn add_workers(world: &mut World<'_>, given: &Parameters) -> Answer {
    let cluster = clusters::find_idle(world, given, STANDING)?;
    let mut group = find(world, given, &cluster)?;
    let added = machines::add_nodes(world, &mut group, given.number("num")?.unwrap_or(1))?;
    provision(world, &cluster, group, added.into())
}

pub fn remove_worker(world: &mut World<'_>, given: &Parameters) -> Answer {
    let (mut group, id) = (find_for_change(world, given)?, given.id("workerId")?);
    let mut nodes = items(&group["detailedInfo"]).to_vec();
    nodes.remove(nodes.iter().position(|node| node["id"] == id).ok_or_else(|| not_found("compute", id))?);
    amend(&mut group, json!({"detailedInfo": nodes}));
    save(world, group);
    ok(true)
}

pub fn delete(world: &mut World<'_>, given: &Parameters) -> Answer {
    let group = find_for_change(world, given)?;
    world.remove(GROUP, &group["id"].to_string());
    ok(true)
}

pub fn get_by_name(world: &World<'_>, given: &Parameters) -> Answer {
    let (cluster, name) = (clusters::find(world, given)?, given.required("groupName")?);
    ok(views::group(&cluster, named(world, &cluster, name).ok_or_else(|| not_found("group", name))?))
}

pub fn user_data(world: &World<'_>, given: &Parameters) -> Answer {
    let group = find(world, given, &clusters::find(world, given)?)?;
    document(world, group["userData"].as_str().unwrap_or_default())
}

pub fn set_user_data(world: &mut World<'_>, given: &Parameters) -> Answer {
    let mut group = find_for_change(world, given)?;
    amend(&mut group, json!({"userData": given.required("userData")?}));
    save(world, group);
    ok(true)
}
