//! A cluster's task, and the worker group that it is created with.

use std::time::{Duration, Instant};

use flotilla_testkit::{Effect, Project, Signal, eventually, json};

use crate::fixture::*;

const RUNNING: &str = r#"{"completed":false,"error":"","result":"","stage":"Creating nodes"}"#;

fn cluster_ids(project: &Project) -> Vec<String> {
    objects(project, "cluster").iter().map(|cluster| cluster["id"].to_string()).collect()
}

/// Applies while the task seems to run for ever, and sends a signal. The sandbox finishes the task meanwhile.
fn cut_short(project: &Project, hcl: &str, signal: Signal) {
    project.sandbox().take_requests();
    project.sandbox().inject(fault(reply(200, RUNNING), "tasks/get").always());
    let running = project.configure(hcl).start("apply -auto-approve");
    eventually("the task is polled", || count(project, "tasks/get") > 1);
    let signalled = Instant::now();
    running.signal_group(signal);
    running.wait();
    assert!(signalled.elapsed() < Duration::from_secs(10));
    project.sandbox().clear_faults();
}

/// Leaves a cluster with the fixture's name that no state knows, and gives its id.
fn leave_twin(project: &Project) -> String {
    project.configure(&cluster("")).apply();
    let id = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    id
}

#[test]
fn a_failure_to_remove_temp_never_costs_the_cluster_and_a_later_apply_removes_it() {
    let project = project(&[]);
    let failures = [Effect::Status(500), Effect::Status(409), reply(200, "false"), Effect::HoldRequest];
    for (effect, attempts) in failures.into_iter().zip([4, 1, 1, 1]) {
        let limit = if effect == Effect::HoldRequest { "12s" } else { "10m" };
        project.sandbox().inject(fault(effect, "workersGroupDelete").always());
        let hcl = cluster(&format!("timeouts {{ create = {limit:?} }}"));
        project.configure(&hcl).apply().says("still has the worker group \"temp\"");
        assert_eq!(take_methods(&project), [vec!["create"], vec!["workersGroupDelete"; attempts]].concat());
        assert!(!project.is_tainted(CLUSTER));

        project.sandbox().clear_faults();
        project.apply().says("\"temp\" will be removed").says("0 added, 1 changed, 0 destroyed");
        assert_eq!((cluster_ids(&project), objects(&project, "group")), (vec![project.id(CLUSTER)], vec![]));
        project.assert_settled().never_says("Warning");
        project.destroy();
        take_changes(&project);
    }
}

#[test]
fn temp_is_found_by_its_name_and_need_not_exist() {
    let project = project(&[]);
    cut_short(&project, &cluster(""), Signal::INT);
    eventually("the cluster is built", || !objects(&project, "group").is_empty());
    let first = objects(&project, "group")[0]["id"].to_string();
    project.sandbox().edit("dynamix", "group", &first, &json!({"name": "precious"})).unwrap();
    project.apply();
    assert_eq!(take_methods(&project), ["create"]);
    project.destroy();

    cut_short(&project, &cluster(""), Signal::INT);
    eventually("the cluster is built", || !objects(&project, "group").is_empty());
    project.sandbox().remove("dynamix", "group", &objects(&project, "group")[0]["id"].to_string()).unwrap();
    project.apply().never_says("Warning");
}

#[test]
fn polling_outlasts_faults_and_a_timeout_names_the_task_and_keeps_the_cluster() {
    let project = project(&[]);
    for effect in [Effect::Status(500), Effect::DropRequest, reply(200, "<html>"), Effect::Status(403)] {
        project.sandbox().inject(fault(effect, "tasks/get"));
    }
    project.configure(&cluster("")).apply();
    assert_eq!(cluster_ids(&project), [project.id(CLUSTER)]);
    project.destroy();

    project.sandbox().inject(fault(reply(200, RUNNING), "tasks/get").always());
    let output = project.configure(&cluster(r#"timeouts { create = "3s" }"#)).try_apply().failed();
    output.says("did not finish within 3s").says("Creating nodes (task 00000000-");
    project.sandbox().clear_faults();
    project.run("destroy -auto-approve -refresh=false").succeeded();
    assert_eq!(project.sandbox().objects(), []);
}

#[test]
fn a_lost_reply_makes_no_second_cluster_although_the_first_is_listed_late() {
    let project = project(&["late-listing"]);
    project.sandbox().configure(|settings| settings.operation_ms = 4000);
    project.sandbox().inject(fault(Effect::DropReply, "k8s/create"));
    project.configure(&cluster("num = 3; vins_id = 9")).apply();
    assert_eq!(take_methods(&project), ["create", "workersGroupDelete"]);
    assert_eq!(cluster_ids(&project), [project.id(CLUSTER)]);
}

#[test]
fn a_task_that_names_no_cluster_or_is_forgotten_leads_to_the_new_one_and_never_to_its_twin() {
    let project = project(&["nameless-tasks"]);
    let twin = leave_twin(&project);
    for (signal, is_forgotten) in
        [(Signal::INT, false), (Signal::KILL, false), (Signal::INT, true), (Signal::KILL, true)]
    {
        cut_short(&project, &cluster(""), signal);
        if is_forgotten {
            project.sandbox().inject(fault(Effect::Status(404), "tasks/get").always());
        }
        project.apply();
        assert_eq!(take_methods(&project), ["create", "workersGroupDelete"], "{signal:?} {is_forgotten}");
        project.sandbox().clear_faults();
        project.run("destroy -auto-approve").succeeded();
        assert_eq!(cluster_ids(&project), [twin.as_str()]);
    }
}

#[test]
fn a_failed_task_taints_its_own_remains_and_no_namesake() {
    let project = project(&[]);
    let twin = leave_twin(&project);
    project.sandbox().configure(|settings| settings.operation_ms = 500);
    project.sandbox().inject(fault(Effect::NoCapacity, "k8s/create"));
    let output = project.configure(&cluster("count = 2")).try_apply().failed();
    output.says("not enough resources").says("The cluster is MODELED");
    let instances = project.instances(CLUSTER);
    let mut outcomes: Vec<_> =
        instances.iter().map(|it| (it["attributes"]["status"].as_str(), it["status"].as_str())).collect();
    outcomes.sort();
    assert_eq!(outcomes, [(Some("ENABLED"), None), (Some("MODELED"), Some("tainted"))]);
    project.run("destroy -auto-approve").succeeded();
    assert_eq!(cluster_ids(&project), [twin]);
}

#[test]
fn a_namesake_found_after_an_unwatched_failure_is_pointed_out_and_left_alone() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = project(&[]);
        project.sandbox().inject(fault(Effect::FailOperation, "k8s/create"));
        cut_short(&project, &cluster(""), signal);
        project.apply().says("To manage what exists instead");
        assert_eq!(take_methods(&project), ["create", "create", "workersGroupDelete"]);
    }
}

#[test]
fn what_cannot_work_is_refused_before_anything_is_sent() {
    let project = project(&[]);
    for (arguments, complaint) in [
        (r#"additional_sans = ["a.test", null]"#, "additional_sans must hold no null item"),
        (r#"lb_sysctl_params = [{ key = "a", value = null }]"#, "a key and a value in each item"),
        (
            r#"with_lb = false; lb_sysctl_params = [{ key = "a", value = "1" }]"#,
            "lb_sysctl_params needs a load balancer",
        ),
        ("with_lb = false; ha_mode = true", "ha_mode needs a load balancer"),
    ] {
        project.configure(&cluster(arguments)).try_plan("").failed().says(complaint);
    }
    project.configure(&cluster("ram = 1000")).try_apply().failed().says("multiple of 128").says("Nothing was created");
}
