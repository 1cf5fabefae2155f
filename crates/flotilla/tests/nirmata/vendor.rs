//! The vendor's recorded schema, requests and states.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Json, Project, Way, json, schema_differences};

use crate::replay::Replay;
use crate::scene::{self, answer, files, objects};

/// Until a refresh has marked the manifest as sensitive, the CLI shows that as an update.
#[track_caller]
fn assert_only_marks_the_manifest(project: &Project) {
    project.try_plan("-refresh=false -out=plan").succeeded();
    let plan: Json = serde_json::from_str(&project.run("show -json plan").succeeded().stdout).unwrap();
    for change in plan["resource_changes"].as_array().unwrap() {
        assert_eq!(change["change"]["before"], change["change"]["after"]);
    }
}

#[test]
fn the_schemas_hold_all_of_the_vendors() {
    let recorded: Json = serde_json::from_str(&recording("nirmata", "schema.json")).unwrap();
    let theirs = recorded["provider_schemas"].as_object().unwrap().values().next().unwrap();
    let ours = scene::project().schema();
    // The vendor's flag depends on whether the variable is set.
    assert_eq!(schema_differences(&ours["provider"], &theirs["provider"]), ["token: required", "token: optional"]);
    let types = theirs["resource_schemas"].as_object().unwrap().iter();
    let served: Vec<_> = types.filter(|(name, _)| *name != "nirmata_promote_version").collect();
    assert_eq!(served.len(), 8);
    for (name, schema) in served {
        let expected: &[&str] =
            if name == "nirmata_cluster_registered" { &["controller_yamls: sensitive"] } else { &[] };
        assert_eq!(schema_differences(&ours["resource_schemas"][name], schema), expected, "{name}");
    }
}

#[test]
fn the_whole_job_applies_once_and_leaves_no_add_on() {
    for cli in [Cli::Tofu, Cli::Terraform] {
        let project = Project::new(cli, Way::Wrapped);
        project.configure(&recording("nirmata", "job/01.tf")).apply().never_says("Warning");
        let sent = project.take_writes().pop().unwrap().body;
        let recorded = recording("nirmata", "job/requests.jsonl");
        let mut exchanges = recorded.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
        let post = exchanges.find(|exchange| exchange["target"] == "/cluster/api/ClusterAddOn").unwrap();
        let mut expected: Json = serde_json::from_str(post["body"].as_str().unwrap()).unwrap();
        expected["parent"] = sent["parent"].clone();
        assert_eq!(sent, expected);

        project.assert_settled().never_says("Warning");
        project.apply();
        assert_eq!(objects(&project, "ClusterAddOn").len(), 1);
        let folder = project.attributes("nirmata_cluster_registered.c")["controller_yamls_folder"].clone();
        assert_eq!(files(&project, folder.as_str().unwrap()).len(), 5);
        project.destroy();
        assert!(!project.path(folder.as_str().unwrap()).exists());
    }
}

#[test]
fn the_jobs_states_open_with_an_empty_plan_and_stray_copies_are_named() {
    for cli in [Cli::Tofu, Cli::Terraform] {
        let mut replay = Replay::new("job", cli);
        let project = replay.step(1).open("01", "01");
        assert_only_marks_the_manifest(project);
        project.assert_settled().never_says("Warning");
        let stray = project.id("nirmata_cluster_addons.a");
        replay.step(3).open("01", "03").assert_settled().says("further add-ons").says(&stray);
    }
}

#[test]
fn the_state_of_an_older_release_opens_with_an_empty_plan() {
    let mut replay = Replay::new("older-release", Cli::Tofu).furnished();
    let project = replay.step(1).open("01", "01");
    assert_only_marks_the_manifest(project);
    project.assert_settled().never_says("Warning");
}

#[test]
fn registered_clusters_open_with_an_empty_plan_and_unsent_edits_are_pointed_out() {
    let mut replay = Replay::new("cluster-registered", Cli::Tofu).furnished();
    replay.step(1).open("01", "01").assert_settled().never_says("Warning");
    replay.step(3).open("03", "03").assert_settled().says("endpoint was changed outside").says("k8s.example.com");
    let renamed = replay.open("04", "04");
    renamed.apply().says("name was changed outside").says("0 added, 0 changed, 0 destroyed");
    assert_eq!(renamed.attributes("nirmata_cluster_registered.c")["name"], "edge-1");
    renamed.assert_settled().says("name was changed outside");

    replay.step(11);
    let cluster = replay.open("11", "11").id("nirmata_cluster_registered.c");
    // States 15 and 16 stem from an import of a cluster like that one.
    replay.ids.insert("00000000-0000-4000-8000-000000000026".into(), cluster);
    for state in ["11", "13", "15", "16"] {
        replay.open("11", state).assert_settled().never_says("Warning");
    }
    answer(&replay.project, "GET", "controllerYAML", 403, json!({}));
    replay.open("11", "16").assert_settled().says("manifest could not be read");
    replay.project.sandbox().clear_faults();
    replay.open("11", "13").run("destroy -auto-approve").succeeded();
    assert_eq!(replay.project.take_writes().pop().unwrap().query, [("action".into(), "remove".into())]);
    replay.step(17).open("17", "17").assert_settled().never_says("Warning");
}

#[test]
fn an_edit_that_the_vendor_never_sent_replaces_nothing_but_a_new_one_does() {
    let mut replay = Replay::new("git-helm", Cli::Tofu).furnished();
    let project = replay.step(1).open("01", "01");
    project.assert_settled().never_says("Warning");
    let rewrite = |file: &str, from: &str, to: &str| {
        project.write(file, &std::fs::read_to_string(project.path(file)).unwrap().replace(from, to));
    };
    rewrite("terraform.tfstate", r#""7.0""#, r#""7.2""#);
    rewrite("main.tf", r#""7.0""#, r#""7.2""#);
    project.assert_settled().says("app_version was changed outside");
    rewrite("main.tf", r#""7.2""#, r#""7.4""#);
    project.plan().expect("nirmata_helm_application.h", "replace");
}

#[test]
fn an_unsent_edit_that_release_0_1_0_has_read_over_replaces_nothing() {
    let mut replay = Replay::new("git-helm", Cli::Tofu).furnished();
    let project = replay.step(1).open("03", "01");
    let mut state = project.state();
    // The base64 of {"flotilla":{"notes":{"first_seen":{"chart_version":"1.1.0"}}}}.
    let helm = &mut state["resources"][1]["instances"][0];
    helm["private"] = "eyJmbG90aWxsYSI6eyJub3RlcyI6eyJmaXJzdF9zZWVuIjp7ImNoYXJ0X3ZlcnNpb24iOiIxLjEuMCJ9fX19".into();
    helm["attributes"]["location"] = "https://charts.example.com/redis-1.1.0.tgz".into();
    project.write("terraform.tfstate", &state.to_string());
    project.plan().expect("nirmata_helm_application.h", "no-op").output.says("chart_version is not in effect");
}

#[test]
fn a_managed_cluster_opens_with_an_empty_plan() {
    Replay::new("cluster-managed", Cli::Tofu).step(1).open("01", "01").assert_settled().never_says("Warning");
}

#[test]
fn a_type_gets_the_iam_settings_that_the_vendors_create_left_out() {
    let mut replay = Replay::new("cluster-type", Cli::Tofu);
    let project = replay.step(1).open("01", "01");
    let changed = project.plan().changed_paths("nirmata_cluster_type_registered.t");
    assert!(changed.contains("enable_iam_authentication") && changed.contains("cluster_roles.verbs"), "{changed:?}");
    assert!(!changed.iter().any(|path| path.starts_with("addons") || path.starts_with("vault_auth")), "{changed:?}");
    project.apply();
    project.assert_settled();

    let fresh = Project::new(Cli::Tofu, Way::Wrapped);
    fresh.configure(&recording("nirmata", "cluster-type/01.tf")).apply();
    let spec = &fresh.take_writes()[0].body["spec"];
    assert_eq!(spec["iam"]["enableIAMAuthentication"], true);
    assert_eq!(spec["iam"]["clusterRoles"][0]["rules"][0]["verbs"], json!(["get"]));
    assert_eq!(spec["addons"]["other"][0]["name"], "kyverno");
    fresh.assert_settled();
}
