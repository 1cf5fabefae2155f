//! Managed Kubernetes clusters.

use serde_json::{Value as Json, json};

use super::api::{self, Answer, CLUSTER, error, merged, require, text};
use super::{addons, compute, tasks};
use crate::documents::{items, pick};
use crate::exchange::{Reply, Request};
use crate::world::World;

const TOKEN: &str = "client-token";
const DEFAULT_VERSION: &str = "1.33.3-aliyun.1";
/// Reported as a create gives them.
const ECHOED: &str = "name region_id cluster_type profile cluster_spec container_cidr service_cidr node_cidr_mask proxy_mode \
    ip_stack cluster_domain vswitch_ids security_group_id deletion_protection resource_group_id timezone auto_mode \
    maintenance_window operation_policy";
const MODIFIED_ALIKE: &str = "cluster_spec deletion_protection maintenance_window operation_policy resource_group_id \
    security_group_id timezone vswitch_ids";

fn new_cluster(id: &str) -> Json {
    let balancer =
        |kind, address| json!({"endpoint_type": kind, "load_balancer_id": "lb-sandbox", "endpoint": address});
    json!({
        "cluster_id": id, "state": "running", "profile": "Default", "cluster_spec": "ack.standard", "ip_stack": "ipv4",
        "current_version": DEFAULT_VERSION, "service_cidr": "172.21.0.0/20", "proxy_mode": "ipvs", "node_cidr_mask": "25",
        "cluster_domain": "cluster.local", "vpc_id": compute::VPC, "vswitch_ids": ["vsw-sandbox"], "timezone": "Asia/Shanghai",
        "security_group_id": "sg-sandbox", "resource_group_id": "rg-sandbox", "deletion_protection": false,
        "worker_ram_role_name": format!("KubernetesWorkerRole-{id}"), "auto_mode": {"enable": false},
        "maintenance_window": {"enable": false, "maintenance_time": "", "duration": "", "weekly_period": ""},
        "operation_policy": {"cluster_auto_upgrade": {"enabled": false}},
        "control_plane_endpoints_config": {
            "internal_dns_config": {"enabled": false, "bind_vpcs": []},
            "load_balancers_config": [balancer("private", "10.1.1.2"), balancer("public", "203.0.113.2")],
        },
        "_log": {"components": []}, "_audit": {"audit_enabled": false}, "_meta": {"Capabilities": {}},
    })
}

fn check(cluster: &Json) -> Answer<()> {
    let vswitches = items(&cluster["vswitch_ids"]);
    require((1..=5).contains(&vswitches.len()), "A cluster has 1 to 5 vSwitches.")?;
    vswitches.iter().try_for_each(|id| compute::check_vswitch(text(id)))?;
    require(cluster["node_cidr_mask"].is_string(), "node_cidr_mask must be a string.")?;
    let window = &cluster["maintenance_window"];
    require(window["enable"] != true || window["duration"] != "", "A maintenance window needs a duration.")
}

pub fn create(world: &mut World<'_>, request: &Request) -> Answer {
    let order = api::body(request)?;
    if let Some(earlier) = world.get(TOKEN, text(&order["client_token"])) {
        let conflict = |_| error(409, "IdempotentParameterMismatch", "The token's cluster has been deleted.");
        api::find(world, CLUSTER, text(&earlier["cluster_id"])).map_err(conflict)?;
        return Ok(api::accepted(202, earlier, "request_id"));
    }
    require(order["cluster_type"] == "ManagedKubernetes", "The sandbox simulates only the type ManagedKubernetes.")?;
    require(order["region_id"].is_string(), "region_id is required.")?;
    require(order["vpcid"] == compute::VPC || order["zone_ids"].is_array(), "Give zone_ids, or the vSwitches' vpcid.")?;
    api::check_cluster_name(world, text(&order["name"]))?;
    let id = api::new_id(world, "c");
    let names: Vec<_> = text(&order["custom_san"]).split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let mut cluster = merged(new_cluster(&id), &pick(&order, ECHOED));
    let renamed = json!({
        "current_version": order.get("kubernetes_version").unwrap_or(&DEFAULT_VERSION.into()),
        "created": world.now.to_string(),
        "_tags": order["tags"], "_is_public": order["endpoint_public_access"], "_has_rrsa": order["enable_rrsa"],
        "_meta": {"ExtraCertSAN": names, "Capabilities": {"EncryptionKMSKeyId": order["encryption_provider_key"]}},
    });
    cluster = with_endpoints(merged(cluster, &renamed), &order);
    let log = json!({
        "components": order["controlplane_log_components"],
        "log_ttl": order["controlplane_log_ttl"],
        "log_project": order["controlplane_log_project"],
    });
    cluster = with_log(cluster, &log);
    cluster = with_audit(cluster, order["audit_log_config"]["enabled"] == true, &order["audit_log_config"]);
    check(&cluster)?;
    addons::install_with_cluster(world, &id, items(&order["addons"]));
    let reply = tasks::begin(world, CLUSTER, &id, "initial", cluster);
    order["client_token"].as_str().into_iter().for_each(|token| world.put_aside(TOKEN, token, reply.clone()));
    Ok(api::accepted(202, reply, "request_id"))
}

fn with_endpoints(cluster: Json, order: &Json) -> Json {
    let asked = &order["control_plane_endpoints_config"];
    let replace = |balancer: &Json| {
        let chosen = items(&asked["load_balancers_config"])
            .iter()
            .find(|chosen| chosen["endpoint_type"] == balancer["endpoint_type"]);
        merged(balancer.clone(), chosen.unwrap_or(&json!({})))
    };
    let balancers: Json =
        items(&cluster["control_plane_endpoints_config"]["load_balancers_config"]).iter().map(replace).collect();
    let endpoints = merged(pick(asked, "internal_dns_config"), &json!({"load_balancers_config": balancers}));
    merged(cluster, &json!({"control_plane_endpoints_config": endpoints}))
}

fn default_project(cluster: &Json) -> String {
    format!("k8s-log-{}", text(&cluster["cluster_id"]))
}

fn with_log(cluster: Json, log: &Json) -> Json {
    let needs_project = !items(&log["components"]).is_empty()
        && log["log_project"].is_null()
        && cluster["_log"]["log_project"].is_null();
    let project = if needs_project { json!({"log_project": default_project(&cluster)}) } else { json!({}) };
    merged(cluster, &json!({"_log": merged(log.clone(), &project)}))
}

fn with_audit(cluster: Json, is_on: bool, order: &Json) -> Json {
    let project = order.get("sls_project_name").cloned().or(is_on.then(|| default_project(&cluster).into()));
    merged(cluster, &json!({"_audit": {"audit_enabled": is_on, "sls_project_name": project}}))
}

pub fn describe(cluster: &Json) -> Json {
    let (id, has_rrsa) = (text(&cluster["cluster_id"]), cluster["_has_rrsa"] == true);
    let rrsa = json!({"RRSAConfig": {
        "enabled": has_rrsa,
        "issuer": format!("https://oidc.sandbox.invalid/{id},https://kubernetes.default.svc"),
        "oidc_name": format!("ack-rrsa-{id}"),
        "oidc_arn": format!("acs:ram::1:oidc-provider/ack-rrsa-{id}"),
    }});
    let public = if cluster["_is_public"] == true { "https://203.0.113.2:6443" } else { "" };
    let urls = json!({"api_server_endpoint": public, "intranet_api_server_endpoint": "https://10.1.1.2:6443"});
    let tags = [items(&cluster["_tags"]), &[json!({"key": "ack.aliyun.com", "value": id})]].concat();
    let meta = merged(cluster["_meta"].clone(), &rrsa);
    merged(
        api::public(cluster.clone()),
        &json!({"meta_data": meta.to_string(), "master_url": urls.to_string(), "tags": tags}),
    )
}

pub fn list(world: &World<'_>, request: &Request) -> Answer {
    let is_wanted = |cluster: &&Json| {
        let has = |field: &&str| request.parameter(field).is_none_or(|wanted| cluster[*field] == wanted);
        ["region_id", "cluster_type"].iter().all(has)
            && text(&cluster["name"]).contains(request.parameter("name").unwrap_or_default())
    };
    let all = world.list(CLUSTER).filter(is_wanted).map(describe).collect();
    let (clusters, totals) = api::page(all, request, ["page_number", "page_size"])?;
    Ok(Reply::json(200, &json!({"clusters": clusters, "page_info": totals})))
}

pub fn modify(world: &mut World<'_>, request: &Request, id: &str) -> Answer {
    let (cluster, order) = (api::find_idle(world, CLUSTER, id)?, api::body(request)?);
    let others = "cluster_name enable_rrsa api_server_custom_cert_sans control_plane_endpoints_config client_token";
    api::only_fields(&order, &format!("{MODIFIED_ALIKE} {others}"))?;
    let is_pro = |spec: &Json| text(spec).starts_with("ack.pro");
    require(
        order["cluster_spec"].is_null() || is_pro(&order["cluster_spec"]) && is_pro(&cluster["cluster_spec"]),
        "Only a Pro edition can become another.",
    )?;
    require(order["enable_rrsa"] != false || cluster["_has_rrsa"] != true, "RRSA cannot be turned off.")?;
    let mut changes = pick(&order, MODIFIED_ALIKE);
    if let Some(name) = order["cluster_name"].as_str().filter(|name| cluster["name"] != *name) {
        api::check_cluster_name(world, name)?;
        changes["name"] = name.into();
    }
    if order["enable_rrsa"] == true {
        changes["_has_rrsa"] = true.into();
    }
    if let Some(names) = order.get("api_server_custom_cert_sans") {
        require(names["action"] == "overwrite", "The sandbox simulates only the action overwrite.")?;
        changes["_meta"] = json!({"ExtraCertSAN": names["subject_alternative_names"]});
    }
    let cluster = with_endpoints(merged(cluster, &changes), &order);
    check(&cluster)?;
    tasks::start(world, CLUSTER, id, "updating", cluster)
}

pub fn upgrade(world: &mut World<'_>, request: &Request, id: &str) -> Answer {
    let (cluster, order) = (api::find_idle(world, CLUSTER, id)?, api::body(request)?);
    let numbers =
        |version: &Json| text(version).split(['.', '-']).filter_map(|part| part.parse().ok()).collect::<Vec<u32>>();
    require(
        numbers(&order["next_version"]) > numbers(&cluster["current_version"]),
        "next_version must be a later version.",
    )?;
    tasks::start(world, CLUSTER, id, "upgrading", merged(cluster, &json!({"current_version": order["next_version"]})))
}

pub fn route(world: &mut World<'_>, request: &Request, id: &str, rest: &[&str]) -> Answer {
    if request.method == "GET" {
        let cluster = api::find(world, CLUSTER, id)?;
        let reply = match rest {
            [] => describe(&cluster),
            ["controlplanelog"] => cluster["_log"].clone(),
            ["audit"] => cluster["_audit"].clone(),
            ["resources"] => json!([{"resource_type": "SLB", "instance_id": "lb-sandbox", "state": "CREATE_COMPLETE"}]),
            _ => return Err(api::not_simulated(request)),
        };
        return Ok(Reply::json(200, &reply));
    }
    let cluster = api::find_idle(world, CLUSTER, id)?;
    let (passing, result) = match (request.method.as_str(), rest) {
        ("DELETE", []) if cluster["deletion_protection"] == true => {
            return Err(error(400, "ErrorClusterDeletionProtected", "The cluster has deletion protection."));
        }
        ("DELETE", []) => ("deleting", Json::Null),
        ("PUT", ["controlplanelog"]) => ("updating", with_log(cluster, &api::body(request)?)),
        ("PUT", ["audit_log"]) => {
            let order = api::body(request)?;
            ("updating", with_audit(cluster, order["disable"] != true, &order))
        }
        ("POST", ["migrate"]) => {
            require(cluster["cluster_spec"] == "ack.standard", "Only a basic cluster can be migrated.")?;
            ("migrating", merged(cluster, &json!({"cluster_spec": "ack.pro.small"})))
        }
        ("POST", ["tags"]) => {
            world.put(CLUSTER, id, merged(cluster, &json!({"_tags": api::array_body(request)?})));
            return Ok(Reply::empty(200));
        }
        ("PUT", ["kms"]) => {
            let order = api::body(request)?;
            let capabilities =
                json!({"DisableEncryption": order["disable_encryption"], "EncryptionKMSKeyId": order["kms_key_id"]});
            tasks::begin(
                world,
                CLUSTER,
                id,
                "updating",
                merged(cluster, &json!({"_meta": {"Capabilities": capabilities}})),
            );
            return Ok(Reply::empty(200));
        }
        _ => return Err(api::not_simulated(request)),
    };
    tasks::start(world, CLUSTER, id, passing, result)
}
