//! Add-ons, where the vendor's provider goes wrong.

use flotilla_testkit::{Effect, Fault, json};

use crate::fixtures::{ADDON, addon, apply, cluster, edit, project};

#[test]
fn configuration_is_compared_as_json_and_a_destroy_uninstalls() {
    let project = project();
    project.sandbox().configure(|settings| settings.variants = ["alicloud-addon-defaults".into()].into());
    let with = |config: &str| addon("logtail", &format!("config = {config:?}\ncleanup_cloud_resources = true"));
    apply(&project, &with(r#"{ "b": {"x": 1, "y": 2}, "a": 1 }"#));
    let state = project.attributes(ADDON);
    assert_eq!(json!([state["next_version"], state["can_upgrade"], state["required"]]), json!(["v1.1.0", true, false]));
    project.configure(&with(r#"{"a":1,"b":{"y":2,"x":1}}"#)).assert_settled();
    let fewer = r#"{"a":1,"b":{"x":1}}"#;
    assert_eq!(apply(&project, &with(fewer)), json!([["ModifyClusterAddon", {"config": fewer}]]));
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/config"));
    project.configure(&with("{}")).try_apply().failed().says("was not rolled out");
    project.configure(&with("nonsense")).try_plan("").failed().says("config must be a JSON object");

    edit(&project, "addon", ADDON, json!({"version": "v0.9.0"}));
    apply(&project, &with(fewer));
    assert_eq!(project.attributes(ADDON)["next_version"], "v1.1.0");
    let uninstall = json!(["UnInstallClusterAddons", [{"name": "logtail", "cleanup_cloud_resources": true}]]);
    assert_eq!(apply(&project, &cluster("")), json!([uninstall]));
}

#[test]
fn an_addon_that_the_cluster_needs_is_adopted_and_later_only_forgotten() {
    let project = project();
    project.configure(&addon("coredns", r#"version = "v1.1.0""#)).apply().never_says("Warning");
    assert_eq!(
        json!([project.attributes(ADDON)["version"], project.attributes(ADDON)["required"]]),
        json!(["v1.1.0", true])
    );
    project.sandbox().take_requests();
    project.configure(&cluster("")).apply().says("stays installed").says("The cluster needs it");
    assert!(project.sandbox().requests().iter().all(|request| request.method == "GET" || request.path == "/"));
}
