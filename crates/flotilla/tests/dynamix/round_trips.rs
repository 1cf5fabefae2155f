//! How many requests each step takes, and what happens when a short cut leads nowhere.

use flotilla_testkit::{Effect, Project, eventually, json};

use crate::fixture::*;

/// The methods that a command calls, less the login, in the order of their arrival.
fn calls(project: &Project, command: &str) -> Vec<String> {
    project.sandbox().take_requests();
    project.run(command).succeeded();
    let requests = project.sandbox().take_requests();
    let methods = requests.iter().map(call).filter(|method| !method.ends_with("access_token"));
    methods.map(|method| method.trim_start_matches("k8s/").to_owned()).collect()
}

/// Without a refresh, the requests are the step's own.
const APPLY: &str = "apply -auto-approve -refresh=false";

#[test]
fn each_step_sends_these_requests() {
    let project = project(&[]);
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    let step = |hcl: &str, command: &str| calls(project.configure(hcl), command);
    // The last five requests read the cluster, and arrive in any order. The first two are the plans' look for twins.
    let created = step(&cluster(""), APPLY);
    assert_eq!(
        created[..created.len() - 5],
        ["list", "list", "list", "create", "tasks/get", "get", "workersGroupDelete", "get"]
    );
    assert_eq!(step(&cluster(""), "plan").len(), 5);
    let renamed = cluster(r#"desc = "new""#);
    assert_eq!(step(&renamed, APPLY).len(), 7);

    let (pool, by_name) = (|size| renamed.clone() + &group("pool1", size), "workersGroupGetByName");
    assert_eq!(step(&pool(""), APPLY), ["get", "workersGroupAdd", by_name, by_name, "compute/get"]);
    let grown = ["get", by_name, "workerAdd", by_name, by_name, "compute/get", "compute/get"];
    assert_eq!(step(&pool("num = 2"), APPLY), grown);
    let shrunk = ["get", by_name, "deleteWorkerFromGroup", by_name, by_name, "compute/get"];
    assert_eq!(step(&pool(""), APPLY), shrunk);
    assert_eq!(step(&renamed, APPLY), ["get", "workersGroupDelete", by_name]);
    assert_eq!(step("", APPLY), ["get", "delete", "get"]);
}

#[test]
fn many_groups_share_their_clusters_record() {
    let project = applied(&[], &cluster(""));
    let groups = |size| cluster("") + &group("pool", size).replace("name = \"pool\"", "name = \"pool${count.index}\"");
    for (hcl, command) in [
        (groups("count = 30"), APPLY),
        (groups("count = 30"), "plan -detailed-exitcode"),
        (groups("count = 30; num = 2"), APPLY),
        (cluster(""), APPLY),
    ] {
        let began = std::time::Instant::now();
        let records = calls(project.configure(&hcl), command).iter().filter(|method| *method == "get").count();
        // One for the control plane, and one for the groups every five seconds.
        assert!(records as u64 <= 2 + began.elapsed().as_secs() / 5, "{records} for {command} of {hcl}");
    }
}

#[test]
fn the_record_stands_in_for_a_group_that_cannot_be_had_by_name() {
    for effect in [Effect::Status(404), Effect::Status(400), reply(200, r#"{"masters":{},"workers":[]}"#)] {
        let project = applied(&[], &cluster(""));
        project.sandbox().inject(fault(effect, "workersGroupGetByName").always());
        for size in [3, 2] {
            project.configure(&(cluster("") + &group("pool1", &format!("num = {size}")))).apply();
            assert_eq!(project.attributes(GROUP)["detailed_info"].as_array().unwrap().len(), size);
        }
        project.destroy();
    }
}

#[test]
fn a_change_that_is_refused_because_the_record_was_outdated_waits_and_is_sent_again() {
    let project = applied(&[], &(cluster("") + &group("pool1", "")));
    let id = project.id(CLUSTER).parse::<u64>().unwrap();
    let groups = json!({"workers": objects(&project, "group")});
    let outdated = json!({"id": id, "status": "ENABLED", "techStatus": "STARTED", "k8sGroups": groups});
    project.sandbox().inject(fault(reply(200, &outdated.to_string()), "k8s/get"));
    edit_cluster(&project, &json!({"status": "ENABLING"}));
    let running = project.configure(&cluster("")).start(APPLY);
    eventually("the delete is waiting", || count(&project, "k8s/get") > 3);
    assert_eq!(count(&project, "k8s/workersGroupDelete"), 1);
    edit_cluster(&project, &json!({"status": "ENABLED"}));
    running.wait().succeeded();
    assert_eq!((count(&project, "k8s/workersGroupDelete"), objects(&project, "group")), (2, vec![]));
}
