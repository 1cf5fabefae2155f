//! Worker groups.

use flotilla_testkit::{Effect, Project, json};

use crate::fixture::*;

fn with_pool(arguments: &str) -> String {
    cluster("") + &group("pool1", arguments)
}

fn node_ids(project: &Project) -> Vec<flotilla_testkit::Json> {
    each(&project.attributes(GROUP)["detailed_info"], "compute_id")
}

#[test]
fn a_group_grows_by_the_difference_shrinks_from_its_end_and_is_replaced_for_a_new_disk() {
    let project = applied(&[], &with_pool("num = 2"));
    let place = format!("k8sId={}", project.id(CLUSTER));
    let group = format!("workersGroupId={}", project.id(GROUP));
    project.sandbox().inject(fault(Effect::DropReply, "workerAdd"));
    project.configure(&with_pool("num = 5")).apply();
    assert_eq!(take_changes(&project), [format!("k8s/workerAdd {place}&num=3&{group}")]);
    let nodes = node_ids(&project);
    project.configure(&with_pool("num = 3")).apply().says("shrinks from 5 to 3");
    let removal = |at: usize| format!("k8s/deleteWorkerFromGroup {place}&workerId={}&{group}", nodes[at]);
    assert_eq!((take_changes(&project), node_ids(&project)), (vec![removal(4), removal(3)], nodes[..3].to_vec()));

    project.configure(&with_pool("num = 3; disk = 50")).plan().expect(GROUP, "replace");
    project.sandbox().remove("dynamix", "group", &project.id(GROUP)).unwrap();
    project.plan().expect(GROUP, "create");
}

#[test]
fn a_cluster_gets_one_change_at_a_time() {
    // With this variant, the sandbox refuses a change while the task of another runs.
    let project = applied(&["worker-tasks"], &cluster(""));
    project.sandbox().configure(|settings| settings.operation_ms = 300);
    for size in ["num = 1", "num = 2"] {
        let groups: String = ["pool1", "pool2", "pool3"].map(|name| group(name, size)).concat();
        project.configure(&(cluster("") + &groups)).apply();
        assert_eq!(take_changes(&project).len(), 3);
    }
    project.destroy();
}

#[test]
fn a_group_that_cannot_be_made_says_why() {
    let project = applied(&["worker-tasks"], &with_pool(""));
    let second = |name: &str| group("pool2", "").replace("name = \"pool2\"", &format!("name = {name:?}"));
    project.configure(&(with_pool("") + &second("pool1"))).try_apply().failed().says("already exists").says("import {");
    project.sandbox().inject(fault(Effect::NoCapacity, "workersGroupAdd"));
    project.configure(&(with_pool("") + &second("pool2"))).try_apply().failed().says("not enough resources");
    let stopped = cluster("start = false") + &group("pool1", "") + &second("pool2");
    project.configure(&stopped).try_apply().failed().says("Enable and start it");
    assert_eq!(objects(&project, "group").len(), 1);
    project.destroy();
}

#[test]
fn a_group_leaves_state_only_once_the_platform_shows_it_gone() {
    let project = applied(&[], &with_pool(r#"timeouts { delete = "2s" }"#));
    let bare = format!(r#"{{"id":{},"status":"ENABLED","techStatus":"STARTED"}}"#, project.id(CLUSTER));
    project.sandbox().inject(fault(reply(200, &bare), "k8s/get").always());
    project.try_plan("").failed().says("lacks its groups");
    project.sandbox().clear_faults();
    project.sandbox().inject(fault(reply(200, "true"), "workersGroupDelete"));
    project.configure(&cluster("")).try_apply().failed().says("did not finish within 2s").says("It stays in state");
}

#[test]
fn the_platforms_own_labels_and_spelling_never_change_a_group_even_after_an_import() {
    let arguments = r#"labels = ["a=1", "b=2"]; cloud_init = "{timezone: UTC}""#;
    let project = applied(&["platform-labels"], &with_pool(arguments));
    let id = project.id(GROUP);
    project.sandbox().edit("dynamix", "group", &id, &json!({"userData": "timezone: UTC\n"})).unwrap();
    project.assert_settled().never_says("Warning");
    project.configure(&with_pool(r#"labels = ["a=1"]"#)).plan().expect(GROUP, "replace");

    project.configure(&with_pool(arguments)).run(&format!("state rm {GROUP}")).succeeded();
    project.run(&format!("import {GROUP} pool#x")).failed().says("is not the id of a worker group");
    project.run(&format!("import {GROUP} {id}")).succeeded();
    project.apply().says("has more labels than are configured");
    project.assert_settled().never_says("Warning");
    assert_eq!((project.id(GROUP), take_changes(&project)), (id, vec![]));
    project.configure(&with_pool(r#"labels = ["c=3"]"#)).plan().expect(GROUP, "replace");
}
