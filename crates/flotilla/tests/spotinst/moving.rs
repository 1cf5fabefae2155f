//! Moving over from each state that the vendor's provider was recorded to write, and importing.

use std::collections::BTreeSet;

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Json, Project, Record, json};

use crate::ocean::{self, CLUSTER, GROUP, applied, block, cluster, group};

/// The steps in which the vendor's provider accepted an edit that Spot cannot carry out, and sent nothing for it.
const NEVER_TAKEN: [&str; 4] = ["np-edges-3", "v1-edges-3", "v1-edges-4", "v1-edges-5"];

pub fn recorded_steps() -> Vec<Json> {
    recording("spotinst", "states.jsonl").lines().map(|line| line.parse().unwrap()).collect()
}

fn label(step: &Json) -> String {
    format!("{}-{}", step["name"].as_str().unwrap(), step["step"])
}

/// One project with a module for each of these steps. Whatever can roll is told to do so after any change.
fn project_of(steps: &[Json]) -> Project {
    let project = ocean::project();
    let mut root = String::new();
    let mut resources = Vec::new();
    for step in steps {
        let label = label(step);
        let step: Json = step.to_string().replace("-0000000", &format!("-{label}-")).parse().unwrap();
        root += &format!("module {label:?} {{ source = \"./{label}\" }}\n");
        let mut hcl = step["configuration"].as_str().unwrap().to_owned();
        if label.starts_with("np") && !hcl.contains("update_policy") {
            let policy = block("update_policy", "should_roll = true");
            for opening in ["\"c\" {\n", "\"g\" {\n"] {
                hcl = hcl.replace(opening, &format!("{opening}{policy}"));
            }
        }
        project.write(format!("{label}/main.tf"), &hcl);
        for mut resource in step["resources"].as_array().unwrap().clone() {
            resource["module"] = format!("module.{label}").into();
            resource["instances"][0]["dependencies"] = json!([]);
            resources.push(resource);
        }
        for mut body in step["objects"].as_array().unwrap().clone() {
            // The mock behind the recordings stored the vendor's `""`, which the sandbox allows in no enumeration.
            if let Some(Json::Object(properties)) = body.get_mut("nodePoolProperties") {
                properties.retain(|_, value| value != "");
            }
            let kind = ocean::kind_of(&label, &body);
            let id = body["id"].as_str().unwrap().to_owned();
            project.sandbox().put(Record { platform: "spotinst".into(), kind, id, is_live: true, body });
        }
    }
    project.configure(&root);
    project.write("terraform.tfstate", &json!({"version": 4, "serial": 1, "resources": resources}).to_string());
    project.run("get").succeeded();
    project
}

#[test]
fn moving_over_sends_only_the_edits_that_the_plan_shows() {
    let mut steps = recorded_steps();
    steps.retain(|step| !NEVER_TAKEN.contains(&label(step).as_str()));
    let project = project_of(&steps);
    let plan = project.plan();

    let mut edits = Vec::new();
    let mut edited = BTreeSet::new();
    for change in plan.json["resource_changes"].as_array().unwrap() {
        let address = change["address"].as_str().unwrap();
        assert!(["no-op", "update"].contains(&plan.action(address)), "{address}: {}", plan.output.stdout);
        let mut paths = plan.changed_paths(address);
        // These reach only the state: the last is a default that the oldest release did not have.
        let unsent = ["update_policy", "acd_identifier", "should_utilize_commitments"];
        paths.retain(|path| !unsent.iter().any(|name| path.starts_with(name)));
        let names: BTreeSet<_> = paths.iter().map(|path| path.split('.').next().unwrap()).collect();
        if !names.is_empty() {
            let id = change["change"]["before"]["id"].as_str().unwrap();
            edits.push(format!("{id}: {}", Vec::from_iter(names).join(" ")));
            edited.insert(id.to_owned());
        }
    }
    // Each is a removal or a rename that the vendor's provider did not carry out, drift that it did not see, or a switch
    // that it turned off unasked.
    let expected = [
        "o-np-edges-1-1: autoscaler",
        "o-np-edges-2-1: scheduling",
        "o-np-edges-4-1: scheduling",
        "vng-np-edges-4-1: taints",
        "o-np-edges-5-1: scheduling",
        "vng-np-edges-5-1: taints",
        "o-np-errors-5-1: name",
        "o-np-full-3-1: fallback_to_ondemand kubernetes_version os_disk_type",
        "vng-np-full-3-1: fallback_to_ondemand",
        "vng-v1-full-3-1: zones",
    ];
    assert_eq!(edits, expected);

    project.run("apply plan").succeeded();
    let writes = project.take_writes();
    assert!(writes.iter().all(|write| write.method == "PUT"), "{writes:#?}");
    let written: BTreeSet<_> = writes.iter().map(|put| put.path.rsplit('/').next().unwrap().to_owned()).collect();
    assert_eq!(written, edited);
    project.assert_settled();
}

#[test]
fn an_edit_that_is_made_while_moving_over_still_rolls() {
    let mut steps = recorded_steps();
    steps.retain(|step| label(step) == "np-roll-4");
    steps[0]["configuration"] = recording("spotinst", "np-roll/5.tf").into();
    project_of(&steps).try_plan("").succeeded().says("rolls nodes");
}

#[test]
fn an_edit_that_the_vendor_never_sent_is_refused_and_blocks_no_destroy() {
    let mut steps = recorded_steps();
    steps.retain(|step| NEVER_TAKEN.contains(&label(step).as_str()));
    let project = project_of(&steps);
    project.try_plan("").failed().says("aks_region cannot be changed").says("aks_name cannot be changed");
    project.destroy();
}

#[test]
fn an_import_sends_only_what_differs_and_never_rolls() {
    let with = |of_both: &str, of_group: &str| cluster(of_both) + &group(&format!("{of_both}\n{of_group}"));
    let project = applied(&with("", "kubernetes_version = \"1.32\""));
    let import = |address: &str| format!("import {{\nto = {address}\nid = {:?}\n}}\n", project.id(address));
    project.write("imports.tf", &(import(CLUSTER) + &import(GROUP)));
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();

    let policy = block("update_policy", "should_roll = true");
    let output = project.configure(&with(&policy, "kubernetes_version = \"1.33\"")).apply().says("2 imported");
    output.says("Updating the group \"web\" starts no roll").never_says("rolls nodes");
    let sent: Vec<_> = project.take_writes().into_iter().map(|write| write.body).collect();
    assert_eq!(sent, [json!({"virtualNodeGroup": {"nodePoolProperties": {"kubernetesVersion": "1.33"}}})]);

    project.configure(&with(&policy, "kubernetes_version = \"1.34\"")).try_plan("").says("rolls nodes");
}
