//! Small configurations, and ways to look at and meddle with the simulated platform.

use flotilla_testkit::{Effect, Fault, Json, LoggedRequest, Project};

pub const SOURCE: &str = "basis/dynamix/dynamix";
pub const CLUSTER: &str = "dynamix_k8s_cp.main";
pub const GROUP: &str = "dynamix_k8s_wg.pool1";

/// Every call that changes nothing, whether or not the sandbox would let it succeed.
const READS: [&str; 5] = ["/get", "GetByName", "/list", "/access_token", "/authenticate"];

pub fn project(variants: &[&str]) -> Project {
    let project = Project::wrapped(SOURCE);
    project.sandbox().configure(|settings| settings.variants = variants.iter().map(ToString::to_string).collect());
    project
}

/// The cluster `demo`, with these further arguments, which semicolons separate.
pub fn cluster(arguments: &str) -> String {
    let required = r#"name = "demo"; rg_id = 10; k8sci_id = 3; network_plugin = "flannel""#;
    block(r#"resource "dynamix_k8s_cp" "main""#, &format!("{required}; {arguments}"))
}

pub fn group(name: &str, arguments: &str) -> String {
    let required = format!("k8s_id = dynamix_k8s_cp.main.k8s_id; name = {name:?}");
    block(&format!(r#"resource "dynamix_k8s_wg" {name:?}"#), &format!("{required}; {arguments}"))
}

pub fn block(head: &str, arguments: &str) -> String {
    format!("{head} {{\n  {}\n}}\n", arguments.replace("; ", "\n  "))
}

/// A project in which this has been applied, with an empty log of requests.
pub fn applied(variants: &[&str], hcl: &str) -> Project {
    let project = project(variants);
    project.configure(hcl).apply();
    project.sandbox().take_requests();
    project
}

/// Such as `k8s/get`.
pub fn call(request: &LoggedRequest) -> &str {
    request.path.trim_start_matches("/restmachine/cloudapi/")
}

/// The requests to change something since the last look, each as `<call> <body>`.
pub fn take_changes(project: &Project) -> Vec<String> {
    let requests = project.sandbox().take_requests();
    let changes = requests.iter().filter(|request| !READS.iter().any(|read| request.path.contains(read)));
    changes.map(|request| format!("{} {}", call(request), request.body.as_str().unwrap())).collect()
}

/// Like [`take_changes`], with the methods' names alone.
pub fn take_methods(project: &Project) -> Vec<String> {
    take_changes(project).iter().map(|change| change.split(['/', ' ']).nth(1).unwrap().to_owned()).collect()
}

pub fn count(project: &Project, wanted: &str) -> usize {
    project.sandbox().requests().iter().filter(|request| call(request) == wanted).count()
}

pub fn objects(project: &Project, kind: &str) -> Vec<Json> {
    project.sandbox().objects().into_iter().filter(|record| record.kind == kind).map(|record| record.body).collect()
}

pub fn edit_cluster(project: &Project, patch: &Json) {
    project.sandbox().edit("dynamix", "cluster", &project.id(CLUSTER), patch).unwrap();
}

pub fn fault(effect: Effect, call: &str) -> Fault {
    Fault::new(effect).on("POST", call)
}

pub fn reply(status: u16, body: &str) -> Effect {
    Effect::Reply { status, body: body.into(), headers: Default::default() }
}

/// One field of each object in a list.
pub fn each(list: &Json, field: &str) -> Vec<Json> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
