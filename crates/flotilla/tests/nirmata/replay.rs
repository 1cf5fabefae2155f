//! Bringing the sandbox to where the vendor's provider left its recorded states.

use std::collections::BTreeMap;

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Json, Project, Way, json};

use crate::scene::send;

/// A sandbox that is sent the vendor's recorded requests, and a project that opens the states which they led to.
pub struct Replay {
    pub project: Project,
    scenario: &'static str,
    /// The sandbox's id for each of the recording's.
    pub ids: BTreeMap<String, String>,
}

impl Replay {
    pub fn new(scenario: &'static str, cli: Cli) -> Self {
        Self { project: Project::new(cli, Way::Wrapped), scenario, ids: BTreeMap::new() }
    }

    /// What the recordings take for granted: the type `edge`, and the catalog `platform` with an application.
    pub fn furnished(self) -> Self {
        let kind = json!({"name": "edge", "spec": {"clusterMode": "discovered", "cloud": "Other"}});
        send(&self.project, "POST", "/cluster/api/ClusterType", &kind.to_string());
        send(
            &self.project,
            "POST",
            "/catalog/api/Catalogs",
            r#"{"name": "platform", "applications": [{"name": "metrics"}]}"#,
        );
        self
    }

    fn translate(&self, text: &str) -> String {
        self.ids.iter().fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
    }

    fn learn(&mut self, theirs: &Json, ours: &Json) {
        let identity = |reply: &Json| {
            let list = reply.as_array().or(reply["changes"]["modifiedIds"].as_array());
            let object = list.and_then(|list| list.last()).unwrap_or(reply);
            object["id"].as_str().or(object["uuid"].as_str()).map(str::to_owned)
        };
        self.ids.extend(identity(theirs).zip(identity(ours)));
    }

    pub fn step(&mut self, step: u64) -> &mut Self {
        for line in recording("nirmata", &format!("{}/requests.jsonl", self.scenario)).lines() {
            let exchange: Json = serde_json::from_str(line).unwrap();
            if exchange["step"] == step {
                let [method, target, body] =
                    ["method", "target", "body"].map(|field| self.translate(exchange[field].as_str().unwrap_or("")));
                let reply = send(&self.project, &method, &target, &body);
                self.learn(&exchange["mock_reply"], &reply);
            }
        }
        self
    }

    pub fn open(&self, configuration: &str, state: &str) -> &Project {
        let file = |name: String| recording("nirmata", &format!("{}/{name}", self.scenario));
        self.project.write("terraform.tfstate", &self.translate(&file(format!("{state}.tfstate.json"))));
        self.project.configure(&self.translate(&file(format!("{configuration}.tf"))))
    }
}
