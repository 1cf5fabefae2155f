//! Plans of the current generation that settle and tell the truth.

use flotilla_testkit::{Cli, json};

use crate::ocean::{self, CLUSTER, GROUP, applied, block, cluster, edit, group, switch_on, take_bodies};
use crate::vendor::vendors_project;

#[test]
fn a_change_to_a_create_only_argument_is_refused_by_the_plan() {
    let project = applied(&cluster(""));
    let edited = cluster("os_type = \"Windows\"").replace("shop-", "other-").replace("eastus", "westus");
    let names = [
        "os_type",
        "controller_cluster_id",
        "aks_cluster_name",
        "aks_region",
        "aks_resource_group_name",
        "aks_infrastructure_resource_group_name",
    ];
    let output = project.configure(&edited).try_plan("").failed();
    names.iter().fold(output, |output, name| output.says(&format!("{name} cannot be changed")));
    project.configure(&cluster("os_type = \"Linux\"").replace("eastus", "EastUS")).assert_settled();
}

#[test]
fn what_is_deleted_elsewhere_shows_as_drift() {
    let project = vendors_project("np-full", Cli::Tofu);
    let nodes = json!({"taints": null, "vmSizes": null, "scheduling": null, "strategy": {"drainingTimeout": null}});
    edit(&project, "group", &nodes);
    edit(&project, "cluster", &json!({"autoScaler": null, "health": null, "logging": null, "scheduling": null}));
    let plan = project.plan();
    let roots = |address| {
        let mut roots: Vec<_> =
            plan.changed_paths(address).iter().map(|path| path.split('.').next().unwrap().to_owned()).collect();
        roots.dedup();
        roots
    };
    assert_eq!(roots(CLUSTER), ["autoscaler", "health", "logging", "scheduling"]);
    assert_eq!(roots(GROUP), ["draining_timeout", "filters", "scheduling", "taints"]);
}

#[test]
fn a_filled_in_default_is_no_drift_but_a_group_can_still_set_it_against_the_template() {
    let project = ocean::project();
    switch_on(&project, "spotinst-defaults");
    let template = cluster("min_count = 2\nenable_node_public_ip = true\npod_subnet_ids = [\"\"]\nos_disk_size_gb = 0");
    project.configure(&(template.clone() + &group(""))).apply().never_says("Warning");
    project.assert_settled();
    project.sandbox().take_requests();
    project.configure(&(template + &group("min_count = 0\nenable_node_public_ip = false"))).apply();
    let sent = json!({"nodeCountLimits": {"minCount": 0}, "nodePoolProperties": {"enableNodePublicIP": false}});
    assert_eq!(take_bodies(&project, "PUT"), [json!({"virtualNodeGroup": sent})]);
    project.assert_settled();
}

#[test]
fn false_is_sent_as_false_and_a_removal_as_null() {
    let project =
        applied(&cluster("enable_node_public_ip = true\nfallback_to_ondemand = false\nkubernetes_version = \"1.33\""));
    project.configure(&cluster("enable_node_public_ip = false")).apply();
    let template = json!({
        "nodePoolProperties": {"enableNodePublicIP": false, "kubernetesVersion": null},
        "strategy": {"fallbackToOd": null},
    });
    assert_eq!(take_bodies(&project, "PUT"), [json!({"cluster": {"virtualNodeGroupTemplate": template}})]);
}

#[test]
fn an_empty_list_or_map_is_left_out_of_a_create_and_is_null_in_an_update() {
    let with_group = |arguments: &str| cluster("") + &group(arguments);
    let empty = "availability_zones = []\npod_subnet_ids = [\"\"]\ntags = {}\nlabels = {}";
    let project = applied(&cluster(""));
    project.configure(&with_group(empty)).apply();
    let created = json!({
        "name": "web", "oceanId": project.id(CLUSTER),
        "nodePoolProperties": {}, "strategy": {"shouldUtilizeCommitments": false},
    });
    assert_eq!(take_bodies(&project, "POST"), [json!({"virtualNodeGroup": created})]);

    project
        .configure(&with_group("availability_zones = [\"1\"]\ntags = { a = \"1\" }\nlabels = { b = \"2\" }"))
        .apply();
    project.sandbox().take_requests();
    project.configure(&with_group(empty)).apply().never_says("Warning");
    let cleared = json!({"availabilityZones": null, "tags": null, "labels": null});
    assert_eq!(take_bodies(&project, "PUT"), [json!({"virtualNodeGroup": cleared})]);
    project.assert_settled();
}

#[test]
fn an_autoscaler_that_the_vendor_switched_off_is_the_only_change_to_its_partial_blocks() {
    let plan = vendors_project("np-edges", Cli::Tofu).plan().expect(GROUP, "no-op");
    assert_eq!(Vec::from_iter(plan.changed_paths(CLUSTER)), ["autoscaler.autoscale_is_enabled"]);
    plan.output.says("The autoscaler of the cluster \"demo\" will be switched on");
}

#[test]
fn ranges_are_checked_and_unknown_choices_only_warn() {
    let project = ocean::project();
    let wrong = [
        "spot_percentage = 101\ndraining_timeout = 5\nlabels = { \"kubernetes.io/os\" = \"x\" }\n",
        &block("health", "grace_period = 1"),
    ];
    let output = project.configure(&cluster(&wrong.concat())).run("validate").failed();
    let output = output.says("spot_percentage must be from 0 to 100").says("draining_timeout must be from 300 to 3600");
    output.says("grace_period must be at least 60").says("labels must hold no key");
    let output = project.configure(&cluster("os_sku = \"Ubuntu2404\"\nmax_count = -1")).run("validate").succeeded();
    output.says("os_sku should be one of");
}
