//! Interrupted and killed applies: what is resumed, and what must never be adopted.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::{Cli, Effect, Fault, Project, Running, Signal, Way, eventually, tools};

const APPLY: &str = "apply -auto-approve";

/// A project whose cluster exists, and whose configuration adds pools.
fn ready_for(way: Way, pools: &str) -> Project {
    let project = Project::new(Cli::Tofu, way);
    project.require("oracle/oci");
    project.configure(&oke::cluster("")).apply();
    project.configure(pools);
    project
}

/// Starts an apply, and returns once this many pools exist and the run is stuck on a request like this.
fn stuck(project: &Project, method: &str, path: &str, pools: usize) -> Running {
    project.sandbox().inject(Fault::new(Effect::HoldReply).on(method, path).always());
    let running = project.start(APPLY);
    project.await_faults();
    eventually("the pools exist", || oke::pool_ids(project).len() == pools);
    project.sandbox().clear_faults();
    running
}

fn kill(running: Running) {
    running.signal_group(Signal::KILL);
    running.wait();
}

/// Checks that each pool in the sandbox is in state exactly once.
#[track_caller]
fn assert_one_to_one(project: &Project, count: usize) {
    let ids = project.instances(POOL).into_iter().map(|pool| pool["attributes"]["id"].as_str().unwrap().to_owned());
    let mut ids: Vec<_> = ids.collect();
    ids.sort();
    assert_eq!((ids.len(), &ids), (count, &oke::pool_ids(project)));
}

#[test]
fn an_interrupt_keeps_the_object_untainted_and_dependants_wait_for_it() {
    let ways =
        [(Way::Wrapped, Signal::INT, true), (Way::Wrapped, Signal::TERM, false), (Way::Installed, Signal::TERM, true)];
    for (way, signal, is_for_group) in ways {
        let project = Project::new(Cli::Tofu, way);
        project.require("oracle/oci");
        project.sandbox().configure(|settings| settings.operation_ms = 4000);
        let running = project.configure(&oke::pool(1, "")).start(APPLY);
        eventually("the wait has begun", || {
            project.sandbox().requests().iter().any(|request| request.path.contains("/workRequests/"))
        });
        project.sandbox().configure(|settings| settings.operation_ms = 20);
        if is_for_group {
            running.signal_group(signal)
        } else {
            running.signal_leader(signal)
        }
        running.wait().never_says("Two interrupts").says("is still being created");
        assert!(!project.is_tainted(CLUSTER));
        let id = project.id(CLUSTER);

        project.apply().says("1 added, 1 changed, 0 destroyed");
        assert_eq!(project.id(CLUSTER), id);
        // The sandbox refuses a pool while its cluster is being created.
        assert!(project.sandbox().requests().iter().all(|request| request.status != Some(409)));
        project.assert_settled();
    }
}

#[test]
fn a_stop_does_not_wait_for_a_reply_that_never_comes() {
    let project = ready_for(Way::Wrapped, &oke::pool(1, ""));
    let running = stuck(&project, "POST", "/nodePools", 1);
    let began = Instant::now();
    running.signal_group(Signal::INT);
    running.wait().failed().says("may have accepted the request");
    // The request's own timeout is a minute.
    assert!(began.elapsed() < Duration::from_secs(30));
    project.apply();
    assert_one_to_one(&project, 1);
}

#[test]
fn a_create_that_fails_after_its_apply_was_interrupted_is_replaced() {
    let project = ready_for(Way::Wrapped, &oke::pool(1, ""));
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/nodePools"));
    let running = stuck(&project, "GET", "/workRequests/", 1);
    running.signal_group(Signal::INT);
    running.wait();
    eventually("it has failed", || {
        project.sandbox().objects().iter().any(|record| record.body["lifecycleState"] == "FAILED")
    });
    project.plan().expect(POOL, "replace").output.says("failed after its apply was interrupted");
    project.run("apply plan").succeeded();
    assert_one_to_one(&project, 1);
}

#[test]
fn two_identical_pools_killed_in_mid_create_are_both_resumed() {
    for (way, method, path) in [(Way::Wrapped, "POST", "/nodePools"), (Way::Installed, "GET", "/nodePools/")] {
        let project = ready_for(way, &oke::pool(1, "count = 2"));
        kill(stuck(&project, method, path, 2));
        project.flotilla("doctor").failed().says("a run died while creating oci_containerengine_node_pool");
        project.apply().never_says("already exists");
        assert_one_to_one(&project, 2);
        eventually("the journal is settled", || project.flotilla("doctor").code == Some(0));
    }
}

#[test]
fn a_pool_that_had_finished_when_the_cli_was_killed_is_not_made_again() {
    for way in [Way::Wrapped, Way::Installed] {
        let slow = |command: &str| {
            let provisioner = format!("provisioner \"local-exec\" {{ command = \"{command}\" }}");
            oke::pool(1, "")
                + &format!("resource \"terraform_data\" \"after\" {{\ninput = {POOL}.id\n{provisioner}\n}}")
        };
        let project = ready_for(way, &slow("touch begun; sleep 600"));
        let before = project.state();
        let running = project.start(APPLY);
        eventually("the pool is done", || project.path("begun").exists());
        kill(running);
        // Whether the CLI had saved by then is a matter of timing, so the test settles it.
        project.write("terraform.tfstate", &before.to_string());
        project.configure(&slow("true")).apply();
        assert_one_to_one(&project, 1);
    }
}

#[test]
fn on_a_fresh_machine_the_plan_warns_and_its_import_block_works() {
    let project = ready_for(Way::Wrapped, &oke::pool(1, ""));
    kill(stuck(&project, "GET", "/workRequests/", 1));
    std::fs::remove_dir_all(project.path(".terraform")).unwrap();
    let block =
        format!("import {{ to = oci_containerengine_node_pool.<name> id = \"{}\" }}", oke::pool_ids(&project)[0]);
    project.try_plan("").succeeded().says("The node pool \"workers\" already exists").says(&block);
    project.write("import.tf", &block.replace("<name>", "main\n").replace(['{'], "{\n").replace('}', "\n}"));
    project.apply().says("1 imported, 0 added");
}

#[test]
fn a_twin_never_takes_an_object_that_state_has_even_when_a_target_hides_it() {
    let project = ready_for(Way::Wrapped, &oke::pool(1, "count = 1"));
    kill(stuck(&project, "POST", "/nodePools", 1));
    project.run(&format!("import {POOL}[0] {}", oke::pool_ids(&project)[0])).succeeded();
    project.configure(&oke::pool(1, "count = 2")).run(&format!("{APPLY} -target={POOL}[1]")).succeeded();
    assert_one_to_one(&project, 2);
}

#[test]
fn identical_instances_and_replacements_stay_distinct_and_cause_no_warning() {
    let pools = |count| oke::pool(1, &format!("count = {count}\nlifecycle {{ create_before_destroy = true }}"));
    for way in [Way::Wrapped, Way::Installed] {
        let project = ready_for(way, &pools(2));
        project.apply();
        project.configure(&pools(3)).apply().never_says("already exists");
        let before = oke::pool_ids(&project);
        project.run(&format!("{APPLY} -replace={POOL}[0]")).succeeded().never_says("already exists");
        assert_one_to_one(&project, 3);
        assert_ne!(oke::pool_ids(&project), before);
    }
}

#[test]
fn a_destroyed_object_is_not_resumed() {
    let project = ready_for(Way::Wrapped, &oke::pool(1, ""));
    kill(stuck(&project, "POST", "/nodePools", 1));
    let first = oke::pool_ids(&project).remove(0);
    project.run(&format!("import {POOL} {first}")).succeeded();
    project.run(&format!("destroy -auto-approve -target={POOL}")).succeeded();
    project.apply();
    assert_one_to_one(&project, 1);
    assert_ne!(project.id(POOL), first);
}

#[test]
fn an_object_removed_from_state_after_a_clean_apply_is_not_taken_back() {
    for way in [Way::Wrapped, Way::Installed] {
        let project = ready_for(way, &oke::pool(1, ""));
        project.apply();
        project.run(&format!("state rm {POOL}")).succeeded();
        project.apply().says("already exists");
        assert_eq!(oke::pool_ids(&project)[1..], [project.id(POOL)]);
    }
}

/// The ids of the clusters in the project's sandbox.
fn clusters(project: &Project) -> BTreeSet<String> {
    project.sandbox().objects().into_iter().map(|record| record.id).collect()
}

fn stuck_on_cluster() -> (Project, Running) {
    let project = oke::project();
    project.configure(&oke::cluster(""));
    let running = stuck(&project, "GET", "/clusters/", 0);
    (project, running)
}

#[test]
fn another_workspace_does_not_resume_it() {
    let (project, running) = stuck_on_cluster();
    kill(running);
    project.run("workspace new other").succeeded();
    project.apply();
    assert_eq!(clusters(&project).len(), 2);
    project.run("workspace select default").succeeded();
    project.apply();
    assert_eq!(clusters(&project).first(), Some(&project.id(CLUSTER)));
}

#[test]
fn a_concurrent_run_does_not_take_a_live_runs_object() {
    let (project, _running) = stuck_on_cluster();
    project.run(&format!("{APPLY} -state=second.tfstate")).succeeded();
    assert_eq!(clusters(&project).len(), 2);
}

#[test]
fn another_account_does_not_resume_it_or_forget_it() {
    let (mut project, running) = stuck_on_cluster();
    kill(running);
    let (own, other) = (project.variables.clone(), oke::project());
    project
        .variables
        .extend(other.variables.clone().into_iter().filter(|(name, _)| name.contains("OCI_") || name.contains("HOST")));
    project.run(&format!("{APPLY} -state=other.tfstate")).succeeded();
    assert_eq!(clusters(&other).len(), 1);
    project.variables = own;
    project.apply();
    assert_eq!(clusters(&project), [project.id(CLUSTER)].into());
}

#[test]
fn a_killed_run_is_resumed_with_a_remote_backend() {
    let project = oke::project();
    project.mock_backend();
    project.configure(&oke::pool(1, "count = 2")).run("init").succeeded();
    project.run(&format!("{APPLY} -target={POOL}[0]")).succeeded();
    kill(stuck(&project, "POST", "/nodePools", 2));
    project.apply();
    assert_eq!(oke::pool_ids(&project).len(), 2);
    project.destroy();
}

#[test]
fn two_hundred_pools_apply_through_throttling_and_dropped_connections() {
    let project = ready_for(Way::Wrapped, &oke::pool(1, "count = 200"));
    for (effect, chance) in
        [(Effect::Throttle { retry_after: 0 }, 0.2), (Effect::DropRequest, 0.03), (Effect::DropReply, 0.035)]
    {
        project.sandbox().inject(Fault { chance: Some(chance), ..Fault::new(effect).always() });
    }
    project.run(&format!("{APPLY} -parallelism=50")).succeeded();
    assert!(project.sandbox().clear_faults().iter().all(|fault| fault.fired > 10));
    assert_one_to_one(&project, 200);
}

#[test]
fn another_state_file_does_not_resume_it() {
    let (project, running) = stuck_on_cluster();
    kill(running);
    project.run(&format!("{APPLY} -state=second.tfstate")).succeeded();
    assert_eq!(clusters(&project).len(), 2);
}

#[test]
fn a_work_request_that_names_nothing_never_leads_to_an_older_namesake() {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    let older = clusters(&project);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    let reply = |status, body: &str| {
        let headers = [("opc-work-request-id".into(), "request".into())].into();
        Fault::new(Effect::Reply { status, body: body.into(), headers }).always()
    };
    for outcome in [
        reply(200, r#"{"status": "FAILED"}"#),
        reply(200, r#"{"status": "SUCCEEDED"}"#),
        reply(404, r#"{"code": "NotAuthorizedOrNotFound"}"#),
    ] {
        project.sandbox().inject(reply(202, "").on("POST", "/clusters"));
        project.sandbox().inject(outcome.on("GET", "/workRequests/request"));
        project.try_apply().failed();
        project.run("destroy -auto-approve").succeeded();
        project.sandbox().clear_faults();
        assert_eq!(clusters(&project), older);
    }
}

#[test]
fn a_create_whose_state_could_not_be_saved_is_resumed() {
    for way in [Way::Wrapped, Way::Installed] {
        let project = Project::new(Cli::Tofu, way);
        project.require("oracle/oci");
        let refuses_to_save = project.mock_backend();
        project.configure(&oke::cluster("")).run("init").succeeded();
        refuses_to_save.store(true, Ordering::Relaxed);
        project.try_apply().failed().says("errored.tfstate");
        refuses_to_save.store(false, Ordering::Relaxed);
        eventually("the run has ended", || crate::processes_in(&project.path("")).is_empty());
        project.apply();
        assert_eq!(clusters(&project).len(), 1);
    }
}

#[test]
fn an_edited_secret_keeps_a_killed_create_from_being_resumed_without_it() {
    let project = Project::wrapped("aliyun/alicloud");
    let case = |name| {
        std::fs::read_to_string(tools::repository().join("crates/platforms/alicloud/acceptance/node-pool").join(name))
            .unwrap()
    };
    project.write("base.tf", &case("base.tf"));
    project.apply();
    project.configure(&case("1-create.tf"));
    kill(stuck(&project, "GET", "/nodepools/", 1));
    project
        .configure(&case("1-create.tf").replace("S3cret-marker", "S3cret-marker2"))
        .try_apply()
        .failed()
        .says("already exists");
}
