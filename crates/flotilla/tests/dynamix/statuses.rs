//! What a plan and an apply do about a cluster in each status.

use flotilla_testkit::{Project, eventually, json};

use crate::fixture::*;

fn set_status(project: &Project, status: &str, tech_status: &str) {
    edit_cluster(project, &json!({"status": status, "techStatus": tech_status}));
}

#[test]
fn each_status_has_its_plan_and_no_plan_changes_anything() {
    let project = applied(&[], &(cluster("") + &group("pool1", "")));
    for (status, tech_status, action, warning) in [
        ("MODELED", "STOPPED", "no-op", Some("is MODELED")),
        ("CREATING", "STOPPED", "no-op", None),
        ("CREATED", "STARTED", "no-op", None),
        ("ENABLING", "STARTED", "no-op", None),
        ("ENABLED", "STARTED", "no-op", None),
        ("ENABLED", "STOPPED", "update", None),
        ("DISABLING", "STARTED", "update", None),
        ("DISABLED", "STOPPED", "update", None),
        ("DELETING", "STOPPED", "update", Some("will be restored from the recycle bin")),
        ("DELETED", "STOPPED", "update", Some("will be restored from the recycle bin")),
        ("RESTORING", "STOPPED", "update", None),
        ("DESTROYING", "STOPPED", "no-op", Some("is DESTROYING")),
        ("DESTROYED", "STOPPED", "create", None),
        ("YET_UNHEARD_OF", "STARTED", "no-op", None),
    ] {
        set_status(&project, status, tech_status);
        let plan =
            project.plan().expect(CLUSTER, action).expect(GROUP, if action == "create" { "create" } else { "no-op" });
        assert!(action == "create" || plan.change(CLUSTER)["before"]["status"] == status);
        match warning {
            Some(warning) => plan.output.says(warning),
            None => plan.output.never_says("Warning"),
        };
        assert_eq!(take_changes(&project), [""; 0], "{status}");
    }
}

#[test]
fn a_restore_shows_in_the_plan_and_happens_in_the_apply() {
    let project = applied(&[], &(cluster("") + &group("pool1", "")));
    let ids = [project.id(CLUSTER), project.id(GROUP)];
    edit_cluster(&project, &json!({"status": "DELETED", "techStatus": "STOPPED", "deletedTime": 5, "deletedBy": "x"}));
    project.run("apply -auto-approve -refresh-only").succeeded();
    project.plan().output.says(r#""DELETED" -> "ENABLED""#);
    assert_eq!(take_changes(&project), [""; 0]);
    project.run("apply plan").succeeded();
    assert_eq!(take_methods(&project), ["restore", "enable", "start"]);
    project.assert_settled();
    assert_eq!([project.id(CLUSTER), project.id(GROUP)], ids);

    // A plan that showed no restore does none.
    project.configure(&(cluster(r#"desc = "new""#) + &group("pool1", ""))).plan();
    set_status(&project, "DELETED", "STOPPED");
    project.run("apply plan").failed().says("The cluster is DELETED").says("Plan again");
    assert_eq!(take_changes(&project), [""; 0]);
}

#[test]
fn without_restore_a_deleted_cluster_is_created_anew() {
    let project = applied(&[], &cluster(""));
    set_status(&project, "DELETED", "STOPPED");
    project.configure(&cluster("restore = false")).plan().expect(CLUSTER, "replace");
    project.run("apply plan").succeeded();
    take_changes(&project);
    set_status(&project, "DELETED", "STOPPED");
    project.apply().says("1 added, 0 changed, 0 destroyed");
    assert_eq!(take_methods(&project), ["create", "workersGroupDelete"]);
}

#[test]
fn a_cluster_that_is_half_built_deleted_or_gone_can_be_destroyed() {
    let project = project(&[]);
    for (status, calls) in [("MODELED", &["delete"][..]), ("DELETED", &["delete"]), ("DESTROYED", &[]), ("", &[])] {
        project.configure(&cluster("")).apply();
        take_changes(&project);
        set_status(&project, status, "STOPPED");
        if status.is_empty() {
            project.sandbox().remove("dynamix", "cluster", &project.id(CLUSTER)).unwrap();
        }
        project.run("destroy -auto-approve -refresh=false").succeeded();
        assert_eq!(take_methods(&project), calls, "{status}");
    }
}

#[test]
fn an_apply_waits_out_a_passing_status() {
    let project = applied(&[], &cluster(""));
    for (passing, settled, command, calls) in [
        ("DISABLING", "DISABLED", "apply", &["enable"][..]),
        ("DELETING", "DELETED", "apply", &["restore", "enable", "start"]),
        ("DESTROYING", "DESTROYED", "destroy", &[]),
    ] {
        set_status(&project, passing, "STARTED");
        let running = project.start(&format!("{command} -auto-approve"));
        eventually("the apply is waiting", || count(&project, "k8s/get") > 4);
        assert_eq!(take_changes(&project), [""; 0]);
        set_status(&project, settled, "STARTED");
        running.wait().succeeded();
        assert_eq!(take_methods(&project), calls);
    }
}
