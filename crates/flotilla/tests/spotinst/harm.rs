//! Only an edit rolls, replaces or deletes, and a plan warns of what costs nodes or pods.

use flotilla_testkit::{Cli, Damage, Effect, Fault, json};

use crate::ocean::{CLUSTER, GROUP, answer, applied, block, cluster, edit, group, reply, stored, take_bodies};
use crate::vendor::vendors_project;

fn rolling(arguments: &str) -> String {
    format!("{arguments}\n{}", block("update_policy", "should_roll = true"))
}

fn taint(effect: &str) -> String {
    block("taints", &format!("key = \"gpu\"\nvalue = \"1\"\neffect = {effect:?}"))
}

#[test]
fn neither_a_gutted_reply_nor_drift_rolls_nodes() {
    let nodes = rolling(&format!("kubernetes_version = \"1.33\"\nmax_count = 9\n{}", taint("NoSchedule")));
    let project = applied(&(cluster(&nodes) + &group(&nodes)));
    for damage in [Damage::MissingFields, Damage::Nulls] {
        project.sandbox().inject(Fault::new(Effect::Spoil(damage)).always());
        project.assert_settled().never_says("Warning");
        project.sandbox().clear_faults();
    }

    // This cannot be told from a group whose settings have been cleared.
    let bare = json!([{"id": project.id(GROUP), "name": "web", "oceanId": project.id(CLUSTER)}]);
    project.sandbox().inject(answer(&bare).on("GET", "/virtualNodeGroup/"));
    edit(
        &project,
        "cluster",
        &json!({"virtualNodeGroupTemplate": {"nodePoolProperties": {"kubernetesVersion": "1.34"}}}),
    );
    let output = project.apply().says("2 changed").never_says("rolls nodes");
    output.says("The change of kubernetes_version undoes drift").says("The change of max_count, taints undoes drift");
    assert_eq!(take_bodies(&project, "POST").len(), 0);
    assert_eq!(
        stored(&project, "cluster")["virtualNodeGroupTemplate"]["nodePoolProperties"]["kubernetesVersion"],
        "1.33"
    );

    // Nor does an envelope without items mean that an object is gone.
    project.sandbox().inject(reply(200, &json!({"status": {"code": 200}})).always());
    project.try_plan("").failed().says("lacks its items");
}

#[test]
fn a_fixed_argument_is_refused_if_edited_and_left_if_drifted_and_neither_blocks_anything() {
    let project = applied(&cluster(""));
    let edited = cluster("").replace("shop-aks", "other-aks");
    project.configure(&edited).try_plan("").failed().says("aks_cluster_name cannot be changed").says("use -replace");
    project.try_plan("-destroy").succeeded().says("1 to destroy");
    let replace = format!("apply -auto-approve -replace={CLUSTER}");
    project.run(&replace).succeeded().says("will be destroyed and created again").says("1 added");

    edit(&project, "cluster", &json!({"aks": {"clusterName": "renamed-aks"}}));
    project.assert_settled().says("aks_cluster_name was changed outside this configuration").says("renamed-aks");
    project.try_plan(&format!("-replace={CLUSTER}")).succeeded().says("1 to add");
    project.destroy();
}

#[test]
fn a_plan_warns_of_lower_limits_shutdowns_evictions_and_deletions_and_only_then() {
    let limits = |count: u32| format!("max_count = {count}\n");
    let vcpus = |count: u32| block("autoscaler.resource_limits", &format!("max_vcpu = {count}"));
    let hours = |path: &str, is_enabled: bool| {
        block(path, &format!("is_enabled = {is_enabled}\ntime_windows = [\"Sat:08:00-Sun:08:00\"]"))
    };
    let task = |is_enabled: bool| {
        let task = format!("is_enabled = {is_enabled}\ntask_type = \"clusterRoll\"\ncron_expression = \"0 1 * * *\"");
        block("scheduling.tasks", &task)
    };
    let template = "vng_template_scheduling.vng_template_shutdown_hours";
    let project = applied(&(cluster(&vcpus(64)) + &group(&limits(10))));

    let of_group = limits(11) + &hours("scheduling.shutdown_hours", false) + &taint("NoSchedule");
    project.configure(&(cluster(&(vcpus(65) + &task(false) + &hours(template, false))) + &group(&of_group)));
    project.try_plan("").succeeded().says("2 to change").never_says("Warning").never_says("known after apply");

    let of_group = limits(0) + &hours("scheduling.shutdown_hours", true) + &taint("NoExecute");
    project.configure(&(cluster(&(vcpus(8) + &task(true) + &hours(template, true))) + &group(&of_group)));
    let output = project.try_plan("").succeeded().says("max_count drops from 10 to 0").says("drops from 64 to 8");
    let output = output.says("Every node of the group goes down during Sat:08:00").says("node of the template goes");
    output.says("The cluster \"shop\" gets a scheduled roll").says("A new taint of the group \"web\" evicts pods");

    let output = project.configure("").try_plan("").succeeded();
    output.says("The group \"web\" will be deleted").says("Ocean stops managing the cluster \"shop\"");
}

#[test]
fn the_retired_types_warn_alike_plan_nothing_unknown_and_show_no_secret() {
    let project = vendors_project("v1-full", Cli::Tofu);
    let hcl = std::fs::read_to_string(project.path("main.tf")).unwrap();
    let edit_line = |line: &str| match line.split_whitespace().next() {
        Some("max_instance_count") => "max_instance_count = 1".to_owned(),
        Some("custom_data") => "custom_data = \"login hush-hush\"".to_owned(),
        _ => line.to_owned(),
    };
    project.configure(&hcl.lines().map(edit_line).collect::<Vec<_>>().join("\n"));
    let output = project.try_plan("").succeeded().says("2 to change").says("max_instance_count drops from");
    output.says("custom_data").never_says("hush-hush").never_says("known after apply");
    project.try_plan("-destroy").succeeded().says("will be deleted").says("Ocean stops managing the cluster");
}

#[test]
fn an_omitted_an_empty_and_a_default_value_are_equal() {
    let project = applied(&(cluster("") + &group("")));
    let empty = r#"os_type = ""
      os_sku = ""
      kubernetes_version = ""
      max_count = -1
      draining_timeout = 0
      tags = {}
      pod_subnet_ids = []
      filters {}
      scheduling {}
    "#;
    project.configure(&(cluster(&format!("{empty}health {{}}")) + &group(empty))).assert_settled();
    let of_both = "os_type = \"Linux\"\nshould_utilize_commitments = false\n";
    let blocks = block("health", "grace_period = 120") + &block("autoscaler", "autoscale_is_enabled = true");
    // A group's would override the template's, so only the cluster's are no change.
    let template =
        "max_count = 1000\nmin_count = 0\nos_disk_size_gb = 128\nos_sku = \"Ubuntu\"\nmax_pods_per_node = 110\n";
    project.configure(&(cluster(&format!("{of_both}{template}{blocks}")) + &group(of_both))).assert_settled();
}
