//! Rolls: their scope, their queue, and that none is lost.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Effect, Fault, Json, Project, Signal, Way, json};

use crate::ocean::{CLUSTER, GROUP, answer, applied, block, cluster, edit, group, refusal, take_bodies};

/// A version for the nodes, and an unconditioned policy with these further arguments.
fn rolling(version: u32, policy: &str) -> String {
    format!(
        "kubernetes_version = \"1.{version}\"\n{}",
        block("update_policy", &format!("should_roll = true\n{policy}"))
    )
}

fn upgrade(project: &Project, version: u32, policy: &str) {
    project.configure(&cluster(&rolling(version, policy)));
}

fn take_rolls(project: &Project) -> Vec<Json> {
    take_bodies(project, "POST")
}

#[test]
fn a_roll_has_spots_defaults_and_its_groups_scope_unless_others_are_written() {
    let with_group = |version, policy: &str| cluster("") + &group(&rolling(version, policy));
    let project = applied(&with_group(1, ""));
    project.configure(&with_group(2, "")).apply().says("replaces every node of the group");
    assert_eq!(take_rolls(&project), [json!({"vngIds": [project.id(GROUP)]})]);

    let written = "respect_pdb = false\nbatch_size_percentage = 0\nnode_names = [\"aks-1\"]\nvng_ids = []";
    project.configure(&with_group(3, &block("roll_config", written))).apply().says("replaces the nodes of aks-1");
    assert_eq!(take_rolls(&project), [json!({"respectPdb": false, "batchSizePercentage": 0, "nodeNames": ["aks-1"]})]);
    // State still holds false here, as the vendor's does for a value that was never written.
    project.configure(&with_group(4, &block("roll_config", "node_names = [\"aks-1\"]"))).apply();
    assert_eq!(take_rolls(&project), [json!({"nodeNames": ["aks-1"]})]);

    project.configure(&with_group(4, &block("roll_config", "node_names = [\"a\"]\nnode_pool_names = [\"b\"]")));
    project.try_plan("").failed().says("only one scope");
}

#[test]
fn editing_the_policy_alone_sends_nothing_and_no_nodes_mean_no_roll() {
    let filters = block("filters", "series = [\"D v3\"]");
    let empty = |version, policy: &str| cluster(&format!("max_count = 0\n{filters}{}", rolling(version, policy)));
    let project = applied(&empty(1, ""));
    project
        .configure(&empty(1, &block("roll_config", "comment = \"new\"")))
        .apply()
        .says("1 changed")
        .never_says("Warning");
    assert!(project.sandbox().take_requests().iter().all(|request| request.method == "GET"));
    project.configure(&empty(2, "")).apply();
    assert_eq!(project.sandbox().requests().iter().filter(|request| request.status == Some(400)).count(), 1);
    project.assert_settled();
}

#[test]
fn a_refused_roll_stays_pending_until_it_is_started_or_called_off() {
    let project = applied(&cluster(&rolling(1, "")));
    project.sandbox().inject(refusal("GENERAL_ERROR", "not now").on("PUT", "/cluster"));
    upgrade(&project, 2, "");
    project.try_apply().failed();
    assert_eq!(project.attributes(CLUSTER)["pending_roll"], Json::Null);

    let refuse_roll = || {
        project.sandbox().inject(refusal("GENERAL_ERROR", "not now").on("POST", "/roll"));
        project.try_apply().failed().says("not now").says("The next apply starts it");
        project.sandbox().take_requests();
    };
    refuse_roll();
    project.plan().expect(CLUSTER, "update").output.says("An earlier roll was not started");
    project.run("apply plan").succeeded();
    let writes = project.sandbox().take_requests().into_iter().filter(|request| request.method != "GET");
    assert_eq!(writes.map(|write| write.body).collect::<Vec<_>>(), [json!({})]);
    project.assert_settled();

    upgrade(&project, 3, "");
    refuse_roll();
    project.configure(&cluster("kubernetes_version = \"1.3\"")).apply();
    assert_eq!(take_rolls(&project).len(), 0);
    project.assert_settled();
}

#[test]
fn a_roll_that_fails_later_is_seen_and_repeated_but_a_partial_one_is_only_reported() {
    let project = applied(&cluster(&rolling(1, "")));
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/roll"));
    upgrade(&project, 2, "");
    project.apply();
    project.sandbox().inject(answer(&json!([{"id": "scr-1"}])).on("GET", "/roll/"));
    project.apply().says("0 changed").never_says("Warning");
    project.sandbox().inject(Fault::new(Effect::NoCapacity).on("POST", "/roll"));
    project.apply().says("FAILED, 1 of 2 nodes replaced").says("1 changed");
    project.apply().says("NOT_REPLACED_DUE_TO_PDB").says("0 changed");
    assert_eq!(take_rolls(&project).len(), 2);
    project.assert_settled().says("PARTLY_COMPLETED, 1 of 2 nodes replaced (NOT_REPLACED_DUE_TO_PDB: aks-");
    assert_eq!(project.sandbox().take_requests().len(), 1, "a roll whose end was seen is not asked about");
    project.configure(&cluster(&rolling(2, "").replace("true", "false"))).apply();
    project.assert_settled().never_says("Warning");
}

#[test]
fn an_apply_can_wait_for_its_roll() {
    let project = applied(&cluster(&rolling(1, "")));
    project.sandbox().configure(|settings| settings.operation_ms = 500);
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/roll"));
    upgrade(&project, 2, "wait_for_roll = true");
    project.try_apply().failed().says("COULD_NOT_BE_REPLACED").says("rolls again");
    project.apply().says("1 changed");
    assert_eq!(take_rolls(&project).len(), 2);
    project.assert_settled().never_says("Warning");
    assert_eq!(project.sandbox().take_requests().len(), 1, "the apply has seen the roll end");
}

#[test]
fn the_groups_of_one_cluster_roll_one_after_another() {
    let groups = |version| cluster("") + &group(&format!("count = 3\n{}", rolling(version, "")));
    let project = applied(&groups(1));
    project.sandbox().configure(|settings| settings.operation_ms = 300);
    project.configure(&groups(2)).apply();
    let rolls: Vec<_> =
        project.sandbox().take_requests().into_iter().filter(|request| request.method == "POST").collect();
    assert_eq!(rolls.iter().map(|roll| roll.status).collect::<Vec<_>>(), [Some(200); 3]);
    for group in project.instances(GROUP) {
        assert!(rolls.iter().any(|roll| roll.body["vngIds"] == json!([group["attributes"]["id"]])));
    }
}

#[test]
fn neither_a_lost_reply_nor_an_interrupt_nor_a_full_queue_loses_or_doubles_a_roll() {
    let project = applied(&cluster(&rolling(1, "")));
    project.sandbox().inject(Fault::new(Effect::DropReply).on("POST", "/roll"));
    upgrade(&project, 2, "");
    project.apply();
    assert_eq!(take_rolls(&project).len(), 1);

    project.sandbox().clear_faults();
    project.sandbox().inject(Fault::new(Effect::HoldReply).on("PUT", "/cluster"));
    upgrade(&project, 3, "");
    let running = project.start("apply -auto-approve");
    project.await_faults();
    running.signal_group(Signal::INT);
    running.wait().failed();
    project.sandbox().configure(|settings| settings.operation_ms = 3_600_000);
    project.apply();
    assert_eq!(take_rolls(&project).len(), 1);

    project.configure(&cluster(&(rolling(4, "") + &block("timeouts", "update = \"1s\""))));
    project.try_apply().failed().says("waiting for the end of roll scr-");
    project.plan().expect(CLUSTER, "update");
    assert_eq!(take_bodies(&project, "PUT").len(), 0);
}

/// Kills an apply once Spot has carried out this request.
fn kill_after(project: &Project, method: &str, path: &str) {
    project.sandbox().inject(Fault::new(Effect::HoldReply).on(method, path));
    let running = project.start("apply -auto-approve");
    project.await_faults();
    running.signal_group(Signal::KILL);
    running.wait();
    project.sandbox().clear_faults();
}

#[test]
fn a_kill_neither_loses_nor_doubles_a_roll_and_an_edit_elsewhere_starts_none() {
    let with_group = |arguments: &str| cluster("") + &group(arguments);
    let project = applied(&with_group(&rolling(1, "")));
    project.configure(&with_group(&rolling(2, "")));
    kill_after(&project, "PUT", "/virtualNodeGroup");
    project.plan().expect(GROUP, "update").output.says("An earlier roll was not started");
    project.apply();
    assert_eq!(take_rolls(&project), [json!({"vngIds": [project.id(GROUP)]})]);

    project.configure(&with_group(&rolling(3, "")));
    kill_after(&project, "POST", "/roll");
    project.apply();
    assert_eq!(take_rolls(&project).len(), 1);

    project.configure(&with_group(&rolling(4, "")));
    kill_after(&project, "PUT", "/virtualNodeGroup");
    project.configure(&with_group("kubernetes_version = \"1.4\"")).apply();
    project.configure(&with_group(&rolling(4, ""))).apply();
    edit(&project, "group", &json!({"nodePoolProperties": {"kubernetesVersion": "1.5"}}));
    project.configure(&with_group(&rolling(5, ""))).assert_settled();
    assert_eq!(take_rolls(&project).len(), 0);
}

#[test]
fn beside_a_locked_release_a_roll_stays_pending_in_a_state_that_the_vendor_can_read() {
    let mut project = Project::new(Cli::Tofu, Way::Wrapped);
    let dump: Json = recording("spotinst", "schema.json").parse().unwrap();
    let schema = dump["provider_schemas"]["registry.opentofu.org/spotinst/spotinst"].clone();
    project.lock_release("spotinst/spotinst", "1.230.0", schema);
    project.configure(&cluster(&rolling(1, ""))).apply();
    project.sandbox().inject(refusal("GENERAL_ERROR", "not now").on("POST", "/roll"));
    upgrade(&project, 2, "");
    project.try_apply().failed().says("The next apply starts it");
    project.plain("show -json").succeeded().never_says("pending_roll");

    project.sandbox().take_requests();
    project.plan().expect(CLUSTER, "update").output.says("An earlier roll was not started");
    project.run("apply plan").succeeded();
    assert_eq!(take_rolls(&project), [json!({})]);
    assert_eq!(project.attributes(CLUSTER)["update_policy"][0]["should_roll"], true);
    project.assert_settled();
}
