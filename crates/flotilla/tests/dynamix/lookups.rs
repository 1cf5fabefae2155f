//! The data sources, the ephemeral kubeconfig, and the commands that read a platform.

use std::fs;

use flotilla_testkit::{Cli, Json, Project, Way, json, tools};

use crate::fixture::*;

fn data(kind: &str, name: &str, arguments: &str) -> String {
    block(&format!(r#"data "dynamix_{kind}" {name:?}"#), arguments)
}

fn two_groups() -> String {
    cluster(r#"desc = "text"; vins_id = 9"#) + &group("pool1", r#"labels = ["a=1"]"#) + &group("pool2", "num = 2")
}

#[test]
fn each_data_source_reads_a_cluster_and_each_node_has_its_own_address() {
    let project = applied(&[], &two_groups());
    let (control_plane, pool) = (project.attributes(CLUSTER), project.attributes("dynamix_k8s_wg.pool2"));
    let cluster = format!("k8s_id = {}", project.id(CLUSTER));
    let lookups = ["k8s", "k8s_wg_list", "k8s_computes"].map(|kind| data(kind, "it", &cluster)).concat();
    let one_group = |id: &Json| data("k8s_wg", "it", &format!("{cluster}; wg_id = {id}"));
    project.configure(&(two_groups() + &lookups + &one_group(&pool["wg_id"]))).apply();
    let read = |kind: &str| project.attributes(&format!("data.dynamix_{kind}.it"));

    let whole = read("k8s");
    for name in ["id", "name", "desc", "k8sci_id", "k8s_ci_name", "vins_id", "lb_ip", "kubeconfig", "acl", "status"] {
        assert!(!whole[name].is_null() && whole[name] == control_plane[name], "{name}");
    }
    assert_eq!(whole["masters"]["detailed_info"], control_plane["detailed_info"]);
    assert_eq!(whole["acl"]["rg_acl"][0]["user_group_id"], "sandbox");
    for groups in [&whole["workers"], &read("k8s_wg_list")["items"]] {
        let named = |name: &str| groups.as_array().unwrap().iter().find(|group| group["name"] == name).unwrap();
        assert_eq!(
            (&named("pool1")["labels"], &named("pool2")["detailed_info"]),
            (&json!(["a=1"]), &pool["detailed_info"])
        );
        let mut addresses: Vec<_> =
            ["pool1", "pool2"].iter().flat_map(|name| each(&named(name)["detailed_info"], "natable_vins_ip")).collect();
        addresses.sort_by_key(Json::to_string);
        addresses.dedup();
        assert_eq!(addresses.len(), 3);
    }
    assert_eq!((&read("k8s_wg")["num"], &read("k8s_wg")["detailed_info"]), (&json!(2), &pool["detailed_info"]));
    let computes = read("k8s_computes");
    assert_eq!(each(&computes["masters"], "id"), each(&control_plane["detailed_info"], "compute_id"));
    assert_eq!(each(&computes["workers"], "group_name").iter().filter(|name| *name == "pool2").count(), 2);

    let missing = two_groups() + &one_group(&json!(999)) + &data("k8s", "it", "k8s_id = 998");
    project
        .configure(&missing)
        .try_plan("")
        .failed()
        .says("has no worker group 999")
        .says("Cluster 998 does not exist");
}

#[test]
fn lists_are_filtered_sorted_and_read_to_their_end_and_hide_the_password_alone() {
    let clusters =
        cluster("count = 3").replace("\"demo\"", "\"demo-${count.index}\"").replace("= 10", "= 10 + count.index % 2");
    let project = applied(&[], &clusters);
    project.sandbox().configure(|settings| settings.page_size = 2);
    let lists = [
        data("k8s_list", "all", r#"sort_by = "-name""#),
        data("k8s_list", "some", "rg_id = 11"),
        data("k8s_list", "page", r#"sort_by = "+name"; page = 3; size = 1"#),
        data("k8ci_list", "all", "include_disabled = true"),
        data("k8ci_list", "some", r#"network_plugin = "calico""#),
        block(r#"output "name""#, "value = data.dynamix_k8s_list.all.items[0].k8s_name"),
    ];
    project.configure(&(clusters.clone() + &lists.concat())).apply();
    let list = |name: &str| project.attributes(&format!("data.dynamix_{name}"));
    assert_eq!(each(&list("k8s_list.all")["items"], "k8s_name"), ["demo-2", "demo-1", "demo-0"]);
    assert_eq!(each(&list("k8s_list.some")["items"], "account_name"), ["sandbox-account"]);
    let page = list("k8s_list.page");
    assert_eq!((each(&page["items"], "k8s_name"), &page["entry_count"]), (vec![json!("demo-2")], &json!(3)));
    assert_eq!(each(&list("k8ci_list.all")["items"], "k8ci_id"), [1, 2, 3, 4]);
    assert_eq!(each(&list("k8ci_list.some")["items"], "version"), ["1.31.10", "1.32.6"]);

    let password = block(r#"output "leak""#, "value = data.dynamix_k8s_list.all.items[0].service_account.password");
    assert!(page["items"][0]["service_account"]["password"].is_string());
    project.configure(&(clusters + &lists.concat() + &password)).try_plan("").failed().says("sensitive");
}

/// A provisioner is the one consumer of ephemeral values that needs no other provider.
const CONSUMER: &str = r#"
ephemeral "dynamix_k8s_kubeconfig" "main" {
  k8s_id = dynamix_k8s_cp.main.k8s_id
}

resource "terraform_data" "consumer" {
  triggers_replace = timestamp()
  provisioner "local-exec" {
    command     = "printf %s \"$ACCESS\" > access.json"
    environment = { ACCESS = jsonencode(ephemeral.dynamix_k8s_kubeconfig.main) }
  }
}
"#;

#[test]
fn the_ephemeral_kubeconfig_reaches_its_consumer_and_neither_state_nor_the_plan_file() {
    for cli in [Cli::Tofu, Cli::Terraform] {
        let project = Project::new(cli, Way::Wrapped);
        project.require(SOURCE);
        // The first apply creates the cluster, so it is the second plan that opens the ephemeral resource.
        project.configure(&(cluster("store_kubeconfig = false") + CONSUMER)).apply();
        fs::remove_file(project.path("access.json")).unwrap();
        project.sandbox().take_requests();
        project.plan();
        assert_eq!(count(&project, "k8s/getConfig"), 1);
        project.run("apply plan").succeeded();

        let access: Json = serde_json::from_slice(&fs::read(project.path("access.json")).unwrap()).unwrap();
        let text = |name: &str| access[name].as_str().unwrap();
        assert_eq!(text("host"), format!("https://{}:6443", project.attributes(CLUSTER)["lb_ip"].as_str().unwrap()));
        assert_eq!(
            text("cluster_ca_certificate"),
            fs::read_to_string(&project.variables["FLOTILLA_SANDBOX_CA"]).unwrap()
        );
        assert!(text("client_certificate").starts_with("-----BEGIN CERTIFICATE"));
        let key = text("client_key").lines().nth(1).unwrap();
        let encoded_key = text("kubeconfig").split("client-key-data: ").nth(1).unwrap().lines().next().unwrap();
        let holds_key = |file: &str| [key, encoded_key].iter().any(|key| project.unpack(file).contains(key));
        assert_eq!(["plan", "terraform.tfstate", "terraform.tfstate.backup"].map(holds_key), [false; 3]);

        // The same search does find the key once the control plane stores it.
        project.configure(&cluster("")).apply();
        project.plan();
        assert_eq!(["plan", "terraform.tfstate"].map(holds_key), [true; 2]);
        project.configure(&cluster("store_kubeconfig = false")).apply();
        assert!(!holds_key("terraform.tfstate"));
    }
}

#[test]
fn what_discover_writes_imports_with_no_change_and_doctor_names_the_credentials() {
    let project = applied(&[], &two_groups());
    project.flotilla("doctor dynamix").succeeded().says("DYNAMIX_APP_SECRET");
    fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.configure("").flotilla("discover dynamix --scope 10").succeeded();
    project.try_plan("").succeeded().says("3 to import, 0 to add, 0 to change, 0 to destroy");
}

#[test]
fn the_example_applies_in_the_sandbox() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.configure(&fs::read_to_string(tools::repository().join("examples/dynamix/main.tf")).unwrap());
    project.apply().says("3 added").never_says("Warning");
    project.assert_settled();
}
