//! Moving over: an apply on each state that the vendor's provider wrote, and the same configurations made afresh.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Json, Project, Way, json};

use crate::replay::Replay;
use crate::scene::send;

const NOTHING: &str = "0 added, 0 changed, 0 destroyed";
const ONE_UPDATE: &str = "0 added, 1 changed, 0 destroyed";
const ONE_REPLACEMENT: &str = "1 added, 0 changed, 1 destroyed";

/// Applies a configuration to a state. `writes` are the method and the class of each write that may follow.
#[track_caller]
fn apply(replay: &Replay, configuration: &str, state: &str, summary: &str, writes: &[&str]) {
    let project = replay.open(configuration, state);
    project.take_writes();
    project.apply().says(summary);
    let mut sent = Vec::new();
    for request in project.take_writes() {
        sent.push(format!("{} {}", request.method, request.path.split('/').nth(3).unwrap()));
    }
    assert_eq!(sent, writes, "state {state}");
}

/// A sandbox that also has the cluster which the recordings of add-ons take for granted.
fn with_cluster(scenario: &'static str) -> Replay {
    let replay = Replay::new(scenario, Cli::Tofu).furnished();
    let cluster = json!({"name": "edge-1", "mode": "discovered", "typeSelector": "edge"});
    send(&replay.project, "POST", "/cluster/api/KubernetesCluster", &cluster.to_string());
    replay
}

#[test]
fn whole_jobs_send_nothing() {
    for (scenario, cli) in [("job", Cli::Tofu), ("job-terraform", Cli::Terraform)] {
        let mut replay = Replay::new(scenario, cli);
        apply(replay.step(1), "01", "01", NOTHING, &[]);
        apply(replay.step(3), "01", "03", NOTHING, &[]);
    }
    apply(Replay::new("older-release", Cli::Tofu).furnished().step(1), "01", "01", NOTHING, &[]);
}

#[test]
fn add_ons_send_only_the_labels_that_the_vendor_failed_to() {
    let mut replay = with_cluster("addon-lifecycle");
    apply(replay.step(1), "01", "01", NOTHING, &[]);
    apply(replay.step(3), "03", "03", NOTHING, &[]);
    apply(replay.step(4), "04", "04", NOTHING, &[]);
    apply(&replay, "05", "05", ONE_UPDATE, &["PUT ClusterAddOn"]);
    apply(replay.step(6), "06", "06", NOTHING, &[]);
    apply(&replay, "07", "07", NOTHING, &[]);

    let mut replay = with_cluster("addon-errors");
    let catalogs = send(&replay.project, "GET", "/catalog/api/Catalogs", "");
    let platform = catalogs.as_array().unwrap().last().unwrap()["id"].as_str().unwrap();
    replay.ids.insert("00000000-0000-4000-8000-000000000003".into(), platform.into());
    apply(replay.step(8), "08", "08", NOTHING, &[]);
}

#[test]
fn registered_clusters_send_nothing_unless_the_vendor_tainted_them() {
    let mut replay = Replay::new("cluster-registered", Cli::Tofu).furnished();
    apply(replay.step(1), "01", "01", NOTHING, &[]);
    apply(replay.step(3), "03", "03", NOTHING, &[]);
    apply(&replay, "04", "04", NOTHING, &[]);
    let rebuilding = ["DELETE KubernetesCluster", "POST KubernetesCluster"];
    apply(replay.step(8), "08", "08", ONE_REPLACEMENT, &rebuilding);
    apply(replay.step(9), "09", "09", ONE_REPLACEMENT, &rebuilding);
    let cluster = replay.step(11).open("11", "11").id("nirmata_cluster_registered.c");
    // States 15 and 16 stem from an import of a cluster like that one.
    replay.ids.insert("00000000-0000-4000-8000-000000000026".into(), cluster);
    for state in ["11", "13", "15", "16"] {
        apply(&replay, "11", state, NOTHING, &[]);
    }
    apply(replay.step(17), "17", "17", NOTHING, &[]);
    apply(Replay::new("cluster-dropped-connection", Cli::Tofu).furnished().step(1), "01", "01", NOTHING, &[]);
}

#[test]
fn managed_clusters_send_only_the_count_that_the_vendor_left_unsent() {
    let mut replay = Replay::new("cluster-managed", Cli::Tofu);
    apply(replay.step(1), "01", "01", NOTHING, &[]);
    apply(&replay, "03", "03", ONE_UPDATE, &["PUT NodePool"]);
    apply(replay.step(6), "06", "06", NOTHING, &[]);
}

/// Only the creates are replayed, so each later state holds edits that Nirmata has not had.
#[test]
fn catalogs_applications_and_types_send_only_the_edits_that_can_be_made_in_place() {
    let mut replay = Replay::new("catalog", Cli::Tofu);
    apply(replay.step(1), "01", "01", NOTHING, &[]);
    apply(&replay, "03", "03", ONE_UPDATE, &["PUT Catalogs"]);
    // This import holds the catalog alone.
    replay.open("03", "05").run("apply -auto-approve -target=nirmata_catalog.k").succeeded().says(NOTHING);
    assert!(replay.project.take_writes().is_empty());

    let mut replay = Replay::new("git-helm", Cli::Tofu).furnished();
    apply(replay.step(1), "01", "01", NOTHING, &[]);
    apply(&replay, "03", "03", ONE_UPDATE, &["PUT GitUpstream", "POST txn"]);
    apply(&replay, "04", "04", ONE_UPDATE, &["POST txn"]);
    apply(replay.step(6), "06", "06", NOTHING, &[]);

    let mut replay = Replay::new("cluster-type", Cli::Tofu);
    replay.step(1);
    for state in ["01", "03", "04", "05", "06"] {
        apply(&replay, state, state, ONE_UPDATE, &["POST txn"]);
    }
}

#[test]
fn state_spells_what_is_not_set_as_the_vendors_does() {
    // The sandbox and the recordings' mock each invented these.
    const INVENTED: [&str; 4] = ["id", "state", "controller_yamls", "controller_yamls_folder"];
    let comparable = |attributes: &Json| {
        let mut attributes = attributes.as_object().unwrap().clone();
        attributes.retain(|name, value| !value.is_null() && !INVENTED.contains(&name.as_str()));
        attributes
    };
    let mut projects = vec![("job", "01", Project::new(Cli::Tofu, Way::Wrapped))];
    projects.push(("cluster-type", "01", Project::new(Cli::Tofu, Way::Wrapped)));
    projects.push(("cluster-managed", "01", Project::new(Cli::Tofu, Way::Wrapped)));
    projects.push(("git-helm", "01", Replay::new("git-helm", Cli::Tofu).furnished().project));
    for (scenario, step, project) in projects {
        let theirs: Json =
            serde_json::from_str(&recording("nirmata", &format!("{scenario}/{step}.tfstate.json"))).unwrap();
        project.configure(&recording("nirmata", &format!("{scenario}/{step}.tf")));
        for command in ["apply -auto-approve", "apply -auto-approve -refresh-only"] {
            project.run(command).succeeded();
            for resource in theirs["resources"].as_array().unwrap() {
                let ours = project.attributes(&Project::address_of(resource));
                assert_eq!(comparable(&ours), comparable(&resource["instances"][0]["attributes"]), "{command}");
            }
        }
    }
}
