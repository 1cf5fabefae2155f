//! State, schema and requests against the vendor's provider, both recorded and live.

use std::collections::BTreeMap;

use crate::family::differences;
use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::tools::{VENDOR_OCI, recording};
use flotilla_testkit::{Cli, Effect, Fault, Json, Project, Record, Way, json, schema_differences};

const RECORDINGS: [&str; 3] = ["modern", "legacy", "legacy-3.36.0"];

fn exchanges(name: &str) -> Vec<Json> {
    recording("oci", &format!("{name}/requests.jsonl"))
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A project with the recording's configuration, and a sandbox that gives the recorded replies.
fn replay(name: &str, cli: Cli) -> Project {
    let project = Project::new(cli, Way::Wrapped);
    for body in
        exchanges(name).into_iter().filter(|exchange| exchange["method"] == "GET").map(|read| read["reply"].clone())
    {
        let id = body["id"].as_str().unwrap().to_owned();
        let kind = id.split('.').nth(1).unwrap().to_owned();
        project.sandbox().put(Record { platform: "oci".into(), kind, id, is_live: true, body });
    }
    project.configure(&recording("oci", &format!("{name}/create.tf")));
    project
}

#[test]
fn recorded_states_open_with_an_empty_plan_with_or_without_a_refresh() {
    for (name, cli) in RECORDINGS.into_iter().flat_map(|name| [(name, Cli::Tofu), (name, Cli::Terraform)]) {
        let project = replay(name, cli);
        project.write("terraform.tfstate", &recording("oci", &format!("{name}/created.tfstate")));
        project.assert_settled();
        project.try_plan("-detailed-exitcode -refresh=false").succeeded();
    }
}

#[test]
fn moving_over_from_any_recorded_state_sends_no_write() {
    for line in recording("oci", "states.jsonl").lines() {
        let recorded: Json = line.parse().unwrap();
        let project = Project::new(Cli::Tofu, Way::Wrapped);
        project.configure(recorded["configuration"].as_str().unwrap());
        project.write("terraform.tfstate", &recorded["state"].to_string());
        // A cluster's path is the beginning of its parts' paths, so it comes last.
        for (path, reply) in recorded["replies"].as_object().unwrap().iter().rev() {
            let reply = Effect::Reply { status: 200, body: reply.to_string(), headers: Default::default() };
            project.sandbox().inject(Fault::new(reply).on("GET", path).always());
        }
        // An imported state lacks the resources that stand for actions.
        let resources = recorded["state"]["resources"].as_array().unwrap();
        let targets: String = resources.iter().map(|held| format!(" -target={}", Project::address_of(held))).collect();
        project.run(&format!("apply -auto-approve{targets}")).succeeded().says("0 added").says("0 destroyed");
        let sent: Vec<_> = project.sandbox().requests().into_iter().filter(|request| request.method != "GET").collect();
        assert!(sent.is_empty(), "{}: {sent:#?}", recorded["name"]);
    }
}

#[test]
fn an_import_stores_exactly_what_the_vendor_stored() {
    for name in ["modern", "legacy"] {
        let (project, vendors) = (replay(name, Cli::Tofu), oke::project());
        vendors.write("terraform.tfstate", &recording("oci", &format!("{name}/created.tfstate")));
        for address in [CLUSTER, POOL] {
            project.run(&format!("import {address} {}", vendors.id(address))).succeeded();
            assert_eq!(differences(&project.attributes(address), &vendors.attributes(address), ""), [""; 0]);
        }
    }
}

#[test]
fn creates_send_what_the_vendor_sent() {
    for name in RECORDINGS {
        let project = Project::new(Cli::Tofu, Way::Wrapped);
        project.configure(&recording("oci", &format!("{name}/create.tf"))).apply();
        let recorded = exchanges(name).into_iter().filter(|exchange| exchange["method"] == "POST");
        let mut recorded: Vec<_> = recorded.map(|exchange| exchange["body"].clone()).collect();
        recorded[1]["clusterId"] = project.id(CLUSTER).into();
        assert_eq!(project.take_writes().into_iter().map(|request| request.body).collect::<Vec<_>>(), recorded);
    }
}

fn flatten(prefix: &str, value: &Json, flat: &mut BTreeMap<String, String>) {
    match value {
        Json::Null => {}
        Json::Array(items) => {
            flat.insert(format!("{prefix}#"), items.len().to_string());
            // The items of a set are numbered by hash.
            let scale = if prefix == "subnet_ids." { 1_234_567 } else { 1 };
            items.iter().enumerate().for_each(|(at, item)| flatten(&format!("{prefix}{}.", at * scale), item, flat));
        }
        Json::Object(entries) => {
            if prefix == "node_metadata." {
                flat.insert(format!("{prefix}%"), entries.len().to_string());
            }
            entries.iter().for_each(|(key, entry)| flatten(&format!("{prefix}{key}."), entry, flat));
        }
        scalar => drop(
            flat.insert(prefix.trim_end_matches('.').into(), scalar.as_str().map_or(scalar.to_string(), Into::into)),
        ),
    }
}

#[test]
fn flat_state_from_before_terraform_0_12_opens_with_an_empty_plan() {
    let project = replay("legacy-3.36.0", Cli::Tofu);
    let mut state: Json = serde_json::from_str(&recording("oci", "legacy-3.36.0/created.tfstate")).unwrap();
    for instance in state["resources"].as_array_mut().unwrap().iter_mut().map(|resource| &mut resource["instances"][0])
    {
        let mut flat = BTreeMap::from([("dropped_long_ago".to_owned(), "x".to_owned())]);
        flatten("", &instance.as_object_mut().unwrap().remove("attributes").unwrap(), &mut flat);
        instance["attributes_flat"] = json!(flat);
    }
    project.write("terraform.tfstate", &state.to_string());
    project.try_plan("-detailed-exitcode -refresh=false").succeeded();
    project.assert_settled();
}

#[test]
fn every_served_schema_holds_the_vendors() {
    let recorded: Json = recording("oci", "schema.json").parse().unwrap();
    let (ours, theirs) = (oke::project().schema(), &recorded["provider_schemas"][VENDOR_OCI]);
    assert!(theirs["provider"]["block"]["attributes"]["auth"].is_object());
    assert_eq!(schema_differences(&ours["provider"], &theirs["provider"]), [""; 0]);
    for kind in ["resource_schemas", "data_source_schemas"] {
        let names = |schema: &Json| schema[kind].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(names(&ours), names(theirs));
        for (name, schema) in ours[kind].as_object().unwrap() {
            assert_eq!(schema_differences(schema, &theirs[kind][name]), [""; 0], "{name}");
        }
    }
}

#[test]
fn the_real_provider_and_flotilla_take_turns_on_one_state() {
    let fleet = |size, version: &str, label| {
        let arguments = format!("count = 2\ninitial_node_labels {{\nkey = \"tier\"\nvalue = \"{label}\"\n}}");
        let old_style =
            recording("oci", "legacy/create.tf").replace(r#""main""#, r#""old""#).replace(".main.", ".old.");
        let old_style =
            old_style[old_style.find("locals").unwrap()..].replace("per_subnet = 1", &format!("per_subnet = {size}"));
        (oke::pool(size, &arguments) + &old_style).replace("v1.32.1", version)
    };
    let mut project = Project::new(Cli::Tofu, Way::Vendor);
    project.require(VENDOR_OCI);
    // The vendor sleeps for a second or more whenever it finds an operation unfinished.
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project.configure(&fleet(1, "v1.32.1", "general")).apply();

    project.way = Way::Wrapped;
    project.assert_settled();
    project
        .configure(&(fleet(2, "v1.33.1", "batch").replace("count = 2", "count = 3")))
        .apply()
        .says("1 added, 5 changed");

    project.way = Way::Vendor;
    project.assert_settled();
    project.destroy();
}
