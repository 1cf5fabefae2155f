//! State, schema and requests against the vendor's provider and SDKs.

use std::fs;

use flotilla_testkit::tools::{self, recording};
use flotilla_testkit::{Cli, Json, Output, Project, Record, Running, Way, json, schema_differences};

use crate::fixtures::{SWARM, action, apply, project};

fn recorded(name: &str) -> Json {
    serde_json::from_str(&recording("alicloud", name)).unwrap()
}

/// Gives the project a recorded state, and its sandbox the cluster that the state describes.
fn replay(project: &Project, configuration: &str, state: &str) {
    let state = recorded(&format!("{state}.tfstate"));
    let known = &state["resources"][0]["instances"][0]["attributes"];
    let node = |node: &Json| {
        let disks = json!([{"Size": known["disk_size"], "Category": known["disk_category"]}]);
        json!({"id": node["id"], "name": node["name"], "ip": node["private_ip"], "eip": node["eip"], "type": known["instance_type"], "disks": disks})
    };
    let body = json!({
        "cluster_id": known["id"], "name": known["name"], "size": known["node_number"], "state": "running",
        "agent_version": known["agent_version"], "vpc_id": known["vpc_id"], "vswitch_id": known["vswitch_id"],
        "security_group_id": known["security_group_id"], "external_loadbalancer_id": known["slb_id"],
        "_nodes": known["nodes"].as_array().unwrap().iter().map(node).collect::<Json>(),
    });
    let id = known["id"].as_str().unwrap().to_owned();
    project.sandbox().put(Record { platform: "alicloud".into(), kind: "swarm".into(), id, is_live: true, body });
    project.write("terraform.tfstate", &state.to_string());
    project.configure(&recording("alicloud", &format!("{configuration}.tf")));
}

#[test]
fn recorded_states_open_with_an_empty_plan_and_a_refresh_leaves_them_alone() {
    for (name, cli) in
        [("created", Cli::Tofu), ("grown", Cli::Terraform), ("minimal", Cli::Terraform), ("empty", Cli::Tofu)]
    {
        let project = Project::new(cli, Way::Wrapped);
        project.require("aliyun/alicloud");
        replay(&project, name, name);
        let mut before = project.attributes(SWARM);
        before["timeouts"] = Json::Null;
        project.try_plan("-detailed-exitcode -refresh=false").succeeded();
        project.apply().says("No changes").never_says("could not be read");
        assert_eq!(project.attributes(SWARM), before, "{name}");
    }
}

#[test]
fn the_vendors_import_and_its_cluster_without_nodes_are_updated_in_place() {
    let project = project();
    replay(&project, "grown", "imported");
    project.plan().expect(SWARM, "update");
    replay(&project, "empty", "empty");
    let sent = apply(&project, &recording("alicloud", "empty.tf").replace("node_number   = 0", "node_number   = 1"));
    let order = json!({
        "size": 1, "instance_type": "ecs.n4.small", "password": "Example-Only-1", "data_disk_size": 20,
        "data_disk_category": "cloud_efficiency", "io_optimized": "true",
    });
    assert_eq!(sent, json!([["", order]]));
    project.assert_settled();
}

#[test]
fn swarm_writes_are_the_vendors() {
    let project = project();
    for name in ["created.tf", "grown.tf"] {
        project.configure(&recording("alicloud", name)).apply();
    }
    let sent: Json = project
        .take_writes()
        .iter()
        .map(|write| json!({"method": write.method, "path": write.path, "body": write.body}))
        .collect();
    let theirs = recorded("writes.json").to_string().replace("vpc-example0001", "vpc-sandbox");
    assert_eq!(sent.to_string(), theirs.replace("c00000000000000000000000000000001", &project.id(SWARM)));
}

#[test]
fn no_swarm_command_sends_more_requests_than_the_vendors() {
    let (project, theirs) = (project(), recorded("request-counts.json"));
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    for (name, counts) in [
        ("created", &[("apply", 10), ("plan", 4)][..]),
        ("grown", &[("apply", 12), ("import", 5), ("destroy", 6)]),
        ("minimal", &[("apply", 9), ("plan", 4), ("destroy", 6)]),
        ("empty", &[("apply", 6), ("plan", 1), ("destroy", 3)]),
    ] {
        project.configure(&recording("alicloud", &format!("{name}.tf")));
        for &(command, ours) in counts {
            let arguments = match command {
                "plan" => String::new(),
                "import" => format!(" {SWARM} {}", project.id(SWARM)),
                _ => " -auto-approve".into(),
            };
            if command == "import" {
                project.run(&format!("state rm {SWARM}")).succeeded();
            }
            project.run(&format!("{command}{arguments}")).succeeded();
            let step = format!("{name}: {command}");
            assert_eq!(project.sandbox().take_requests().len() as u64, ours, "{step}");
            assert!(ours <= theirs[&step].as_u64().unwrap(), "{step}");
        }
    }
}

#[test]
fn every_schema_holds_the_vendors_but_for_the_documented_flags() {
    let (ours, theirs) = (project().schema(), recorded("schema.json"));
    let mut differences = schema_differences(&ours["provider"], &theirs["provider"]);
    for kind in ["resource_schemas", "data_source_schemas"] {
        for (name, schema) in theirs[kind].as_object().unwrap() {
            differences
                .extend(schema_differences(&ours[kind][name], schema).iter().map(|found| format!("{name}.{found}")));
        }
    }
    let documented = [
        // The vendor's schema says the same whenever the argument's variable is set.
        "assume_role.role_arn: required",
        "assume_role.role_arn: optional",
        // A list keeps the order that was written, on which releases up to 1.251.0 insist.
        "alicloud_cs_kubernetes_node_pool.security_group_ids: type",
        "alicloud_cs_managed_kubernetes.certificate_authority: sensitive",
        "alicloud_cs_managed_kubernetes.pod_cidr: computed",
        "alicloud_cs_managed_kubernetes.service_cidr: computed",
        "alicloud_cs_managed_kubernetes.timezone: computed",
        // The release that was dumped warns of it too, but cannot say so in its schema.
        "alicloud_cs_swarm.size: deprecated",
        "alicloud_cs_cluster_credential.certificate_authority: sensitive",
    ];
    assert_eq!(differences, documented);
    assert_eq!(ours["resource_schemas"]["alicloud_container_cluster"], ours["resource_schemas"]["alicloud_cs_swarm"]);
}

fn python(project: &Project, script: &str) -> Output {
    let mut python = project.program(tools::python_program("alicloud", "python"));
    python.arg(tools::repository().join("crates/flotilla/tests/alicloud").join(script));
    Running::start(python).wait()
}

#[test]
fn the_vendors_sdks_drive_the_sandbox() {
    let project = project();
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    python(&project, "drive_sandbox.py").succeeded();
    assert!(project.take_writes().len() >= 10);
    assert_eq!(project.sandbox().objects(), []);
}

#[test]
fn ack_requests_use_only_what_the_sdks_models_have() {
    let project = project();
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    let read = |case: &str, step: &str| {
        let path = tools::repository().join("crates/platforms/alicloud/acceptance").join(case).join(step);
        fs::read_to_string(path).unwrap().replace("\"it\"", &format!("{case:?}"))
    };
    let (autoscaled, base) = ("node-pool-autoscaled", read("addon", "base.tf"));
    // The richest steps are both updated to and created.
    let rounds = [
        [
            ("cluster", "1-create.tf"),
            ("node-pool", "1-create.tf"),
            (autoscaled, "1-create.tf"),
            ("addon", "1-create.tf"),
        ],
        [
            ("cluster", "2-update.tf"),
            ("node-pool", "2-update.tf"),
            (autoscaled, "2-update.tf"),
            ("addon", "2-update.tf"),
        ],
        [
            ("cluster", "4-update.tf"),
            ("node-pool", "3-update.tf"),
            (autoscaled, "3-update.tf"),
            ("addon", "3-update.tf"),
        ],
    ];
    for round in rounds {
        project.configure(&(round.map(|(case, step)| read(case, step)).concat() + &base)).apply();
    }
    project.destroy();
    let richest = [
        ("cluster", "2-update.tf"),
        ("node-pool", "2-update.tf"),
        (autoscaled, "3-update.tf"),
        ("node-pool-attached", "1-create.tf"),
    ];
    project.configure(&(richest.map(|(case, step)| read(case, step)).concat() + &base)).apply();

    let calls = project.sandbox().take_requests().into_iter().filter(|request| request.path != "/");
    let calls: Json = calls.map(|call| json!({"action": action(&call), "method": call.method, "path": call.path, "query": call.query, "body": call.body})).collect();
    project.write("calls.json", &calls.to_string());
    python(&project, "check_models.py")
        .succeeded()
        .says("ModifyNodePoolNodeConfig")
        .says("UpgradeClusterAddons")
        .says("MigrateCluster");
}

#[test]
fn the_example_applies_in_the_sandbox() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.configure(&fs::read_to_string(tools::repository().join("examples/alicloud/main.tf")).unwrap());
    project.apply().says("4 added").never_says("Warning");
    project.run("plan -detailed-exitcode").succeeded();
}
