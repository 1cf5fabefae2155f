//! The virtual machines and the load balancer of a cluster.

use serde_json::{Value as Json, json};

use super::clusters::{self, CLUSTER};
use super::parameters::Parameters;
use super::{Answer, amend, groups, not_found, ok, refusal, views};
use crate::documents::items;
use crate::world::World;

const IMAGE_GB: u64 = 10;
const MOST_NODES: u64 = 1000;

/// The size of a group's nodes, from the parameters that start with `role`.
pub fn sizes(given: &Parameters, role: &str, (cpu, ram): (u64, u64)) -> Answer<Json> {
    let size = |name: &str, default| given.number(&format!("{role}{name}")).map(|size| size.unwrap_or(default));
    let (cpu, ram, disk) = (size("Cpu", cpu)?, size("Ram", ram)?, size("Disk", IMAGE_GB)?);
    if ram % 128 != 0 {
        return Err(refusal(400, format!("{role}Ram must be a multiple of 128.")));
    }
    Ok(json!({"cpu": cpu, "ram": ram, "disk": disk}))
}

/// Gives the new nodes' ids.
pub fn add_nodes(world: &mut World<'_>, group: &mut Json, count: u64) -> Answer<Vec<u64>> {
    let mut nodes = items(&group["detailedInfo"]).to_vec();
    if nodes.len() as u64 + count > MOST_NODES {
        return Err(refusal(409, format!("The sandbox allows a group at most {MOST_NODES} nodes.")));
    }
    let ids: Vec<_> = (0..count).map(|_| world.next_number()).collect();
    let name = group["name"].as_str().unwrap_or_default();
    nodes.extend(ids.iter().map(|id| json!({"id": id, "name": format!("{name}-{id}"), "externalip": ""})));
    amend(group, json!({"detailedInfo": nodes}));
    Ok(ids)
}

fn private_address(id: u64) -> String {
    format!("10.0.{}.{}", id / 250 % 256, id % 250 + 2)
}

fn external_address(id: u64) -> String {
    format!("192.0.2.{}", id % 250 + 2)
}

pub fn api_address(cluster: &Json) -> String {
    let balancer = &cluster["balancer"];
    let addresses = [&balancer["frontendHAIP"], &balancer["primaryNode"]["frontendIp"]];
    let address = addresses.into_iter().filter_map(Json::as_str).find(|address| !address.is_empty());
    address.map_or_else(|| external_address(cluster["id"].as_u64().unwrap_or(0)), str::to_owned)
}

pub fn compute(world: &World<'_>, given: &Parameters) -> Answer {
    let id = given.id("computeId")?;
    let node_in = |group: &Json| items(&group["detailedInfo"]).iter().position(|node| node["id"] == id);
    let holder = world.list(groups::GROUP).find(|group| node_in(group).is_some());
    let in_cluster = |cluster: &Json| {
        let group = holder.filter(|group| group["k8sId"] == cluster["id"]).unwrap_or(&cluster["masters"]);
        node_in(group).map(|at| views::group(cluster, group)["detailedInfo"][at].clone())
    };
    let mut standing = world.list(CLUSTER).filter(|cluster| cluster["status"] != "DESTROYED");
    let mut machine = standing.find_map(in_cluster).ok_or_else(|| not_found("compute", id))?;
    let address = private_address(id);
    let details = json!({
        "externalip": null, "interfaces": [{"defGw": "10.0.0.1", "ipAddress": address}], "natableVinsIp": address,
        "natableVinsNetwork": "10.0.0.0/16", "osUsers": [{"login": "user", "password": format!("sandbox-password-{id}")}],
    });
    amend(&mut machine, details);
    ok(machine)
}

pub fn new_balancer(world: &mut World<'_>, given: &Parameters, cluster: &Json) -> Answer<Json> {
    let (id, is_paired) = (world.next_number(), given.flag("highlyAvailableLB")? == Some(true));
    let mut node = |exists: bool| {
        let id = if exists { world.next_number() } else { 0 };
        let [front, back] =
            [external_address(id), private_address(id)].map(|ip| if exists { ip } else { String::new() });
        json!({"computeId": id, "frontendIp": front, "backendIp": back, "mgmtIp": "", "networkId": 0, "guid": ""})
    };
    let [front, back] =
        [external_address(id), private_address(id)].map(|ip| if is_paired { ip } else { String::new() });
    Ok(json!({
        "id": id, "name": format!("lb-{id}"), "HAmode": is_paired, "partK8s": true, "rgId": cluster["rgId"],
        "extnetId": cluster["extnetId"], "vinsId": cluster["vinsId"], "frontendHAIP": front, "backendHAIP": back,
        "primaryNode": node(true), "secondaryNode": node(is_paired), "status": "ENABLED", "techStatus": "STARTED",
        "sysctlParams": kernel_parameters(given, "lbSysctlParams")?,
    }))
}

/// Each item is JSON: an object, or with older clients the string `key=value`.
fn kernel_parameters(given: &Parameters, name: &str) -> Answer<Json> {
    let mut all = json!({});
    for item in given.all(name) {
        let entries = match serde_json::from_str(item) {
            Ok(Json::String(text)) => text.split_once('=').map(|(key, value)| json!({key: value})),
            parsed => parsed.ok().filter(Json::is_object),
        };
        amend(&mut all, entries.ok_or_else(|| refusal(400, format!("{name} holds an item that is no parameter.")))?);
    }
    Ok(all)
}

fn owner_of_balancer(world: &World<'_>, given: &Parameters) -> Answer<Json> {
    let id = given.id("lbId")?;
    let is_it = |cluster: &&Json| cluster["balancer"]["id"] == id && cluster["status"] != "DESTROYED";
    world.list(CLUSTER).find(is_it).cloned().ok_or_else(|| not_found("lb", id))
}

pub fn balancer(world: &World<'_>, given: &Parameters) -> Answer {
    ok(owner_of_balancer(world, given)?["balancer"].clone())
}

pub fn tune_balancer(world: &mut World<'_>, given: &Parameters) -> Answer {
    let mut cluster = owner_of_balancer(world, given)?;
    amend(&mut cluster, json!({"balancer": {"sysctlParams": kernel_parameters(given, "sysctlParams")?}}));
    clusters::save(world, cluster);
    ok(true)
}
