//! The configurations and looks at the sandbox that these tests share.

use flotilla_testkit::{Effect, Fault, Json, Project, json};

pub const CLUSTER: &str = "spotinst_ocean_aks_np.c";
pub const GROUP: &str = "spotinst_ocean_aks_np_virtual_node_group.g";

pub fn project() -> Project {
    let project = Project::wrapped("spotinst/spotinst");
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project
}

/// A project in which this is applied, with an empty log of requests.
pub fn applied(hcl: &str) -> Project {
    let project = project();
    project.configure(hcl).apply();
    project.sandbox().take_requests();
    project
}

pub fn switch_on(project: &Project, variant: &str) {
    project.sandbox().configure(|settings| settings.variants.extend([variant.to_owned()]));
}

pub fn cluster(arguments: &str) -> String {
    format!(
        r#"resource "spotinst_ocean_aks_np" "c" {{
          name                                   = "shop"
          controller_cluster_id                  = "shop-controller"
          aks_cluster_name                       = "shop-aks"
          aks_region                             = "eastus"
          aks_resource_group_name                = "shop-rg"
          aks_infrastructure_resource_group_name = "shop-nodes"
          availability_zones                     = ["1"]
          {arguments}
        }}
        "#
    )
}

pub fn group(arguments: &str) -> String {
    format!(
        r#"resource "spotinst_ocean_aks_np_virtual_node_group" "g" {{
          name     = "web"
          ocean_id = {CLUSTER}.id
          {arguments}
        }}
        "#
    )
}

/// Nested blocks, such as `a.b`, around these arguments.
pub fn block(path: &str, arguments: &str) -> String {
    path.rsplit('.').fold(arguments.to_owned(), |inner, name| format!("{name} {{\n{inner}\n}}\n"))
}

/// The bodies of the requests with this method since the last look, which empties the log.
pub fn take_bodies(project: &Project, method: &str) -> Vec<Json> {
    let requests = project.sandbox().take_requests().into_iter();
    requests.filter(|request| request.method == method).map(|request| request.body).collect()
}

/// The sandbox's kind for an object of the recording with this name.
pub fn kind_of(recording: &str, object: &Json) -> String {
    let generation = if recording.starts_with("v1") { "v1-" } else { "" };
    format!("{generation}{}", if object["oceanId"].is_null() { "cluster" } else { "group" })
}

/// The first object of a kind, as the sandbox stores it.
pub fn stored(project: &Project, kind: &str) -> Json {
    project.sandbox().objects().into_iter().find(|record| record.kind == kind).unwrap().body
}

pub fn edit(project: &Project, kind: &str, patch: &Json) {
    project.sandbox().edit("spotinst", kind, stored(project, kind)["id"].as_str().unwrap(), patch).unwrap();
}

pub fn reply(status: u16, response: &Json) -> Fault {
    let body = json!({"request": {"id": "req-7"}, "response": response}).to_string();
    Fault::new(Effect::Reply { status, body, headers: Default::default() })
}

pub fn answer(items: &Json) -> Fault {
    reply(200, &json!({"items": items}))
}

pub fn refusal(code: &str, message: &str) -> Fault {
    reply(400, &json!({"errors": [{"code": code, "message": message, "field": "some.field"}]}))
}
