//! Node pools.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};

use super::api::{self, Answer, CLUSTER, NODE_POOL, error, merged, require, text};
use super::{compute, nodes, tasks};
use crate::documents::{items, pick};
use crate::exchange::{Reply, Request};
use crate::world::World;

const MODIFIABLE: &str = "nodepool_info auto_scaling kubernetes_config management scaling_group tee_config";

fn new_pool(id: &str, own_id: &str) -> Json {
    json!({
        "_id": id, "_nodes": [], "state": "active",
        "nodepool_info": {"nodepool_id": own_id, "type": "ess", "resource_group_id": "rg-sandbox", "is_default": false},
        "auto_mode": {"enable": false}, "tee_config": {"tee_enable": false},
        "auto_scaling": {"enable": false, "type": "cpu", "min_instances": 0, "max_instances": 0},
        "management": {"enable": false, "auto_repair": false, "auto_upgrade": false, "auto_vul_fix": false, "upgrade_config": {"max_unavailable": 1}},
        "kubernetes_config": {
            "cpu_policy": "none", "runtime": "containerd", "runtime_version": "1.6.38", "node_name_mode": "nodeip",
            "cms_enabled": false, "unschedulable": false, "labels": [], "taints": [], "user_data": "",
        },
        "scaling_group": {
            "scaling_group_id": format!("asg-{own_id}"), "instance_charge_type": "PostPaid", "period": 0, "period_unit": "",
            "image_id": "aliyun_3_x64_20G_sandbox.vhd", "image_type": "AliyunLinux3", "platform": "AliyunLinux",
            "multi_az_policy": "PRIORITY", "scaling_policy": "release", "spot_strategy": "NoSpot", "key_pair": "",
            "system_disk_category": "cloud_efficiency", "system_disk_size": 120, "ram_role_name": "KubernetesWorkerRole",
            "security_group_id": "sg-sandbox", "security_group_ids": ["sg-sandbox"], "data_disks": [], "tags": [],
        },
    })
}

fn describe(pool: &Json) -> Json {
    let nodes = items(&pool["_nodes"]);
    let total = nodes.len();
    let has_failed = |node: &&Json| pool["state"] == "failed" || node["error_message"].is_string();
    let failed = nodes.iter().filter(has_failed).count();
    let healthy = if pool["state"] == "active" { total - failed } else { 0 };
    let status =
        json!({"state": pool["state"], "total_nodes": total, "healthy_nodes": healthy, "failed_nodes": failed});
    merged(
        api::public(pool.clone()),
        &json!({"state": null, "status": status, "scaling_group": {"login_password": null}}),
    )
}

/// The pool with a create's or a modification's fields laid over it, if the result is valid.
fn reshaped(world: &mut World<'_>, cluster: &str, pool: Json, changes: &Json) -> Answer<Json> {
    let pool = merged(pool, changes);
    let (name, group, scaling) = (&pool["nodepool_info"]["name"], &pool["scaling_group"], &pool["auto_scaling"]);
    require(!text(name).is_empty(), "nodepool_info.name is required.")?;
    if tasks::parts(world, NODE_POOL, cluster)
        .any(|other| other["nodepool_info"]["name"] == *name && other["_id"] != pool["_id"])
    {
        return Err(error(400, "InvalidParameter.Name", "The cluster has a node pool of this name."));
    }
    if pool["nodepool_info"]["type"] == "ess" {
        require(!items(&group["vswitch_ids"]).is_empty(), "scaling_group.vswitch_ids is required.")?;
        let has_types = ["instance_types", "instance_patterns"].iter().any(|field| !items(&group[field]).is_empty());
        require(has_types, "Give instance_types or instance_patterns.")?;
    }
    items(&group["vswitch_ids"]).iter().try_for_each(|id| compute::check_vswitch(text(id)))?;
    require(
        group["instance_charge_type"] != "PrePaid" || group["period"].as_u64() > Some(0),
        "A subscription needs a period.",
    )?;
    require(
        group["key_pair"] == "" || text(&group["login_password"]).is_empty(),
        "Give key_pair or login_password, not both.",
    )?;
    require(
        scaling["min_instances"].as_u64() <= scaling["max_instances"].as_u64(),
        "min_instances exceeds max_instances.",
    )?;
    require(
        BASE64_STANDARD.decode(text(&pool["kubernetes_config"]["user_data"])).is_ok(),
        "user_data must be base64.",
    )?;
    let size = match changes["scaling_group"].get("desired_size") {
        Some(size) => size.as_u64().ok_or_else(|| api::invalid("desired_size must be a whole number."))?,
        None if scaling["enable"] == true => {
            scaling["min_instances"].as_u64().unwrap_or(0).max(items(&pool["_nodes"]).len() as u64)
        }
        None => return Ok(pool),
    };
    nodes::resized(world, pool, size)
}

fn create(world: &mut World<'_>, request: &Request, cluster: &str) -> Answer {
    let order = api::body(request)?;
    let kept = format!("{MODIFIABLE} auto_mode eflo_node_group node_config");
    api::only_fields(&order, &format!("{kept} count"))?;
    let own_id = api::new_id(world, "np");
    let id = format!("{cluster}:{own_id}");
    let mut pool = reshaped(world, cluster, new_pool(&id, &own_id), &pick(&order, &kept))?;
    if let Some(count) = order["count"].as_u64() {
        pool = nodes::resized(world, pool, count)?;
    }
    let reply = merged(tasks::begin(world, NODE_POOL, &id, "scaling", pool), &json!({"nodepool_id": own_id}));
    Ok(api::accepted(202, reply, "request_id"))
}

pub fn route(world: &mut World<'_>, request: &Request, cluster: &str, rest: &[&str]) -> Answer {
    api::find(world, CLUSTER, cluster)?;
    let (method, id) = (request.method.as_str(), format!("{cluster}:{}", rest.first().unwrap_or(&"")));
    let action = match (method, rest) {
        ("POST", []) => return create(world, request, cluster),
        ("GET", []) => {
            let name = request.parameter("NodepoolName").unwrap_or_default();
            let pools = tasks::parts(world, NODE_POOL, cluster)
                .filter(|pool| name.is_empty() || pool["nodepool_info"]["name"] == name);
            return Ok(Reply::json(200, &json!({"nodepools": pools.map(describe).collect::<Json>()})));
        }
        ("GET", [_]) => return Ok(Reply::json(200, &describe(&api::find(world, NODE_POOL, &id)?))),
        _ => rest.get(1..).unwrap_or_default(),
    };
    let pool = api::find_idle(world, NODE_POOL, &id)?;
    let (passing, result) = match (method, action) {
        ("PUT", []) => {
            let order = api::body(request)?;
            api::only_fields(&order, &format!("{MODIFIABLE} update_nodes"))?;
            ("updating", reshaped(world, cluster, pool, &pick(&order, MODIFIABLE))?)
        }
        ("POST", []) => {
            let count = api::body(request)?["count"].as_u64().ok_or_else(|| api::invalid("count is required."))?;
            require(count <= 500, "One call adds at most 500 nodes.")?;
            let size = count.saturating_add(items(&pool["_nodes"]).len() as u64);
            ("scaling", nodes::resized(world, pool, size)?)
        }
        ("PUT", ["node_config"]) => ("updating", with_node_config(pool, &api::body(request)?)),
        ("POST", ["upgrade"]) => ("updating", merged(pool, &json!({"_upgrade": api::body(request)?}))),
        ("POST", ["attach"]) => ("scaling", nodes::attached(world, pool, &api::body(request)?)?),
        ("DELETE", ["nodes"]) => ("removing", nodes::removed(pool, request)?),
        ("DELETE", []) => {
            let is_forced = request.parameter("force").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
            require(
                is_forced || items(&pool["_nodes"]).is_empty(),
                "The node pool has nodes. Remove them, or use force.",
            )?;
            ("deleting", Json::Null)
        }
        _ => return Err(api::not_simulated(request)),
    };
    tasks::start(world, NODE_POOL, &id, passing, result)
}

/// Settings that are given take the place of the earlier ones as a whole.
fn with_node_config(pool: Json, order: &Json) -> Json {
    let places = [("kubelet_config", "kubelet_configuration"), ("containerd_config", "containerd_config")];
    places.into_iter().filter(|(given, _)| order[given].is_object()).fold(pool, |pool, (given, place)| {
        merged(merged(pool, &json!({"node_config": {place: null}})), &json!({"node_config": {place: order[given]}}))
    })
}
