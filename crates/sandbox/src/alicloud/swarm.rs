//! Swarm clusters, and their master.

use serde_json::{Value as Json, json};

use super::api::{self, Answer, CLUSTER, SWARM, merged, require, text};
use super::{Alicloud, clusters, compute, tasks};
use crate::documents::{items, pick};
use crate::exchange::{Reply, Request};
use crate::world::World;

/// A cluster that is growing still says `running`, with its old size.
const STALE_STATE: &str = "alicloud-stale-state";

/// The cluster, grown to the size in a create's or a resize's body.
fn grown(world: &mut World<'_>, cluster: Json, order: &Json) -> Answer<Json> {
    let mut nodes = items(&cluster["_nodes"]).to_vec();
    let size = order["size"].as_u64().unwrap_or(u64::MAX);
    require((nodes.len() as u64..=50).contains(&size), "size must be from the present size to 50.")?;
    require(text(&order["instance_type"]).starts_with("ecs."), "instance_type is not an instance type.")?;
    require((8..=30).contains(&text(&order["password"]).chars().count()), "password must have 8 to 30 characters.")?;
    require(order["io_optimized"].is_string(), "io_optimized must be a string.")?;
    require(size == 0 || order["data_disk_size"].as_u64() >= Some(20), "data_disk_size must be at least 20.")?;
    for index in nodes.len() as u64..size {
        nodes.push(json!({
            "id": format!("i-sandbox{:04}", world.next_number()),
            "name": format!("node{}", index + 1),
            "ip": format!("10.1.1.{}", index + 10),
            "eip": if cluster["_releases_eip"] == true { String::new() } else { format!("203.0.113.{}", index + 10) },
            "type": order["instance_type"],
            "disks": [{"Device": "/dev/xvdb", "Type": "data", "Size": order["data_disk_size"], "Category": order["data_disk_category"]}],
        }));
    }
    Ok(merged(
        cluster,
        &json!({"size": size, "_nodes": nodes, "state": if size == 0 { "inactive" } else { "running" }}),
    ))
}

pub fn create(world: &mut World<'_>, request: &Request) -> Answer {
    let order = api::body(request)?;
    api::check_cluster_name(world, text(&order["name"]))?;
    compute::check_vswitch(text(&order["vswitch_id"]))?;
    require(order["network_mode"] == "vpc" && order["vpc_id"] == compute::VPC, "vpc_id must be the vSwitch's VPC.")?;
    require(text(&order["subnet_cidr"]).contains('/'), "subnet_cidr must be a CIDR block.")?;
    let id = api::new_id(world, "c");
    let cluster = json!({
        "cluster_id": id, "cluster_type": "aliyun", "agent_version": "0.10-sandbox", "security_group_id": "sg-sandbox",
        "region_id": request.header("x-acs-region-id").unwrap_or("cn-beijing"), "created": world.now.to_string(),
        "external_loadbalancer_id": if order["need_slb"] == true { "lb-sandbox" } else { "" },
        "_releases_eip": order["release_eip_flag"],
    });
    let cluster = grown(world, merged(cluster, &pick(&order, "name network_mode vpc_id vswitch_id")), &order)?;
    tasks::begin(world, SWARM, &id, "initial", cluster);
    Ok(api::accepted(202, json!({"cluster_id": id}), "request_id"))
}

fn describe(site: &Alicloud, cluster: &Json) -> Json {
    let master = format!("https://{}/swarm-master/{}", site.address, text(&cluster["cluster_id"]));
    merged(json!({"master_url": master}), &api::public(cluster.clone()))
}

/// The older list, which has no pages and holds clusters of every type.
pub fn list_with_others(site: &Alicloud, world: &World<'_>, request: &Request) -> Reply {
    let all =
        world.list(SWARM).map(|cluster| describe(site, cluster)).chain(world.list(CLUSTER).map(clusters::describe));
    let name = request.parameter("name").unwrap_or_default();
    Reply::json(200, &all.filter(|cluster| text(&cluster["name"]).contains(name)).collect())
}

pub fn route(site: &Alicloud, world: &mut World<'_>, request: &Request, id: &str, rest: &[&str]) -> Answer {
    let cluster = api::find(world, SWARM, id)?;
    match (request.method.as_str(), rest) {
        ("GET", []) => return Ok(Reply::json(200, &describe(site, &cluster))),
        ("GET", ["certs"]) => {
            let (cert, key) = site.issue()?;
            let own = json!({"ca": site.authority.certificate, "cert": cert, "key": key});
            // An edit can put other certificates in their place.
            return Ok(Reply::json(200, &merged(own, cluster.get("_certificates").unwrap_or(&json!({})))));
        }
        ("PUT", []) => {
            let larger = grown(world, api::find_idle(world, SWARM, id)?, &api::body(request)?)?;
            tasks::begin(world, SWARM, id, if world.has_variant(STALE_STATE) { "running" } else { "scaling" }, larger);
        }
        ("POST", ["name", name]) => {
            api::check_cluster_name(world, name)?;
            world.put(SWARM, id, merged(api::find_idle(world, SWARM, id)?, &json!({"name": name})));
        }
        ("DELETE", []) => {
            api::find_idle(world, SWARM, id)?;
            tasks::begin(world, SWARM, id, "deleting", Json::Null);
        }
        _ => return Err(api::not_simulated(request)),
    }
    Ok(Reply::empty(202))
}

pub fn hosts(world: &World<'_>, request: &Request, id: &str) -> Answer {
    if !request.has_client_certificate {
        return Err(Reply::text(401, "text/plain", "a client certificate is required"));
    }
    let host = |node: &Json| json!({"InstanceId": node["id"], "Name": node["name"], "IP": node["ip"], "Status": "running", "Healthy": true});
    Ok(Reply::json(200, &items(&api::find(world, SWARM, id)?["_nodes"]).iter().map(host).collect()))
}
