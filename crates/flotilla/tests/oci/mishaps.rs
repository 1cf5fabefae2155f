//! Replies that are lost, late or empty while the service is at work.

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::{Effect, Fault, Project, Signal, eventually};

use crate::companions::{MANAGER, on_cluster, posted_actions};
use crate::defects::{bodies, refusal};

fn answer(body: &str) -> Fault {
    Fault::new(Effect::Reply { status: 200, body: body.into(), headers: Default::default() }).always()
}

/// Starts an apply, and signals it once a request like this has taken effect.
fn signal_at(project: &Project, method: &str, path: &str, signal: Signal) {
    project.sandbox().inject(Fault::new(Effect::HoldReply).on(method, path));
    let running = project.start("apply -auto-approve");
    project.await_faults();
    running.signal_group(signal);
    running.wait();
}

#[test]
fn a_change_whose_reply_is_lost_is_awaited_before_it_is_sent_again() {
    let project = oke::project();
    project.configure(&oke::pool(1, "")).apply();
    project.sandbox().configure(|settings| settings.operation_ms = 1000);
    let migration = r#"endpoint_config { subnet_id = "ocid1.subnet.oc1.iad.a" }"#;
    for (method, path) in [("POST", "/migrateToNativeVcn"), ("PUT", "/clusters/"), ("PUT", "/nodePools/")] {
        project.sandbox().inject(Fault::new(Effect::DropReply).on(method, path));
    }
    project.sandbox().take_requests();
    let upgraded = oke::cluster(migration).replace("v1.32.1", "v1.33.1");
    project.configure(&oke::pool(2, "").replace(&oke::cluster(""), &upgraded)).apply();
    let sent = project.sandbox().take_requests().into_iter().filter(|request| request.method != "GET");
    // Neither the migration nor the upgrade is repeated. The size is, once the pool has come to rest.
    assert_eq!(sent.map(|request| request.status).collect::<Vec<_>>(), [None, None, None, Some(202)]);
    project.assert_settled();
}

#[test]
fn an_update_that_fails_after_its_apply_was_interrupted_is_reported() {
    let project = oke::project();
    project.configure(&oke::pool(1, "")).apply();
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("PUT", "/nodePools/"));
    signal_at(project.configure(&oke::pool(2, "")), "GET", "/workRequests/", Signal::INT);
    eventually("it has failed", || project.sandbox().objects().iter().all(|it| it.body["lifecycleState"] == "ACTIVE"));
    project.plan().expect(POOL, "update").output.says("failed after its apply had ended").says("ended as FAILED");
}

#[test]
fn a_new_object_and_its_work_request_may_take_a_while_to_become_visible() {
    let project = oke::project();
    for path in ["/workRequests/", "/clusters/"] {
        project.sandbox().inject(Fault { times: 5, ..refusal(404, "NotAuthorizedOrNotFound", "no").on("GET", path) });
    }
    project.configure(&oke::cluster("")).apply();
    assert!(project.sandbox().clear_faults().iter().all(|fault| fault.fired == 5));
    assert!(!project.is_tainted(CLUSTER));
}

#[test]
fn waits_go_on_while_the_list_of_work_requests_fails() {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    project.sandbox().configure(|settings| settings.operation_ms = 11_000);
    project.sandbox().inject(Fault::new(Effect::Status(403)).on("GET", "status=").always());
    project.configure(&oke::pool(1, "count = 3")).apply();
    assert_eq!(project.sandbox().clear_faults()[0].fired, 1);
}

#[test]
fn a_reply_that_says_nothing_is_neither_a_kubeconfig_nor_a_status() {
    let project = oke::project();
    let manager = |is_on: bool| on_cluster(MANAGER, &format!("is_public_api_endpoint_decommissioned = {is_on}"));
    project.configure(&manager(true)).apply();
    project.configure(&manager(false)).plan();
    project.sandbox().inject(answer("{}").on("GET", "DecommissionStatus"));
    project.run("apply plan").failed().says("has no status");

    project.sandbox().clear_faults();
    let kubeconfig = format!("data \"oci_containerengine_cluster_kube_config\" \"it\" {{ cluster_id = {CLUSTER}.id }}");
    project.configure(&(manager(true) + &kubeconfig));
    for body in ["", "<html>Sign in</html>"] {
        project.sandbox().inject(answer(body).on("POST", "/kubeconfig"));
        project.try_plan("").failed().says("The kubeconfig that the platform gave");
        project.sandbox().clear_faults();
    }
}

#[test]
fn recovery_does_not_extend_a_rollback_deadline_twice() {
    let project = oke::project();
    let arguments = "is_public_api_endpoint_decommissioned = true\nrollback_deadline_delay = \"P7D\"";
    signal_at(project.configure(&on_cluster(MANAGER, arguments)), "POST", "/actions/extend", Signal::KILL);
    project.apply();
    let extensions = project.sandbox().requests().into_iter().filter(|request| request.path.contains("/extend"));
    let tokens: Vec<_> = extensions.map(|request| request.headers["opc-retry-token"].clone()).collect();
    assert_eq!(tokens, [tokens[0].clone(), tokens[0].clone()]);
    assert_eq!(posted_actions(&project).iter().filter(|action| action.starts_with("start")).count(), 1);
}

#[test]
fn an_ignored_tag_inside_a_list_survives_an_edit_of_its_item() {
    let pool = |addresses: u32| {
        let details = format!(
            "subnet_id = \"ocid1.subnet.oc1.iad.pods\"\nip_count = {addresses}\ndefined_tags = {{ \"Ops.A\" = 1 }}"
        );
        oke::pool(1, &format!("secondary_vnics {{\ncreate_vnic_details {{\n{details}\n}}\n}}"))
    };
    let mut project = oke::project();
    project.is_audited = false;
    project.write("provider.tf", r#"provider "oci" { ignore_defined_tags = ["Oracle-Tags.CreatedBy"] }"#);
    project.configure(&pool(16)).apply();
    let mut stored = project.sandbox().objects().into_iter().find(|record| record.kind == "nodepool").unwrap();
    stored.body["secondaryVnics"][0]["createVnicDetails"]["definedTags"]["Oracle-Tags"]["CreatedBy"] = "them".into();
    project.sandbox().put(stored);
    project.sandbox().take_requests();
    project.configure(&pool(32)).apply();
    let sent = &bodies(&project)[0]["secondaryVnics"][0]["createVnicDetails"];
    assert_eq!((&sent["ipCount"], &sent["definedTags"]["Oracle-Tags"]["CreatedBy"]), (&32.into(), &"them".into()));
}
