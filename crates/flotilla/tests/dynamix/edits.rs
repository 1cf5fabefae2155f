//! Changing and deleting a control plane.

use flotilla_testkit::{Effect, Json, json};

use crate::fixture::*;

#[test]
fn three_masters_become_one_by_fresh_ids_and_one_cannot_become_three() {
    let project = applied(&[], &cluster("num = 3"));
    let (before, id) = (project.attributes(CLUSTER), project.id(CLUSTER));
    project.configure(&cluster("num = 1")).plan().expect(CLUSTER, "update").output.says("shrinks from 3 to 1");

    // Between plan and apply the platform comes to list them the other way round.
    let mut masters = objects(&project, "cluster")[0]["masters"]["detailedInfo"].as_array().unwrap().clone();
    masters.reverse();
    edit_cluster(&project, &json!({"masters": {"detailedInfo": masters}}));
    project.run("apply plan").succeeded();
    let (ids, group) = (each(&before["detailed_info"], "compute_id"), &before["master_group_id"]);
    let removal = format!("k8sId={id}&masterGroupId={group}&masterIds={}&masterIds={}", ids[1], ids[0]);
    assert_eq!(take_changes(&project), [format!("k8s/deleteMasterFromGroup {removal}")]);
    assert_eq!(each(&project.attributes(CLUSTER)["detailed_info"], "compute_id"), [ids[2].clone()]);

    project.configure(&cluster("num = 3")).try_plan("").failed().says("The masters cannot grow from 1 to 3");
}

#[test]
fn masters_that_stay_although_the_platform_agreed_fail_the_apply() {
    let project = applied(&[], &cluster("num = 3"));
    project.sandbox().inject(fault(reply(200, "true"), "deleteMasterFromGroup"));
    project.configure(&cluster(r#"num = 1; timeouts { update = "2s" }"#)).try_apply().failed();
    assert_eq!(project.attributes(CLUSTER)["num"], 3);
}

#[test]
fn a_description_is_changed_and_its_removal_leaves_no_lasting_difference() {
    for (variants, is_kept) in [(&[][..], true), (&["empty-desc-clears"], false)] {
        let project = applied(variants, &cluster(r#"desc = "old""#));
        let id = project.id(CLUSTER);
        project.configure(&cluster(r#"desc = "new""#)).apply();
        let output = project.configure(&cluster("")).apply();
        assert_eq!(
            take_changes(&project),
            [format!("k8s/update desc=new&k8sId={id}"), format!("k8s/update desc=&k8sId={id}")]
        );
        assert_eq!(output.text().contains("The platform kept the cluster's description"), is_kept);
        project.assert_settled().never_says("Warning");
        edit_cluster(&project, &json!({"desc": "edited elsewhere"}));
        project.plan().expect(CLUSTER, "update");
    }
}

#[test]
fn sysctl_parameters_reach_the_balancer_under_either_name_of_the_method() {
    let with =
        |value: &str| cluster(&format!(r#"lb_sysctl_params = [{{ key = "vm.swappiness", value = "{value}" }}]"#));
    let project = applied(&[], &with("10"));
    let held = || objects(&project, "cluster")[0]["balancer"]["sysctlParams"]["vm.swappiness"].clone();
    assert_eq!(held(), "10");
    project.configure(&with("20")).apply();
    assert_eq!((take_methods(&project), held()), (vec!["updateSysctlParams".into()], json!("20")));
    project.sandbox().configure(|settings| settings.variants = ["old-release".into()].into());
    project.configure(&with("30")).apply();
    assert_eq!((take_methods(&project).pop().unwrap(), held()), ("updateSysctParams".into(), json!("30")));
    project.configure(&cluster("")).apply().says("Removing a sysctl parameter resets nothing");
    assert_eq!(take_changes(&project), [""; 0]);
}

#[test]
fn power_is_switched_in_order_and_only_where_it_does_not_hold() {
    let project = applied(&["disable-stops-nodes"], &cluster(""));
    for (arguments, calls) in [
        ("enabled = false; start = false", &["stop", "disable"][..]),
        ("enabled = false; start = true", &["enable", "start", "disable"]),
        ("enabled = true; start = false", &["enable"]),
        ("", &["start"]),
    ] {
        project.configure(&cluster(arguments)).apply();
        project.assert_settled().never_says("Warning");
        assert_eq!(take_methods(&project), calls, "{arguments}");
    }
    project.sandbox().inject(fault(reply(200, "false"), "k8s/stop"));
    project.configure(&cluster("start = false")).try_apply().failed().says("answered k8s/stop with false");
    project.try_plan("-refresh=false").succeeded().says("1 to change");
}

#[test]
fn a_delete_is_final_unless_the_recycle_bin_is_asked_for() {
    let project = project(&[]);
    for (arguments, flag) in [("", "true"), ("permanently = false", "false")] {
        project.configure(&cluster(arguments)).apply();
        let id = project.id(CLUSTER);
        project.destroy();
        assert_eq!(take_changes(&project).pop().unwrap(), format!("k8s/delete k8sId={id}&permanently={flag}"));
    }
}

#[test]
fn a_cluster_without_a_balancer_is_read_without_one_and_zero_leaves_a_choice_to_the_platform() {
    let hcl = cluster("with_lb = false; extnet_id = 0; vins_id = 0; disk = 0");
    let project = applied(&[], &hcl);
    project.assert_settled();
    let id = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.run(&format!("import {CLUSTER} {id}")).succeeded();
    project.assert_settled();
    let state = project.attributes(CLUSTER);
    assert_eq!(
        json!([state["extnet_id"], state["disk"], state["lb_id"], count(&project, "lb/get")]),
        json!([1, 10, 0, 0])
    );

    // The platform never reports these, so an imported cluster is believed to have them.
    project.configure(&hcl.replace("disk = 0", r#"additional_sans = ["a.test"]"#)).apply().says("taken on trust");
    project
        .configure(&hcl.replace("disk = 0", r#"additional_sans = ["b.test"]"#))
        .try_plan("")
        .failed()
        .says("cannot be changed");
}

#[test]
fn the_kubeconfig_is_sensitive_and_outlasts_a_failed_read() {
    let project = applied(&[], &cluster(""));
    let kubeconfig = project.attributes(CLUSTER)["kubeconfig"].clone();
    assert!(kubeconfig.as_str().unwrap().contains("client-key-data"));
    project.run("show").succeeded().never_says("client-key-data");
    project.sandbox().inject(fault(Effect::Status(500), "getConfig").always());
    project.apply().says("could not be read");
    assert_eq!(project.attributes(CLUSTER)["kubeconfig"], kubeconfig);
}

#[test]
fn the_reads_of_a_refresh_take_two_rounds() {
    const LATENCY_MS: i64 = 1000;
    let project = applied(&[], &cluster("num = 3"));
    project.sandbox().configure(|settings| settings.latency_ms = LATENCY_MS as u64);
    project.assert_settled();
    let mut rounds: Vec<Vec<&str>> = Vec::new();
    let (requests, mut began) = (project.sandbox().requests(), 0);
    for request in requests.iter().skip(1) {
        if request.time - began >= LATENCY_MS {
            began = request.time;
            rounds.push(Vec::new());
        }
        rounds.last_mut().unwrap().push(call(request));
    }
    rounds.iter_mut().for_each(|round| round.sort_unstable());
    assert_eq!(
        rounds,
        [&["k8s/get", "k8s/getConfig", "k8s/list"][..], &["compute/get", "compute/get", "compute/get", "lb/get"]]
    );
}

#[test]
fn state_of_another_shape_opens_with_an_empty_plan() {
    let project = applied(&[], &cluster(""));
    let mut state = project.state();
    let instance = &mut state["resources"][0]["instances"][0];
    instance.as_object_mut().unwrap().remove("private");
    let attributes = instance["attributes"].as_object_mut().unwrap();
    attributes.retain(|_, value| !value.is_null());
    attributes.insert("acl".into(), json!([attributes["acl"]]));
    attributes.insert("added_in_some_release".into(), true.into());
    project.write("terraform.tfstate", &state.to_string());
    project.try_plan("-detailed-exitcode -refresh=false").succeeded();
    project.assert_settled();
}

#[test]
fn state_is_written_at_version_0_and_version_1_opens_once_it_is_lowered() {
    fn renumbered(mut state: Json, from: u64, to: u64) -> String {
        for resource in state["resources"].as_array_mut().unwrap() {
            assert_eq!(std::mem::replace(&mut resource["instances"][0]["schema_version"], to.into()), from);
        }
        state["serial"] = (state["serial"].as_u64().unwrap() + 1).into();
        state.to_string()
    }
    let project = applied(&[], &(cluster("") + &group("pool1", "")));
    project.write("terraform.tfstate", &renumbered(project.state(), 0, 1));
    project.try_plan("").failed().says("managed by newer provider version");
    let pulled = serde_json::from_str(&project.run("state pull").succeeded().stdout).unwrap();
    project.write("state.json", &renumbered(pulled, 1, 0));
    project.run("state push state.json").succeeded();
    project.assert_settled();
}
