//! Only an edit destroys, and a plan hides nothing.

use flotilla_testkit::{Damage, Effect, Fault, Json, Plan, Project, SECRET_MARKER, json, tools};

use crate::fixture::*;

const SYSCTL: &str = r#"lb_sysctl_params = [{ key = "a", value = "1" }, { key = "b", value = "2" }]"#;

fn edit_group(project: &Project, patch: &Json) {
    project.sandbox().edit("dynamix", "group", &project.id(GROUP), patch).unwrap();
}

/// Answers `k8s/get` with a running cluster that has these groups, until the faults are cleared.
fn report_groups(project: &Project, groups: Json) {
    let id: u64 = project.id(CLUSTER).parse().unwrap();
    let record = json!({"id": id, "status": "ENABLED", "techStatus": "STARTED", "k8sGroups": groups});
    project.sandbox().clear_faults();
    project.sandbox().inject(fault(reply(200, &record.to_string()), "k8s/get").always());
}

/// The dotted paths that a plan leaves unknown.
fn unknowns(plan: &Plan, address: &str) -> Vec<String> {
    fn collect(marks: &Json, path: &str, found: &mut Vec<String>) {
        match marks {
            Json::Bool(true) => found.push(path[1..].to_owned()),
            Json::Array(items) => {
                items.iter().enumerate().for_each(|(at, marks)| collect(marks, &format!("{path}.{at}"), found));
            }
            Json::Object(members) => {
                members.iter().for_each(|(name, marks)| collect(marks, &format!("{path}.{name}"), found));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(&plan.change(address)["after_unknown"], "", &mut found);
    found
}

#[test]
fn the_example_plans_nothing_when_replies_lack_their_fields() {
    let project = project(&[]);
    let example = std::fs::read_to_string(tools::repository().join("examples/dynamix/main.tf")).unwrap();
    std::fs::remove_file(project.path("versions.tf")).unwrap();
    let origin = &project.variables["DYNAMIX_CONTROLLER_URL"];
    project.write("terraform.tfvars", &format!("controller_url = {origin:?}\nlogin_url = {origin:?}\n"));
    project.configure(&example).apply();
    for damage in [Damage::MissingFields, Damage::Nulls] {
        for call in ["k8s/", "compute/", "lb/"] {
            project.sandbox().inject(Fault::new(Effect::Spoil(damage)).on("POST", call).always());
        }
        project.assert_settled().never_says("Warning");
        project.sandbox().clear_faults();
    }
}

#[test]
fn a_record_that_lacks_a_list_says_nothing_of_what_the_list_holds() {
    let project = applied(&[], &(cluster("") + &group("pool1", "num = 2")));
    let id: u64 = project.id(GROUP).parse().unwrap();
    for groups in [json!({"masters": {}}), json!({"workers": [{"name": "pool1"}]})] {
        report_groups(&project, groups);
        project.try_plan("").failed().says("lacks its groups").never_says("will be created");
    }

    report_groups(&project, json!({"masters": {}, "workers": [{"id": id, "name": "pool1"}]}));
    project.assert_settled().never_says("Warning");
    project.sandbox().inject(fault(Effect::Status(404), "workersGroupGetByName").always());
    project.configure(&(cluster("") + &group("pool1", "num = 3"))).try_apply().failed().says("lacks its nodes");
    assert_eq!(take_changes(&project), [""; 0]);

    // A list that is empty by mistake would destroy whatever has a for_each over it.
    report_groups(&project, json!({"workers": null}));
    let lookups = ["wg_list", "computes"]
        .map(|kind| block(&format!(r#"data "dynamix_k8s_{kind}" "it""#), "k8s_id = dynamix_k8s_cp.main.k8s_id"));
    let output = project.configure(&(cluster("") + &lookups.concat())).try_plan("").failed();
    output.says("Could not read worker groups").says("Could not read cluster's nodes");

    project.configure(&cluster("")).run("apply -auto-approve -refresh=false").failed().says("It stays in state");
}

#[test]
fn drift_that_cannot_be_undone_warns_and_blocks_neither_a_replacement_nor_a_destroy() {
    let hcl = |more: &str| {
        cluster(&format!("num = 3; cpu = 2; {more}")) + &group("pool1", r#"labels = ["a=1", "b=2"]; taints = []"#)
    };
    let project = applied(&["platform-labels"], &hcl(""));
    let masters = &objects(&project, "cluster")[0]["masters"]["detailedInfo"];
    edit_cluster(&project, &json!({"networkPlugin": "calico", "masters": {"cpu": 4, "detailedInfo": [masters[0]]}}));
    edit_group(&project, &json!({"ram": 2048, "labels": ["a=1"], "taints": ["a=1:NoSchedule"]}));
    let mut output = project.apply().says("0 added, 0 changed, 0 destroyed");
    for argument in ["num", "cpu", "network_plugin", "ram", "labels", "taints"] {
        output = output.says(&format!("{argument} was changed outside"));
    }
    assert_eq!(take_changes(&project), [""; 0]);

    project.configure(&hcl(r#"sep_id = 2; desc = "old""#)).try_plan("").failed().says("sep_id cannot be changed");
    project.run(&format!("apply -auto-approve -replace={CLUSTER}")).succeeded().says("2 added");

    // An edit waits for a cluster that is broken, and a destroy does not.
    edit_cluster(&project, &json!({"status": "MODELED", "techStatus": "STOPPED"}));
    project.configure(&hcl(r#"sep_id = 2; desc = "new""#)).assert_settled().says("is MODELED").says("desc");
    project.destroy();
}

#[test]
fn only_what_an_update_changes_is_unknown_and_each_harm_is_named() {
    let hcl = |of_cluster: &str, of_group: &str| cluster(of_cluster) + &group("pool1", of_group);
    let project = applied(&[], &hcl("", "num = 2"));
    let stamps = ["last_updated", "updated_by", "updated_time"];

    let plan = project.configure(&hcl(r#"desc = "new""#, r#"num = 2; cloud_init = "a: 1""#)).plan();
    assert_eq!(unknowns(&plan, CLUSTER), stamps);
    assert_eq!(unknowns(&plan, GROUP), ["last_updated"]);

    // The nodes that stay keep their places, in whatever order the platform lists them.
    let mut nodes = objects(&project, "group")[0]["detailedInfo"].as_array().unwrap().clone();
    let first = nodes[0]["id"].clone();
    nodes.reverse();
    edit_group(&project, &json!({"detailedInfo": nodes}));
    let plan = project.configure(&hcl("", "num = 3")).plan();
    assert_eq!(unknowns(&plan, GROUP), ["detailed_info.2", "last_updated"]);
    project.run("apply plan").succeeded();
    assert_eq!(unknowns(&project.configure(&hcl("", "num = 1")).plan(), GROUP), ["last_updated"]);
    project.run("apply plan").succeeded();
    assert_eq!(each(&project.attributes(GROUP)["detailed_info"], "compute_id"), [first]);

    let plan = project.configure(&hcl("start = false; enabled = false", "")).plan();
    let statuses = ["detailed_info.0.status", "detailed_info.0.tech_status", "last_updated", "status", "tech_status"];
    assert_eq!(unknowns(&plan, CLUSTER), [&statuses[..], &stamps[1..]].concat());
    plan.output.says("will be stopped").says("will be disabled");
    project.run("apply plan").succeeded();
    project.configure(&hcl("cpu = 4", "")).try_plan("").succeeded().says("Every worker group");
    project.destroy();
}

#[test]
fn sysctl_parameters_are_read_back_and_an_import_sends_nothing() {
    let of_cluster = format!(r#"{SYSCTL}; chipset = "Q35"; join_config = jsonencode({{ token = "{SECRET_MARKER}" }})"#);
    let of_group = r#"chipset = "Q35"; worker_sep_id = 1; cloud_init = "a: 1"; taints = ["a=1:NoSchedule"]"#;
    let project = project(&[]);
    project.configure(&(cluster(&of_cluster) + &group("pool1", of_group))).apply().never_says(SECRET_MARKER);
    edit_cluster(&project, &json!({"balancer": {"sysctlParams": {"a": "9", "platforms.own": "1"}}}));
    take_changes(&project);
    project.apply().says("1 changed");
    assert_eq!(take_methods(&project), ["updateSysctlParams"]);

    edit_cluster(&project, &json!({"balancer": {"sysctlParams": {"b": null}}}));
    project.apply().says("1 changed");
    assert_eq!(take_methods(&project), ["updateSysctlParams"]);

    let import = |address: &str| format!("import {{\n  to = {address}\n  id = {:?}\n}}\n", project.id(address));
    project.write("imports.tf", &(import(CLUSTER) + &import(GROUP)));
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.apply().says("2 imported, 0 added").says("0 destroyed");
    assert_eq!(take_changes(&project), [""; 0]);
    project.assert_settled().never_says("Warning");
}

#[test]
fn a_removed_mark_is_said_to_stay_and_each_plan_says_what_is_unwell() {
    let project = applied(&[], &(cluster("") + &group("pool1", r#"taints = ["a=1:NoSchedule"]"#)));
    project.configure(&(cluster("") + &group("pool1", ""))).assert_settled().says("Omitting taints does not");

    let (cluster, group) = (objects(&project, "cluster").remove(0), objects(&project, "group").remove(0));
    let with_status = |group: &Json, status: &str| {
        let mut nodes = group["detailedInfo"].clone();
        nodes[0]["techStatus"] = status.into();
        json!({"detailedInfo": nodes})
    };
    edit_cluster(&project, &json!({"masters": with_status(&cluster["masters"], "DOWN"), "balancer": null}));
    edit_group(&project, &with_status(&group, "STOPPED"));
    project.assert_settled().says("is DOWN").says("is STOPPED").says("load balancer");
}
