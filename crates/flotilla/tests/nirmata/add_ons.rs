//! `nirmata_cluster_addons`.

use flotilla_testkit::{Effect, Fault, Project, json};

use crate::scene::{ADD_ON, CLUSTER, answer, cluster, edit, objects, project, resource};

const KYVERNO: &str = r#"name = "policy"; catalog = "default-addon-catalog"; application = "kyverno""#;

fn add_on(arguments: &str) -> String {
    resource("cluster_addons", &format!(r#"{KYVERNO}; cluster = "edge"; {arguments}"#))
}

fn with_cluster() -> Project {
    let project = project();
    project.write("cluster.tf", &cluster(""));
    project.apply();
    project
}

#[test]
fn one_that_state_has_lost_is_not_installed_again_but_offered_for_import() {
    let project = with_cluster();
    project.configure(&add_on("")).apply();
    let id = project.id(ADD_ON);
    project.run(&format!("state rm {ADD_ON}")).succeeded();
    project.try_apply().failed().says("already exists").says("import {").says(&format!("id = \"{id}\""));
    assert_eq!(objects(&project, "ClusterAddOn").len(), 1);

    project.run(&format!("import {ADD_ON} {id}")).succeeded();
    let expected = json!({
        "id": id, "name": "policy", "cluster": "edge", "catalog": "default-addon-catalog", "application": "kyverno",
        "namespace": "kyverno", "environment": "kyverno-edge", "channel": null, "labels": null, "timeouts": null,
    });
    assert_eq!(project.attributes(ADD_ON), expected);
    project.assert_settled().never_says("Warning");
}

#[test]
fn names_ids_and_defaults_are_only_spellings_and_a_refresh_is_one_request() {
    let project = with_cluster();
    let by_id = format!("{KYVERNO}; cluster = {:?}", project.id(CLUSTER).to_uppercase());
    project.configure(&resource("cluster_addons", &by_id)).apply();
    let (id, made) = (project.id(ADD_ON), objects(&project, "ClusterAddOn").remove(0).body);
    assert_eq!((&made["environment"], &made["namespace"]), (&json!("kyverno-edge"), &json!("kyverno")));

    edit(&project, "ClusterAddOn", &id, json!({"namespace": "chosen-by-nirmata", "channel": "Rapid"}));
    project.sandbox().take_requests();
    project.configure(&add_on("")).try_plan(&format!("-detailed-exitcode -target={ADD_ON}")).succeeded();
    let requests = project.sandbox().take_requests();
    assert_eq!(requests.iter().filter(|request| request.path.contains("AddOn")).count(), 1);

    project.configure(&add_on(r#"environment = "kyverno-edge""#)).apply().says("0 added, 1 changed, 0 destroyed");
    assert!(project.take_writes().is_empty());
    project.configure(&add_on(r#"environment = "other""#)).plan().expect(ADD_ON, "replace");
}

#[test]
fn it_outlives_its_clusters_name_and_goes_with_its_cluster() {
    let project = with_cluster();
    project.configure(&add_on("")).apply();
    edit(&project, "KubernetesCluster", &project.id(CLUSTER), json!({"name": "renamed"}));
    project.plan().expect(ADD_ON, "no-op");
    project.sandbox().remove("nirmata", "KubernetesCluster", &project.id(CLUSTER)).unwrap();
    project.plan().expect(ADD_ON, "create");
    project.run("destroy -auto-approve").succeeded();
}

#[test]
fn a_failed_look_up_says_why_and_creates_nothing() {
    let project = with_cluster();
    project.configure(&add_on("").replace("\"kyverno\"", "\"Kyverno\""));
    project.try_apply().failed().says("has no application \"Kyverno\"").says("It holds: kyverno.");
    answer(&project, "GET", "/Application?", 403, json!({"message": "catalog is private"}));
    project.configure(&add_on("")).try_apply().failed().says("403: catalog is private").says("Nothing was created");
    assert_eq!(objects(&project, "ClusterAddOn"), []);
}

#[test]
fn a_wait_outlasts_bad_polls_and_its_end_is_explained() {
    let project = with_cluster();
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "ClusterAddOn"));
    project.configure(&add_on("")).try_apply().failed().says("runningState is failed, deployState is failed");
    assert!(project.is_tainted(ADD_ON));

    project.configure("").apply();
    project.sandbox().inject(Fault { times: 2, ..Fault::new(Effect::Status(503)).on("GET", "api/ClusterAddOn/") });
    project.configure(&add_on("")).apply();
    assert_eq!(project.sandbox().clear_faults()[1].fired, 2);
    project.configure("").apply();
    project.sandbox().configure(|settings| settings.operation_ms = 600_000);
    project.configure(&add_on(r#"timeouts { create = "5s" }"#));
    project.try_apply().failed().says("within 5s").says("runningState is pending").says("timeouts.create");
    assert!(project.is_tainted(ADD_ON));
}

#[test]
fn only_labels_are_updated_and_a_refusal_keeps_the_old_ones() {
    let project = with_cluster();
    project.configure(&add_on(r#"labels = { a = "1" }; channel = "Rapid""#)).apply();
    project.configure(&add_on(r#"labels = { a = "1" }"#)).plan().expect(ADD_ON, "replace");
    answer(&project, "PUT", "ClusterAddOn", 406, json!({"message": "bad label"}));
    project.configure(&add_on(r#"labels = { a = "2" }; channel = "Rapid""#)).try_apply().failed().says("bad label");
    assert_eq!(project.attributes(ADD_ON)["labels"], json!({"a": "1"}));
}

#[test]
fn a_delete_waits_and_takes_an_earlier_one_as_success() {
    let project = with_cluster();
    project.configure(&add_on(r#"timeouts { delete = "5s" }"#)).apply();
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("DELETE", "ClusterAddOn"));
    project.configure("").try_apply().failed().says("deployState is inProgress").says("stays in state");
    project.sandbox().remove("nirmata", "ClusterAddOn", &project.id(ADD_ON)).unwrap();
    project.run("apply -auto-approve -refresh=false").succeeded().says("1 destroyed");
}
