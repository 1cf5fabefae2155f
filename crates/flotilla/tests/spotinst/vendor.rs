//! Schemas, states and requests against the vendor's provider, and the sandbox against the vendor's SDK.

use std::collections::BTreeMap;

use flotilla_testkit::tools::{python_program, recording, repository};
use flotilla_testkit::{Cli, Json, Project, Record, Running, Way, json, schema_differences};

use crate::moving::recorded_steps;
use crate::ocean::{self, answer, take_bodies};

fn exchanges(name: &str, step: u64) -> Vec<Json> {
    let all = recording("spotinst", &format!("{name}/requests.jsonl"));
    all.lines()
        .map(|line| serde_json::from_str::<Json>(line).unwrap())
        .filter(|exchange| exchange["step"] == step)
        .collect()
}

/// The objects that the vendor's provider read in a step, by their kind in the sandbox.
fn objects(name: &str, step: u64) -> BTreeMap<String, Json> {
    let reads = exchanges(name, step).into_iter().filter(|exchange| exchange["method"] == "GET");
    reads.map(|read| (ocean::kind_of(name, &read["items"][0]), read["items"][0].clone())).collect()
}

fn configuration(name: &str, step: u64) -> String {
    recording("spotinst", &format!("{name}/{step}.tf"))
}

/// The vendor's state after its first step, and a sandbox that gives the recorded replies.
pub fn vendors_project(name: &str, cli: Cli) -> Project {
    let project = Project::new(cli, Way::Wrapped);
    for (kind, body) in objects(name, 1) {
        let id = body["id"].as_str().unwrap().to_owned();
        project.sandbox().put(Record { platform: "spotinst".into(), kind, id, is_live: true, body });
    }
    project.configure(&configuration(name, 1));
    project.write("terraform.tfstate", &recording("spotinst", &format!("{name}/1.state.json")));
    project
}

#[test]
fn recorded_states_open_with_an_empty_plan() {
    for name in ["np-minimal", "np-full", "np-full-upgrade", "np-server-defaults", "v1-full", "v1-extension"] {
        vendors_project(name, Cli::Terraform).assert_settled();
        let project = vendors_project(name, Cli::Tofu);
        project.assert_settled();
        if name.starts_with("v1") {
            // Without a refresh, the CLI first has to note that custom_data is sensitive. That needs no request.
            project.sandbox().take_requests();
            project.run("apply -auto-approve -refresh=false").succeeded();
            assert_eq!(project.sandbox().take_requests().len(), 0);
        }
        project.try_plan("-detailed-exitcode -refresh=false").succeeded();
    }
}

#[test]
fn the_schemas_are_the_vendors_with_three_additions_and_sensitive_custom_data() {
    let ours = ocean::project().schema();
    for (file, suffix) in [("schema.json", "_np"), ("schema-v1.json", "")] {
        let dump: Json = serde_json::from_str(&recording("spotinst", file)).unwrap();
        let theirs = &dump["provider_schemas"]["registry.opentofu.org/spotinst/spotinst"];
        assert_eq!(schema_differences(&ours["provider"], &theirs["provider"]), [""; 0]);
        for name in [format!("spotinst_ocean_aks{suffix}"), format!("spotinst_ocean_aks{suffix}_virtual_node_group")] {
            let (ours, theirs) = (&ours["resource_schemas"][&name], &theirs["resource_schemas"][&name]);
            let departures = Vec::from_iter((name == "spotinst_ocean_aks").then_some("custom_data: sensitive"));
            assert_eq!(schema_differences(ours, theirs), departures, "{name}");
            let mut added = schema_differences(theirs, ours);
            added.retain(|path| {
                !["timeouts", "pending_roll", "update_policy.wait_for_roll"].iter().any(|own| path.starts_with(own))
            });
            assert_eq!(added, departures, "{name}");
        }
    }
}

/// Every value of an object by its path. Empty objects, ids, times and the order of strings mean nothing.
fn facts(path: &str, json: &Json) -> BTreeMap<String, Json> {
    match json {
        Json::Null => BTreeMap::new(),
        Json::Object(members) => {
            let is_meant =
                |key: &str| !(["createdAt", "updatedAt", "oceanId"].contains(&key) || key == "id" && path.is_empty());
            members
                .iter()
                .filter(|(key, _)| is_meant(key))
                .flat_map(|(key, json)| facts(&format!("{path}/{key}"), json))
                .collect()
        }
        Json::Array(items) => {
            let mut items = items.clone();
            items.sort_by_key(|item| item.as_str().map(str::to_owned));
            items.iter().enumerate().flat_map(|(at, item)| facts(&format!("{path}#{at}"), item)).collect()
        }
        scalar => [(path.into(), scalar.clone())].into(),
    }
}

/// A line `<step> null <path>` wherever the state has null and the vendor's had a value, which an expression may use.
fn nulls_for_values(project: &Project, name: &str, step: u64) -> Vec<String> {
    fn search(path: &str, theirs: &Json, ours: &Json) -> Vec<String> {
        match (theirs, ours) {
            (Json::Null, _) => Vec::new(),
            (_, Json::Null) => vec![path.to_owned()],
            (Json::Object(members), _) => {
                members.iter().flat_map(|(key, member)| search(&format!("{path}.{key}"), member, &ours[key])).collect()
            }
            (Json::Array(theirs), Json::Array(ours)) => {
                theirs.iter().zip(ours).flat_map(|(theirs, ours)| search(path, theirs, ours)).collect()
            }
            _ => Vec::new(),
        }
    }
    let recorded = recorded_steps().into_iter().find(|found| found["name"] == name && found["step"] == step).unwrap();
    let mut paths = Vec::new();
    for resource in recorded["resources"].as_array().unwrap() {
        let ours = project.attributes(&Project::address_of(resource));
        paths.extend(search(resource["name"].as_str().unwrap(), &resource["instances"][0]["attributes"], &ours));
    }
    paths.iter().map(|path| format!("{step} null {path}")).collect()
}

/// Applies a recording's configurations, and gives where the objects then differ from those that the vendor's
/// requests made: a line `<step> <kind> <last key> <vendor's> <ours>` for each value.
fn replay(name: &str, steps: u64) -> Vec<String> {
    let project = Project::new(Cli::Tofu, Way::Wrapped);
    if let Some(import) = exchanges(name, 1).iter().find(|exchange| exchange["items"][0]["cluster"].is_object()) {
        project.sandbox().inject(answer(&import["items"]).on("POST", "/import/"));
    }
    let mut differences = Vec::new();
    for step in 1..=steps {
        let output = project.configure(&configuration(name, step)).apply();
        if step == 1 {
            output.never_says("Warning");
        }
        project.assert_settled();
        differences.extend(nulls_for_values(&project, name, step));
        for (kind, object) in objects(name, step) {
            let (theirs, ours) = (facts("", &object), facts("", &ocean::stored(&project, &kind)));
            for path in theirs.keys().chain(ours.keys().filter(|path| !theirs.contains_key(*path))) {
                let (key, theirs, ours) =
                    (path.rsplit('/').next().unwrap(), json!(theirs.get(path)), json!(ours.get(path)));
                differences
                    .extend((theirs != ours).then(|| format!("{step} {kind} {key} {theirs} {ours}").replace('"', "'")));
            }
        }
    }
    differences
}

#[test]
fn requests_of_the_current_generation_mean_what_the_vendors_meant() {
    assert_eq!(replay("np-minimal", 2), [""; 0]);
    let false_and_removals = [
        "2 cluster enableNodePublicIP null false",
        // These are null with the vendor too, unless they once had a value.
        "3 null c.draining_timeout",
        "3 null c.fallback_to_ondemand",
        "3 null g.draining_timeout",
        "3 null g.enable_node_public_ip",
        "3 null g.fallback_to_ondemand",
        "3 null g.restrict_scale_down",
        "3 cluster kubernetesVersion '1.29' null",
        "3 cluster osDiskType 'Managed' null",
        "3 cluster fallbackToOd false null",
        "3 cluster minCount null 0",
        "3 cluster enableNodePublicIP null false",
        "3 cluster osSKU null 'Ubuntu'",
        "3 group enableNodePublicIP false null",
        "3 group kubernetesVersion '' null",
        "3 group osDiskType '' null",
        "3 group osSKU '' null",
        "3 group osType '' 'Linux'",
        "3 group restrictScaleDown false null",
        "3 group fallbackToOd false null",
    ];
    assert_eq!(replay("np-full", 3), false_and_removals);
    let unset_switches_and_suspension_hours = [
        "1 null c.autoscaler.autoscale_is_enabled",
        "1 cluster enableAutomaticAndManualHeadroom false null",
        "1 cluster isEnabled false null",
        "1 cluster enableNodePublicIP null false",
        "2 cluster isEnabled true null",
        "2 cluster timeWindows#0 'Sat:08:00-Sun:08:00' null",
        "2 cluster enableNodePublicIP null false",
    ];
    assert_eq!(replay("np-edges", 2), unset_switches_and_suspension_hours);
}

#[test]
fn requests_of_the_retired_generation_mean_what_the_vendors_meant() {
    let imported_and_kept =
        ["1 v1-cluster maxPods null 30", "1 v1-cluster sizeGB null 128", "1 v1-cluster type null 'Standard_LRS'"];
    assert_eq!(replay("v1-minimal", 1), imported_and_kept);
    let forwarding_and_removals = [
        "1 v1-cluster enableIPForwarding null true",
        "1 v1-group gpuPerUnit 0 null",
        "2 v1-cluster enableIPForwarding null true",
        "2 v1-group gpuPerUnit 0 null",
        "3 v1-cluster apiVersion '1.0' null",
        "3 v1-cluster minorVersionAutoUpgrade true null",
        "3 v1-cluster name 'monitor' null",
        "3 v1-cluster publisher 'Microsoft.EnterpriseCloud.Monitoring' null",
        "3 v1-cluster type 'OmsAgentForLinux' null",
        "3 v1-cluster enableIPForwarding null true",
        "3 v1-group zones#0 '1' null",
    ];
    assert_eq!(replay("v1-full", 3), forwarding_and_removals);
}

#[test]
fn rolls_are_asked_for_when_the_vendor_asked_and_differ_only_in_their_defaults() {
    let project = Project::new(Cli::Tofu, Way::Wrapped);
    project.configure(&configuration("np-roll", 1)).apply();
    project.sandbox().take_requests();
    let group = project.id(ocean::GROUP);
    let with_real_id = |text: String| text.replace("vng-00000001", &group);
    for step in 2..=5 {
        project.configure(&with_real_id(configuration("np-roll", step))).apply();
        let rolls = exchanges("np-roll", step).into_iter().filter(|sent| sent["method"] == "POST");
        let mut expected: Vec<Json> =
            rolls.map(|sent| serde_json::from_str(&with_real_id(sent["request"].to_string())).unwrap()).collect();
        if step == 2 {
            // The vendor ignored disruption budgets here, and rolled the whole cluster for one group.
            expected = vec![json!({"batchSizePercentage": 25, "vngIds": [group]})];
        }
        assert_eq!(take_bodies(&project, "POST"), expected, "step {step}");
    }
}

#[test]
fn the_vendors_sdk_creates_reads_and_deletes_a_cluster() {
    let project = ocean::project();
    let mut python = project.program(python_program("spotinst", "python"));
    python.arg(repository().join("crates/flotilla/tests/spotinst/sdk_client.py"));
    Running::start(python).wait().succeeded();
    let writes: Vec<_> = project.take_writes().into_iter().map(|write| write.method).collect();
    assert_eq!(writes, ["POST", "PUT", "DELETE"]);
    assert_eq!(project.sandbox().objects(), []);
}
