//! Configurations and probes that the tests share.

use flotilla_testkit::{Effect, Json, LoggedRequest, Project, json};

pub const SWARM: &str = "alicloud_cs_swarm.test";
pub const CLUSTER: &str = "alicloud_cs_managed_kubernetes.main";
pub const ADDON: &str = "alicloud_cs_kubernetes_addon.it";
pub const POOL: &str = "alicloud_cs_kubernetes_node_pool.workers";

/// Its environment aims every endpoint, the metadata address too, at its own sandbox.
pub fn project() -> Project {
    let project = Project::wrapped("aliyun/alicloud");
    assert!(project.variables["ALIBABA_CLOUD_ENDPOINT_METADATA"].ends_with(project.address("alicloud")));
    project
}

/// A resource with these arguments, of which one that is set twice counts as it is set last.
pub fn resource(address: &str, usual: &[&str], arguments: &str) -> String {
    let is_overridden = |line: &str| arguments.lines().any(|own| own.split(' ').next() == line.split(' ').next());
    let usual: Vec<_> = usual.iter().copied().filter(|line| !is_overridden(line)).collect();
    let (kind, name) = address.split_once('.').unwrap();
    format!("resource {kind:?} {name:?} {{\n{}\n{arguments}\n}}\n", usual.join("\n"))
}

pub fn cluster(arguments: &str) -> String {
    resource(CLUSTER, &[r#"name = "main""#, r#"vswitch_ids = ["vsw-a"]"#], arguments)
}

/// With its cluster.
pub fn pool(arguments: &str) -> String {
    let cluster_id = format!("cluster_id = {CLUSTER}.id");
    let usual = [
        &cluster_id,
        r#"node_pool_name = "workers""#,
        r#"vswitch_ids = ["vsw-a"]"#,
        r#"instance_types = ["ecs.g7.large"]"#,
    ];
    cluster("") + &resource(POOL, &usual, arguments)
}

pub fn pool_in_sandbox(project: &Project) -> Json {
    project.sandbox().objects().into_iter().find(|record| record.kind == "nodepool").unwrap().body
}

/// With its cluster.
pub fn addon(name: &str, arguments: &str) -> String {
    cluster("") + &resource(ADDON, &[&format!("cluster_id = {CLUSTER}.id"), &format!("name = {name:?}")], arguments)
}

/// Takes an object out of state and imports it again.
pub fn import_again(project: &Project, address: &str) {
    let id = project.id(address);
    project.run(&format!("state rm {address}")).succeeded();
    project.run(&format!("import {address} {id}")).succeeded();
}

pub fn action(request: &LoggedRequest) -> &str {
    request.headers.get("x-acs-action").map(String::as_str).or(parameter(request, "Action")).unwrap_or_default()
}

pub fn parameter<'a>(request: &'a LoggedRequest, name: &str) -> Option<&'a str> {
    request.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

/// The action and body of each write since the last look.
pub fn writes(project: &Project) -> Json {
    project.take_writes().iter().map(|write| json!([action(write), write.body])).collect()
}

/// Applies a configuration, and gives what that wrote.
#[track_caller]
pub fn apply(project: &Project, hcl: &str) -> Json {
    project.sandbox().take_requests();
    project.configure(hcl).apply();
    writes(project)
}

pub fn edit(project: &Project, kind: &str, address: &str, patch: Json) {
    project.sandbox().edit("alicloud", kind, &project.id(address), &patch).unwrap();
}

pub fn reply(status: u16, body: Json) -> Effect {
    Effect::Reply { status, body: body.to_string(), headers: Default::default() }
}
