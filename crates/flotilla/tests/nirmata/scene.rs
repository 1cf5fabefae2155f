//! Configurations and meddling that the tests share.

use flotilla_engine::Environment;
use flotilla_engine::net::{Http, HttpOptions, Request};
use flotilla_testkit::{Effect, Fault, Json, Project, Record};

pub const ADD_ON: &str = "nirmata_cluster_addons.it";
pub const CLUSTER: &str = "nirmata_cluster_registered.it";

pub fn project() -> Project {
    Project::wrapped("nirmata/nirmata")
}

/// The resource `<type>.it`, with `;` between its arguments.
pub fn resource(type_name: &str, arguments: &str) -> String {
    format!("resource \"nirmata_{type_name}\" \"it\" {{\n{}\n}}\n", arguments.replace(';', "\n"))
}

pub fn cluster(arguments: &str) -> String {
    let basics = r#"name = "edge"; cluster_type = "default-add-ons"; controller_yamls_folder = "yamls""#;
    resource("cluster_registered", &format!("{basics}; {arguments}"))
}

pub fn objects(project: &Project, kind: &str) -> Vec<Record> {
    project.sandbox().objects().into_iter().filter(|record| record.kind == kind).collect()
}

/// Changes an object behind the provider's back.
pub fn edit(project: &Project, kind: &str, id: &str, patch: Json) {
    project.sandbox().edit("nirmata", kind, id, &patch).unwrap();
}

/// Gives this reply to every matching request, until the faults are cleared.
pub fn answer(project: &Project, method: &str, path: &str, status: u16, body: Json) {
    let reply = Effect::Reply { status, body: body.to_string(), headers: Default::default() };
    project.sandbox().inject(Fault::new(reply).on(method, path).always());
}

pub fn files(project: &Project, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(project.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Calls the sandbox as another client would.
pub fn send(project: &Project, method: &str, target: &str, body: &str) -> Json {
    let variables = &project.variables;
    let request = Request {
        method: method.parse().unwrap(),
        url: format!("{}{target}", variables["NIRMATA_URL"]).parse().unwrap(),
        headers: vec![("authorization", format!("NIRMATA-API {}", variables["NIRMATA_TOKEN"]))],
        body: body.into(),
    };
    let environment = Environment::new(project.path(""), variables.clone()).for_sandbox();
    let http = Http::new(&environment, HttpOptions::default());
    let response = tokio::runtime::Runtime::new().unwrap().block_on(http.exchange(request)).unwrap();
    assert_eq!(response.status, 200, "{method} {target}: {}", response.text());
    response.json().unwrap()
}
