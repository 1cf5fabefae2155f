//! Add-ons, virtual node pools and the procedures on a cluster, where they go beyond the suite.

use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Effect, Fault, Project, Way, json};

use crate::defects::bodies;

const ADDON: &str = "oci_containerengine_addon.dns";
pub const MANAGER: &str = "oci_containerengine_cluster_public_api_endpoint_decommission_manager.main";

pub fn on_cluster(address: &str, arguments: &str) -> String {
    let (kind, name) = address.split_once('.').unwrap();
    let cluster = oke::cluster(r#"type = "ENHANCED_CLUSTER""#);
    format!("{cluster}resource {kind:?} {name:?} {{\ncluster_id = {CLUSTER}.id\n{arguments}\n}}\n")
}

fn addon(arguments: &str) -> String {
    on_cluster(ADDON, &format!("addon_name = \"CoreDNS\"\nremove_addon_resources_on_delete = false\n{arguments}"))
}

pub fn posted_actions(project: &Project) -> Vec<String> {
    let requests = project.sandbox().take_requests().into_iter();
    requests.filter_map(|request| Some(request.path.split_once("/actions/")?.1.to_owned())).collect()
}

#[test]
fn an_installed_add_on_is_taken_over_only_on_request_and_is_never_tainted() {
    let project = oke::project();
    project.configure(&addon("")).apply();
    let id = project.id(ADDON);
    project.run(&format!("state rm {ADDON}")).succeeded();
    project.try_apply().failed().says("already exists").says(&id);

    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/addons"));
    project.configure(&addon("override_existing = true")).try_apply().failed().says("is still there");
    assert_eq!(project.instances(ADDON).len(), 0);
    project.apply();
    assert_eq!(project.id(ADDON), id);
    assert!(project.sandbox().requests().iter().all(|request| request.method != "DELETE"));
}

#[test]
fn an_add_on_keeps_its_pin_while_its_settings_are_cleared_and_its_flag_steers_the_delete() {
    let project = oke::project();
    let pinned = |settings: &str| addon(&format!("version = \"v1.11.0\"\nconfigurations {{{settings}}}"));
    project.configure(&pinned(r#"key = "a""#)).apply();
    project.take_writes();
    project.configure(&pinned("")).apply();
    assert_eq!(bodies(&project), [json!({"version": "v1.11.0", "configurations": []})]);
    project.assert_settled().never_says("Warning");
    project.destroy();
    assert_eq!(project.take_writes()[0].query, [("isRemoveExistingAddOn".into(), "false".into())]);

    project.run(&format!("import {ADDON} CoreDNS")).failed().says("clusters/<cluster OCID>/addons/<name>");
}

#[test]
fn a_finalized_decommission_is_neither_repeated_nor_rolled_back() {
    let manager = |is_on: bool| on_cluster(MANAGER, &format!("is_public_api_endpoint_decommissioned = {is_on}"));
    let project = oke::project();
    project.configure(&manager(false)).apply();
    assert_eq!(posted_actions(&project), [""; 0]);
    project.configure(&manager(true)).apply();
    assert_eq!(posted_actions(&project), ["startPublicApiEndpointDecommission"]);

    let overdue =
        json!({"publicApiEndpointDecommissionStatus": {"timeDecommissionRollbackDeadline": "2020-01-01T00:00:00Z"}});
    project.sandbox().edit("oci", "clusterstatus", &project.id(CLUSTER), &overdue).unwrap();
    project.assert_settled();
    project.configure(&manager(false)).try_plan("").failed().says("The public endpoint cannot come back");
}

#[test]
fn a_virtual_pool_sends_what_changed_and_warns_before_it_cycles() {
    let project = Project::new(Cli::Tofu, Way::Wrapped);
    let cycling = "virtual_node_pool_cycling_details { is_virtual_node_cycling_enabled = true }\ntaints {";
    let before = recording("oci", "companions/create.tf").replace("taints {", cycling);
    project.configure(&before).apply();
    project.take_writes();
    let resized = before.replace("size           = 1", "size = 3");
    project.configure(&resized).apply().never_says("Warning");
    project.configure(&resized.replace("NoSchedule", "NoExecute")).apply().says("virtual nodes will be cycled");
    let retainted = json!({
        "taints": [{"key": "virtual", "value": "true", "effect": "NoExecute"}],
        "virtualNodePoolCyclingDetails": {"isVirtualNodeCyclingEnabled": true},
    });
    assert_eq!(bodies(&project), [json!({"size": 3}), retainted]);
}

#[test]
fn discover_finds_each_companion_and_its_import_changes_nothing() {
    let project = Project::new(Cli::Tofu, Way::Wrapped);
    project.configure(&recording("oci", "companions/create.tf")).apply();
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.configure("").require("oracle/oci");
    project.flotilla("discover oci --compartment-id ocid1.compartment.oc1..example").succeeded();
    project
        .try_plan("-var=certmanager_remove_addon_resources_on_delete=false")
        .succeeded()
        .says("5 to import, 0 to add, 0 to change, 0 to destroy");
}
