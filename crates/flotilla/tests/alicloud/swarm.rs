//! Swarm clusters, where the vendor's provider goes wrong.

use flotilla_testkit::{Effect, Fault, Json, Project, json};

use crate::fixtures::{SWARM, action, apply, edit, parameter, project, reply, resource};

const USUAL: [&str; 4] = [
    r#"cidr_block = "172.20.0.0/24""#,
    r#"instance_type = "ecs.n4.small""#,
    r#"vswitch_id = "vsw-nodes""#,
    r#"password = "S3cret-marker""#,
];

fn swarm(arguments: &str) -> String {
    resource(SWARM, &USUAL, arguments)
}

fn nodes_in_sandbox(project: &Project) -> Json {
    project.sandbox().objects()[0].body["_nodes"].clone()
}

#[test]
fn bad_arguments_are_refused_before_anything_is_ordered() {
    let project = project();
    let several = |cases: &[&str]| -> String {
        cases.iter().enumerate().map(|(at, case)| resource(&format!("{SWARM}{at}"), &USUAL, case)).collect()
    };
    let long_name = format!("name = \"{}\"", "集".repeat(22));
    let invalid = [
        r#"cidr_block = "nonsense""#,
        r#"instance_type = "n4.small""#,
        "node_number = 51",
        "disk_size = 19",
        r#"disk_category = "tape""#,
        "name = \"a\"\nname_prefix = \"b\"",
        &long_name,
    ];
    let output = project.configure(&several(&invalid)).try_plan("").failed().says("cidr_block must be a CIDR block");
    let output =
        output.says("must start with ecs.").says("from 0 to 50").says("from 20 to 32768").says("must be one of cloud");
    output.says("name cannot be set together with name_prefix").says("1 to 63 bytes");

    let unavailable = [
        r#"cidr_block = "10.0.0.0/8""#,
        r#"vswitch_id = "vsw-missing""#,
        r#"image_id = "missing""#,
        r#"instance_type = "ecs.gn7.xlarge""#,
        "is_outdated = true",
    ];
    let output = project.configure(&several(&unavailable)).try_apply().failed();
    let output = output.says("10.0.0.0/8 overlaps the vSwitch's network 10.1.1.0/24").says("no vSwitch vsw-missing");
    let output = output.says("no image missing").says("ecs.gn7.xlarge is not to be had in cn-beijing-a");
    output.says("such as ecs.c6.2xlarge").says("such as ecs.s2.large");
    assert!(project.sandbox().requests().iter().all(|request| request.method != "POST" || request.path == "/"));
}

#[test]
fn nodes_come_from_the_master_and_one_ecs_call_and_a_resize_waits_for_them() {
    let project = project();
    project.sandbox().configure(|settings| {
        settings.operation_ms = 300;
        settings.variants.insert("alicloud-stale-state".into());
    });
    project.configure(&swarm("")).apply().says("ended its Swarm service").says("state rm");
    let name = project.attributes(SWARM)["name"].as_str().unwrap().to_owned();
    let suffix = name.strip_prefix("Terraform-Creation").unwrap();
    assert!(suffix.len() == 26 && suffix.bytes().all(|digit| digit.is_ascii_hexdigit()), "{name}");

    let plan = project.configure(&swarm("node_number = 12")).plan().expect(SWARM, "update");
    let change = plan.change(SWARM);
    assert_eq!(change["after"]["nodes"][0], project.attributes(SWARM)["nodes"][0]);
    assert_eq!(change["after_unknown"]["nodes"][11], true);
    project.run("apply plan").succeeded();
    let (stored, real) = (project.attributes(SWARM)["nodes"].clone(), nodes_in_sandbox(&project));
    for (at, node) in real.as_array().unwrap().iter().enumerate() {
        let expected = json!({"id": node["id"], "name": node["name"], "private_ip": node["ip"], "eip": node["eip"], "status": "running"});
        assert_eq!(stored[at], expected);
    }
    assert_eq!(stored.as_array().unwrap().len(), 12);

    project.sandbox().take_requests();
    project.assert_settled();
    let requests = project.sandbox().take_requests();
    assert_eq!(requests.iter().filter(|request| action(request) == "DescribeInstances").count(), 1);
    assert!(requests.iter().all(|request| parameter(request, "name").is_none()), "a read has no need of the name");
    assert_eq!(requests.len(), 4);
    project.configure(&swarm("node_number = 11")).try_plan("").failed().says("A Swarm cluster cannot shrink");
}

#[test]
fn edits_that_do_nothing_say_so_and_a_taken_name_is_an_error() {
    let project = project();
    let other = resource("alicloud_container_cluster.other", &USUAL, "name = \"taken\"\nnode_number = 0");
    project.configure(&(swarm("") + &other)).apply();
    project.take_writes();
    let output = project.configure(&(swarm("name_prefix = \"new-\"\nsize = 5\nrelease_eip = true") + &other)).apply();
    output
        .says("Changing name_prefix does not affect")
        .says("It has no effect")
        .says("Changing release_eip does not affect");
    assert!(project.take_writes().is_empty());
    project.configure(&(swarm(r#"name = "taken""#) + &other)).try_apply().failed().says("ErrorClusterNameAlreadyExist");
    assert_ne!(project.attributes(SWARM)["name"], "taken");
}

#[test]
fn an_extra_disk_or_a_released_node_replaces_nothing_even_after_an_import() {
    let project = project();
    let hcl = swarm("name = \"shop\"\nnode_number = 2\nimage_id = \"centos_7\"\ndisk_size = 40\nneed_slb = true");
    apply(&project, &hcl);
    let (id, mut nodes) = (project.id(SWARM), nodes_in_sandbox(&project));
    nodes[1]["disks"]
        .as_array_mut()
        .unwrap()
        .push(json!({"Device": "/dev/xvdc", "Size": 500, "Category": "cloud_ssd"}));
    nodes[0]["is_released"] = true.into();
    edit(&project, "swarm", SWARM, json!({"_nodes": nodes}));
    project.assert_settled();

    project.run(&format!("state rm {SWARM}")).succeeded();
    project.run(&format!("import {SWARM} {id}")).succeeded();
    assert_eq!(project.attributes(SWARM)["disk_size"], 40);
    assert_eq!(apply(&project, &hcl), json!([]));
    assert_eq!((project.id(SWARM), &project.attributes(SWARM)["image_id"]), (id, &json!("centos_7")));
}

#[test]
fn a_master_that_is_dead_or_unproven_blocks_neither_plan_nor_destroy() {
    let (project, stranger) = (project(), project());
    apply(&project, &swarm(""));
    let nodes = project.attributes(SWARM)["nodes"].clone();
    let other_authority = std::fs::read_to_string(&stranger.variables["FLOTILLA_SANDBOX_CA"]).unwrap();
    edit(&project, "swarm", SWARM, json!({"_certificates": {"ca": other_authority}}));
    project.assert_settled().says("could not be read").says("certificate");
    assert!(project.sandbox().take_requests().iter().all(|request| !request.path.ends_with("/hosts/")));
    edit(&project, "swarm", SWARM, json!({"_certificates": {"ca": null, "key": "S3cret-marker is no key"}}));
    project.assert_settled().says("could not be read").never_says("S3cret-marker");

    edit(&project, "swarm", SWARM, json!({"_certificates": null}));
    project.sandbox().inject(Fault::new(Effect::DropRequest).on("GET", "/hosts/").always());
    project.apply().says("could not be read").says("0 changed");
    assert_eq!(project.attributes(SWARM)["nodes"], nodes);
    project.destroy();
}

#[test]
fn a_delete_is_sent_once_and_its_outcome_is_believed() {
    let project = project();
    apply(&project, &swarm("node_number = 0"));
    let deletes = || project.sandbox().take_requests().iter().filter(|request| request.method == "DELETE").count();
    let refusal = reply(403, json!({"code": "ErrorServiceEnded", "message": "No more."}));
    project.sandbox().inject(Fault::new(refusal).on("DELETE", "/clusters"));
    project.run("destroy -auto-approve").failed().says("No more.").says("It stays in state. Alibaba Cloud has ended");
    assert_eq!(deletes(), 1);
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("DELETE", "/clusters"));
    project.run("destroy -auto-approve").failed().says("deleteFailed");
    assert_eq!(deletes(), 1);
    edit(&project, "swarm", SWARM, json!({"state": "deleted"}));
    let refusal = reply(400, json!({"code": "InvalidState", "message": "It is deleted."}));
    project.sandbox().inject(Fault::new(refusal).on("DELETE", "/clusters"));
    project.run("destroy -auto-approve -refresh=false").succeeded();
    assert_eq!(deletes(), 1);
}

#[test]
fn a_cluster_without_nodes_is_imported_and_grown_in_place_with_any_disks() {
    let project = project();
    apply(&project, &swarm("name = \"empty\"\nnode_number = 0"));
    let id = project.id(SWARM);
    let grown = swarm("name = \"empty\"\ndisk_size = 60\ndisk_category = \"cloud_ssd\"");
    project.configure(&grown).plan().expect(SWARM, "update");
    assert_eq!(project.attributes(SWARM)["nodes"], json!([]));

    project.run(&format!("state rm {SWARM}")).succeeded();
    project.run(&format!("import {SWARM} {id}")).succeeded();
    project.apply().says("0 added, 1 changed");
    let node = &nodes_in_sandbox(&project)[0];
    assert_eq!(
        json!([node["type"], node["disks"][0]["Size"], node["disks"][0]["Category"]]),
        json!(["ecs.n4.small", 60, "cloud_ssd"])
    );
    project.assert_settled();
}

#[test]
fn a_cluster_that_has_grown_or_failed_elsewhere_warns_and_can_be_rebuilt() {
    let project = project();
    apply(&project, &swarm(""));
    let grow = || edit(&project, "swarm", SWARM, json!({"size": 3, "state": "failed"}));
    grow();
    project.assert_settled().says("node_number").says("as failed");
    project.run(&format!("apply -auto-approve -replace={SWARM}")).succeeded().says("1 added, 0 changed, 1 destroyed");
    grow();
    project.destroy();
}
