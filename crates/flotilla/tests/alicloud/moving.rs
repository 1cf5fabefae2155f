//! Taking over the ACK objects and states that the vendor's provider left.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Json, Project, Record, json};

use crate::fixtures::{project, writes};

fn recorded(name: &str) -> Json {
    recording("alicloud", &format!("ack/{name}")).parse().unwrap()
}

fn configured(name: &str) -> Project {
    let project = project();
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project.configure(&recording("alicloud", &format!("ack/{name}.tf")));
    project
}

/// Gives the sandbox the objects that the vendor's provider last read.
fn restore_objects(project: &Project, name: &str) {
    let replies = recorded(&format!("{name}.replies.json"));
    for (path, reply) in replies.as_object().unwrap() {
        let (kind, id, hidden) = match path.split('/').collect::<Vec<_>>()[2..] {
            [cluster] => {
                ("cluster", cluster.to_owned(), cluster_parts(reply, &replies[format!("{path}/controlplanelog")]))
            }
            [cluster, "nodepools", pool] => {
                let count = reply["status"]["total_nodes"].as_u64().unwrap();
                let nodes: Json = (0..count).map(|at| json!({"instance_id": format!("i-{pool}{at}")})).collect();
                ("nodepool", format!("{cluster}:{pool}"), json!({"state": "active", "_nodes": nodes}))
            }
            [cluster, "components", addon, _] => ("addon", format!("{cluster}:{addon}"), json!({})),
            _ => continue,
        };
        let mut body = reply.clone();
        json_patch::merge(&mut body, &hidden);
        body["_id"] = id.as_str().into();
        project.sandbox().put(Record { platform: "alicloud".into(), kind: kind.into(), id, is_live: true, body });
    }
}

/// What the sandbox keeps beside a cluster's plain fields.
fn cluster_parts(cluster: &Json, log: &Json) -> Json {
    let [meta, urls] =
        ["meta_data", "master_url"].map(|field| cluster[field].as_str().unwrap().parse::<Json>().unwrap());
    json!({
        "_meta": meta,
        "_has_rrsa": meta["RRSAConfig"]["enabled"],
        "_is_public": urls["api_server_endpoint"] != "",
        "_tags": cluster["tags"],
        "_log": if log.is_null() { json!({"components": []}) } else { log.clone() },
        "_audit": {"audit_enabled": false},
    })
}

fn managed(state: &Json) -> impl Iterator<Item = (String, &Json)> {
    let resources = state["resources"].as_array().unwrap().iter().filter(|resource| resource["mode"] == "managed");
    resources.map(|resource| (Project::address_of(resource), &resource["instances"][0]["attributes"]))
}

/// Where the project's state spells "no value" otherwise than the vendor's does.
fn unlike_blanks(project: &Project, vendors_state: &Json) -> Vec<String> {
    let mut found = Vec::new();
    for (address, theirs) in managed(vendors_state) {
        compare(&project.attributes(&address), theirs, address.split_once('.').unwrap().1, &mut found);
    }
    found
}

fn compare(ours: &Json, theirs: &Json, path: &str, found: &mut Vec<String>) {
    let is_blank = |json: &Json| [Json::Null, json!(""), json!(0), json!(false), json!([]), json!({})].contains(json);
    match (ours, theirs) {
        _ if ours == theirs => {}
        // The vendor's state has null for an empty collection only until its first refresh.
        (Json::Array(_) | Json::Object(_), Json::Null) if is_blank(ours) => {}
        _ if is_blank(ours) && is_blank(theirs) => found.push(format!("{path}: {ours} for {theirs}")),
        (Json::Null, _) => found.push(format!("{path}: null for {theirs}")),
        (Json::Object(_), Json::Object(theirs)) => {
            for (name, theirs) in theirs {
                // The vendor's import makes up a block of nulls for it.
                if name != "timeouts" {
                    compare(&ours[name], theirs, &format!("{path}.{name}"), found);
                }
            }
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            for (ours, theirs) in ours.iter().zip(theirs) {
                compare(ours, theirs, path, found);
            }
        }
        _ => {}
    }
}

#[test]
fn moving_over_sends_only_what_the_plan_shows() {
    for name in ["created", "edited", "imported", "minimal", "wide", "1.245.0", "1.211.2"] {
        let step = if name == "imported" { "edited" } else { name };
        let project = configured(step);
        restore_objects(&project, step);
        let state = recorded(&format!("{name}.tfstate"));
        project.write("terraform.tfstate", &state.to_string());
        let output = project.apply();
        if step == "edited" {
            // The vendor's provider failed to remove a pool's last label.
            let output = output.says("0 added").says("0 destroyed").says("- labels {");
            let mut edits = vec![json!({"kubernetes_config": {"labels": []}})];
            if name == "imported" {
                // Its import leaves no sign that it was one, so the password is an edit, as it is for the vendor.
                output.says("+ password");
                edits.push(json!({"scaling_group": {"login_password": "Example-Only-1"}}));
            }
            let mut sent: Vec<_> = project.take_writes().into_iter().map(|write| write.body).collect();
            sent.sort_by_key(Json::to_string);
            assert_eq!(sent, edits);
        } else {
            output.says("0 added, 0 changed, 0 destroyed").never_says("does not clear");
            assert_eq!(writes(&project), json!([]), "{name}");
        }
        // Older releases have other types and other blanks, which only their lock file brings.
        if !name.starts_with("1.") {
            assert_eq!(unlike_blanks(&project, &state), [""; 0], "{name}");
        }
    }
}

#[test]
fn a_create_stores_the_zeros_that_the_vendor_does() {
    for name in ["created", "minimal", "wide"] {
        let project = configured(name);
        project.apply();
        assert_eq!(unlike_blanks(&project, &recorded(&format!("{name}.tfstate"))), [""; 0], "{name}");
    }
}

#[test]
fn an_import_stores_the_zeros_that_the_vendor_does() {
    let project = configured("edited");
    restore_objects(&project, "edited");
    let state = recorded("imported.tfstate");
    for (address, attributes) in managed(&state) {
        project.run(&format!("import {address} {}", attributes["id"].as_str().unwrap())).succeeded();
    }
    // For what is never reported, null is what keeps a first value from being sent.
    assert_eq!(unlike_blanks(&project, &state), ["main.worker_vswitch_ids: null for []"]);
}
