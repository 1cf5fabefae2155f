//! Going back to older releases of the vendor's provider. None can be installed, so a stand-in plays them.

use std::fs;

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Json, MADE_BY_VENDOR, Project, Way, json};

use crate::fixtures::{CLUSTER, POOL, cluster, edit, pool_in_sandbox, project, resource, writes};

const CLUSTER_TYPE: &str = "alicloud_cs_managed_kubernetes";
const POOL_TYPE: &str = "alicloud_cs_kubernetes_node_pool";

/// 1.211.2: the attributes that its recorded state has, with the types and flags in which it is known to differ.
fn older_schema() -> Json {
    let mut schema: Json = recording("alicloud", "schema.json").parse().unwrap();
    let state: Json = recording("alicloud", "ack/1.211.2.tfstate").parse().unwrap();
    for resource in state["resources"].as_array().unwrap() {
        let stored = &resource["instances"][0]["attributes"];
        let block = &mut schema["resource_schemas"][resource["type"].as_str().unwrap()]["block"];
        for members in ["attributes", "block_types"] {
            block[members].as_object_mut().unwrap().retain(|name, _| stored.get(name).is_some());
        }
    }
    let with_default = |default: Json| json!({"computed": null, "default": default});
    let cluster = json!({
        "attributes": {
            "cluster_domain": with_default(json!("cluster.local")),
            "deletion_protection": with_default(json!(false)),
            "load_balancer_spec": with_default(json!("slb.s1.small")),
            "name_prefix": with_default(json!("Terraform-Creation")),
            "new_nat_gateway": with_default(json!(true)),
            "node_cidr_mask": with_default(json!(24)),
            "os_type": with_default(json!("Linux")),
            "proxy_mode": with_default(json!("ipvs")),
            "slb_internet_enabled": with_default(json!(true)),
        },
        "block_types": {"maintenance_window": {"computed": true}},
    });
    let pool = json!({
        "attributes": {
            "cpu_policy": {"computed": null},
            "desired_size": {"type": "number", "computed": true},
            "install_cloud_monitor": with_default(json!(true)),
            "instance_charge_type": with_default(json!("PostPaid")),
            "kms_encrypted_password": {"sensitive": null},
            "polardb_ids": {"type": ["list", "string"], "optional": true},
            "security_group_ids": {"type": ["list", "string"]},
            "system_disk_category": with_default(json!("cloud_efficiency")),
            "system_disk_size": with_default(json!(40)),
        },
        "block_types": {"scaling_config": {"block": {"attributes": {"enable": null}}}},
    });
    let patch = json!({"resource_schemas": {CLUSTER_TYPE: {"block": cluster}, POOL_TYPE: {"block": pool}}});
    json_patch::merge(&mut schema, &patch);
    schema
}

fn older_release() -> Project {
    locking_older_release(Project::new(Cli::Tofu, Way::Wrapped))
}

fn locking_older_release(mut project: Project) -> Project {
    project.lock_release("aliyun/alicloud", "1.211.2", older_schema());
    project.write("provider.tf", "provider \"alicloud\" { region = \"cn-hangzhou\" }");
    project
}

fn fleet(pool_arguments: &str) -> String {
    let usual = [
        "cluster_id = alicloud_cs_managed_kubernetes.main.id",
        "name = \"workers\"",
        "vswitch_ids = [\"vsw-a\"]",
        "instance_types = [\"ecs.g7.xlarge\"]",
        "key_name = \"operators\"",
    ];
    cluster("") + &resource(POOL, &usual, pool_arguments)
}

/// Takes Flotilla's traces out of state: its private bytes, and the mark with which it hides the cluster's key.
fn as_if_made_by_vendor(project: &Project) {
    let mut state = project.state();
    for resource in state["resources"].as_array_mut().unwrap() {
        resource["instances"][0].as_object_mut().unwrap().remove("private");
        let marks = resource["instances"][0]["sensitive_attributes"].as_array_mut().unwrap();
        marks.retain(|path| path[0]["value"] != "certificate_authority");
    }
    project.write("terraform.tfstate", &state.to_string());
}

#[test]
fn a_cluster_with_workers_of_its_own_stays_with_the_vendor() {
    let project = older_release();
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    fs::remove_file(project.path(".terraform.lock.hcl")).unwrap();
    project.configure(&cluster("worker_number = 3"));
    project.run("validate").failed().says("alicloud_cs_managed_kubernetes.worker_number needs the vendor's provider");
    project.run("init").succeeded().says("Installed aliyun/alicloud v1.211.2");
    project.apply().says("keeps alicloud_cs_managed_kubernetes: Flotilla lacks the argument worker_number");
    assert_eq!(project.id(CLUSTER), MADE_BY_VENDOR);
}

#[test]
fn state_holds_what_the_locked_release_would() {
    let project = older_release();
    project.configure(&fleet("desired_size = 2")).apply().never_says("flotilla:");
    let (cluster, pool) = (project.attributes(CLUSTER), project.attributes(POOL));
    assert_eq!((&cluster["os_type"], &cluster["timezone"]), (&json!("Linux"), &Json::Null));
    assert_eq!((&pool["desired_size"], &pool["cpu_policy"], &pool["management"]), (&json!(2), &Json::Null, &json!([])));
    assert_eq!([&cluster["enable_rrsa"], &pool["tags"], &pool["user_data"]], [&json!(false), &json!({}), &json!("")]);
    assert_eq!(project.take_writes()[1].body["scaling_group"]["system_disk_category"], "cloud_efficiency");

    as_if_made_by_vendor(&project);
    project.apply().says("No changes");
    project.plain("plan -detailed-exitcode").succeeded();
    project.plain("show -json").succeeded();
    project.configure(&fleet("desired_size = 3")).apply().says("1 changed");
    project.plain("plan -detailed-exitcode").succeeded();
}

#[test]
fn the_clusters_key_is_hidden_wherever_it_would_be_printed() {
    let project = older_release();
    project.configure(&cluster("")).apply();
    as_if_made_by_vendor(&project);
    let key = project.attributes(CLUSTER)["certificate_authority"]["client_key"].as_str().unwrap()[..40].to_owned();
    project.plain("show").succeeded().says(&key);
    for command in ["show", "plan -destroy", &format!("plan -replace={CLUSTER}")] {
        project.run(command).succeeded().says("certificate_authority").never_says(&key);
    }
    let triggered = "lifecycle { replace_triggered_by = [terraform_data.cause] }";
    let edits = [
        cluster("service_cidr = \"172.22.0.0/20\""),
        cluster("auto_mode { enabled = true }"),
        cluster("skip_set_certificate_authority = true"),
        cluster("count = 0"),
        cluster("").replacen("\"main\"", "\"renamed\"", 1),
        cluster(triggered) + "resource \"terraform_data\" \"cause\" {}",
        cluster("") + &format!("resource \"terraform_data\" \"copy\" {{ input = {CLUSTER} }}"),
    ];
    for hcl in edits {
        project.configure(&hcl).try_plan("").succeeded().says("will perform").never_says(&key);
    }

    edit(&project, "cluster", CLUSTER, json!({"proxy_mode": "iptables"}));
    project.configure(&cluster("")).try_plan("").succeeded().says("proxy_mode").never_says(&key);

    // A plan that deals with a deletion elsewhere prints what the object held.
    let user = format!("resource \"terraform_data\" \"user\" {{ input = {CLUSTER}.id }}");
    let record = project.sandbox().remove("alicloud", "cluster", &project.id(CLUSTER)).unwrap();
    project.configure(&(cluster("") + &user));
    for options in ["", "-refresh-only"] {
        project.try_plan(options).succeeded().says("has been deleted").never_says(&key);
    }
    project.sandbox().put(record);
    project.configure("").apply().says("certificate_authority").never_says(&key);
}

#[test]
fn a_fixed_size_ends_autoscaling_although_the_release_does_not_compute_its_block() {
    let project = older_release();
    project
        .configure(&fleet("scaling_config {\nmin_size = 1\nmax_size = 3\n}\nmanagement { auto_repair = true }"))
        .apply();
    let output = project.configure(&fleet("desired_size = 2")).apply();
    output.says("autoscaler is turned off").says("Omitting management does not clear it");
    assert_eq!(pool_in_sandbox(&project)["auto_scaling"]["enable"], false);
    project.assert_settled();
}

#[test]
fn an_import_takes_what_the_release_would_plan_away_if_it_were_omitted() {
    let project = older_release();
    project.configure(&cluster("timezone = \"Asia/Tokyo\"")).apply();
    let id = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.run(&format!("import {CLUSTER} {id}")).succeeded();
    assert_eq!(project.attributes(CLUSTER)["timezone"], "Asia/Tokyo");
}

#[test]
fn security_groups_are_sent_and_stored_in_the_order_that_was_written() {
    for project in [older_release(), project()] {
        project.configure(&fleet("security_group_ids = [\"sg-b\", \"sg-a\"]")).apply();
        assert_eq!(project.take_writes()[1].body["scaling_group"]["security_group_ids"], json!(["sg-b", "sg-a"]));
        project.apply().says("No changes");
        assert_eq!(project.attributes(POOL)["security_group_ids"], json!(["sg-b", "sg-a"]));
        project.configure(&fleet("security_group_ids = [\"sg-a\", \"sg-b\"]")).assert_settled();
    }
}

#[test]
fn an_older_cli_that_stores_no_marks_never_gets_the_key_printed() {
    let project = locking_older_release(Project::new(Cli::Terraform1_5, Way::Wrapped));
    project.configure(&cluster("service_cidr = \"172.21.0.0/20\"")).apply();
    as_if_made_by_vendor(&project);
    let replacement = project.configure(&cluster("service_cidr = \"172.22.0.0/20\"")).try_plan("").succeeded();
    replacement.says("certificate_authority").says("must be replaced").never_says("\"client_key\"");
}

#[test]
fn an_output_of_the_clusters_certificate_works_as_it_does_with_the_vendor() {
    let project = older_release();
    let output = format!("output \"ca\" {{ value = {CLUSTER}.certificate_authority[\"cluster_cert\"] }}");
    project.configure(&(cluster("") + &output)).apply();
    project.destroy();
}

#[test]
fn locking_a_release_changes_nothing_on_the_platform_and_an_edit_sends_only_itself() {
    let older_fleet = |name: &str| {
        let renamed = fleet("").replace("name = \"main\"", &format!("name = {name:?}"));
        renamed.replacen("vswitch_ids", "worker_vswitch_ids", 1)
    };
    // Without a refresh, state still has the values that the release would plan away.
    for options in ["", " -refresh=false"] {
        let project = project();
        project.configure(&older_fleet("first")).apply();
        let project = locking_older_release(project);
        project.take_writes();
        project.run(&format!("apply -auto-approve{options}")).succeeded().says("No changes");
        project.configure(&older_fleet("second")).run(&format!("apply -auto-approve{options}")).succeeded();
        assert_eq!(writes(&project)[0][1]["cluster_name"], "second");
        let platforms = &project.sandbox().objects()[0].body;
        assert_eq!((&platforms["timezone"], &platforms["vswitch_ids"]), (&json!("Asia/Shanghai"), &json!(["vsw-a"])));
        if options.is_empty() {
            let stored = project.attributes(CLUSTER);
            assert_eq!((&stored["timezone"], &stored["load_balancer_spec"]), (&Json::Null, &json!("slb.s1.small")));
        }
    }
}
