//! What the vendor's provider gets wrong with clusters and pools, beyond the recorded edits.

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::{Effect, Fault, Json, Project, json};

fn with_pool(arguments: &str) -> Project {
    let project = oke::project();
    project.configure(&oke::pool(1, arguments)).apply();
    project.sandbox().take_requests();
    project
}

pub fn refusal(status: u16, code: &str, message: &str) -> Fault {
    let body = json!({"code": code, "message": message}).to_string();
    Fault::new(Effect::Reply { status, body, headers: [("opc-request-id".into(), "req-7".into())].into() })
}

pub fn bodies(project: &Project) -> Vec<Json> {
    project.take_writes().into_iter().map(|write| write.body).collect()
}

#[test]
fn a_pool_that_is_deleted_but_still_readable_leaves_state() {
    let project = with_pool("");
    project.sandbox().edit("oci", "nodepool", &project.id(POOL), &json!({"lifecycleState": "DELETED"})).unwrap();
    project.plan().expect(POOL, "create");
}

#[test]
fn the_words_not_found_do_not_make_a_pool_gone() {
    let project = with_pool("");
    for (status, code) in [(401, "NotAuthenticated"), (404, "NotFound")] {
        project.sandbox().inject(refusal(status, code, "not found; does not exist").on("GET", "/nodePools/"));
        project.try_plan("").failed().says(code).says("req-7");
    }
    project.sandbox().inject(refusal(400, "InvalidParameter", "subnet not found").on("DELETE", "/nodePools/"));
    project.run("destroy -auto-approve").failed().says("It stays in state");
    assert_eq!(oke::pool_ids(&project), [project.id(POOL)]);
}

#[test]
fn a_failed_work_request_fails_the_update_and_state_keeps_the_old_values() {
    let project = with_pool("");
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("PUT", "/nodePools/"));
    project
        .configure(&oke::pool(3, ""))
        .try_apply()
        .failed()
        .says("ended as FAILED")
        .says("told to fail this operation");
    assert_eq!(project.attributes(POOL)["node_config_details"][0]["size"], 1);
    project.try_plan("-refresh=false").succeeded().says("1 to change");
}

#[test]
fn a_failed_create_is_kept_and_each_nodes_error_is_reported() {
    let project = oke::project();
    project.sandbox().inject(Fault::new(Effect::NoCapacity).on("POST", "/nodePools"));
    let output = project.configure(&oke::pool(2, "")).try_apply().failed();
    output.says("1 node(s) launch failure").says("in Exmp:US-ASHBURN-AD-1: InternalError: Out of host capacity.");
    assert!(project.is_tainted(POOL));
    assert_eq!(oke::pool_ids(&project), [project.id(POOL)]);
}

#[test]
fn the_id_is_saved_although_no_read_of_the_new_pool_succeeds() {
    let project = oke::project();
    project.sandbox().inject(Fault::new(Effect::Status(403)).on("GET", "/nodePools/").always());
    project.configure(&oke::pool(1, "")).try_apply().failed().says("403");
    assert_eq!(oke::pool_ids(&project), [project.id(POOL)]);
}

#[test]
fn the_work_request_is_saved_although_it_cannot_be_read() {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    project.sandbox().inject(Fault::new(Effect::Status(403)).on("GET", "/workRequests/").always());
    project.configure(&oke::pool(1, "")).try_apply().failed();
    assert!(project.id(POOL).contains("clustersworkrequest"));
    project.sandbox().clear_faults();
    project.run("destroy -auto-approve -refresh=false -target=oci_containerengine_node_pool.main").succeeded();
    assert_eq!(oke::pool_ids(&project), [""; 0]);
}

#[test]
fn a_create_that_times_out_keeps_its_id_and_can_be_waited_for() {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    project.sandbox().configure(|settings| settings.operation_ms = 6000);
    let output = project.configure(&oke::pool(1, r#"timeouts { create = "1s" }"#)).try_apply().failed();
    output.says("did not finish within 1s").says("Last status: work request").says("raise timeouts.create");
    let id = project.id(POOL);
    project.run(&format!("untaint {POOL}")).succeeded();
    project.configure(&oke::pool(1, "")).apply();
    assert_eq!((oke::pool_ids(&project), &project.attributes(POOL)["state"]), (vec![id], &json!("ACTIVE")));
}

#[test]
fn a_pools_default_delete_timeout_outlasts_the_longest_drain() {
    let catalog = (flotilla_oci::PLATFORM.build)();
    let declarations = catalog.declarations();
    let pools = declarations.iter().filter(|(kind, declaration)| {
        *kind == flotilla_engine::Kind::Resource && declaration.name.ends_with("_node_pool")
    });
    assert_eq!(pools.map(|(_, pool)| pool.default_minutes("delete").unwrap() > 60).collect::<Vec<_>>(), [true; 2]);
}

#[test]
fn only_a_conflict_that_can_clear_is_tried_again() {
    let project = with_pool("");
    let puts = || project.sandbox().take_requests().iter().filter(|request| request.method == "PUT").count();
    project.sandbox().inject(refusal(409, "Conflict", "for good").on("PUT", "/nodePools/"));
    project.configure(&oke::pool(2, "")).try_apply().failed().says("409 Conflict: for good");
    assert_eq!(puts(), 1);
    project.sandbox().inject(refusal(409, "IncorrectState", "for now").on("PUT", "/nodePools/"));
    project.sandbox().inject(refusal(409, "LockConflict", "for now").on("PUT", "/nodePools/"));
    project.apply();
    assert_eq!(puts(), 3);
}

#[test]
fn a_throttled_create_waits_as_asked_and_repeats_its_token() {
    let project = oke::project();
    project.sandbox().inject(Fault::new(Effect::Throttle { retry_after: 1 }).on("POST", "/clusters"));
    project.configure(&oke::cluster("")).apply();
    let posts: Vec<_> = project.sandbox().requests().into_iter().filter(|request| request.method == "POST").collect();
    assert_eq!(posts[0].headers["opc-retry-token"], posts[1].headers["opc-retry-token"]);
    assert!(posts[1].time - posts[0].time >= 1000);
}

#[test]
fn labels_fault_domains_and_cycling_can_be_cleared() {
    let configure = |labels: &str, cycling: bool, domains: &str| {
        let arguments = format!(
            "initial_node_labels {{{labels}}}\nnode_pool_cycling_details {{ is_node_cycling_enabled = {cycling} }}"
        );
        oke::pool(1, &arguments).replace("subnet_id ", &format!("fault_domains = [{domains}]\nsubnet_id "))
    };
    let project = oke::project();
    project.configure(&configure(r#"key = "a""#, true, r#""FAULT-DOMAIN-1""#)).apply();
    project.configure(&configure("", false, "")).apply();
    project.assert_settled().never_says("Warning");
    let pool = project.sandbox().objects().pop().unwrap().body;
    assert_eq!(pool["initialNodeLabels"], json!([]));
    assert_eq!(pool["nodePoolCyclingDetails"]["isNodeCyclingEnabled"], false);
    assert_eq!(pool["nodeConfigDetails"]["placementConfigs"][0]["faultDomains"], json!([]));
}

#[test]
fn a_new_image_asks_for_cycling_apart_from_the_change_of_placement() {
    let cycling = "node_pool_cycling_details { is_node_cycling_enabled = true }";
    let project = with_pool(cycling);
    project
        .configure(&oke::pool(1, cycling).replace("image.oc1.iad.test", "image.oc1.iad.new").replace("AD-1", "AD-2"))
        .apply()
        .says("The pool's nodes will be cycled");
    let fields = |body: &Json| body.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    assert_eq!(
        bodies(&project).iter().map(fields).collect::<Vec<_>>(),
        ["nodeConfigDetails", "nodePoolCyclingDetails nodeSourceDetails"]
    );
}

#[test]
fn switching_cycling_on_warns_once() {
    let project = with_pool("");
    let cycling = oke::pool(1, "node_pool_cycling_details { is_node_cycling_enabled = true }");
    project.configure(&cycling).apply().says("The pool's nodes may be cycled");
    project.assert_settled().never_says("Warning");
}

#[test]
fn a_size_that_an_autoscaler_owns_is_never_sent() {
    let ignored = "lifecycle { ignore_changes = [node_config_details[0].size] }";
    let project = with_pool(ignored);
    project.sandbox().edit("oci", "nodepool", &project.id(POOL), &json!({"nodeConfigDetails": {"size": 7}})).unwrap();
    project.configure(&oke::pool(1, ignored).replace("size = 1", "size = 1\nfreeform_tags = { a = 1 }")).apply();
    assert_eq!(bodies(&project), [json!({"nodeConfigDetails": {"freeformTags": {"a": "1"}}})]);
}

#[test]
fn an_ignored_tag_that_changes_after_the_plan_is_written_back_conditionally() {
    let mut project = oke::project();
    project.is_audited = false;
    project.write("provider.tf", r#"provider "oci" { ignore_defined_tags = ["oracle-tags.createdby"] }"#);
    project.configure(&oke::cluster(r#"defined_tags = { "Ops.A" = 1 }"#)).apply();
    project.configure(&oke::cluster(r#"defined_tags = { "Ops.A" = 2 }"#)).plan();
    let theirs = json!({"definedTags": {"Oracle-Tags": {"CreatedBy": "them"}}});
    project.sandbox().edit("oci", "cluster", &project.id(CLUSTER), &theirs).unwrap();
    project.sandbox().inject(Fault::new(Effect::Status(412)).on("PUT", "/clusters/"));
    project.run("apply plan").succeeded();
    let write = project.take_writes().pop().unwrap();
    assert!(write.headers.contains_key("if-match"));
    assert_eq!(write.body, json!({"definedTags": {"Ops": {"A": "2"}, "Oracle-Tags": {"CreatedBy": "them"}}}));
    project.assert_settled();
}

#[test]
fn a_pool_is_not_emptied_to_change_how_it_is_sized_while_its_nodes_could_stay() {
    let project = with_pool("");
    let modern = oke::pool(1, "");
    let by_subnets = |count| {
        let sizing = format!("subnet_ids = [\"ocid1.subnet.oc1.iad.workers\"]\nquantity_per_subnet = {count}\n}}");
        modern[..modern.find("node_config_details").unwrap()].to_owned() + &sizing
    };
    project.configure(&by_subnets(2)).try_plan("").failed().says("Apply node_config_details.size = 0 first");
    project.configure(&oke::pool(0, "")).apply();
    project.configure(&by_subnets(2)).apply();
    project.configure(&oke::pool(3, "")).try_plan("").failed().says("Apply quantity_per_subnet = 0 first");
}

#[test]
fn mistakes_are_found_by_validate_and_point_at_their_line() {
    let project = oke::project();
    for (arguments, complaint) in [
        (r#"defined_tags = { nodot = "x" }"#, "defined_tags must have keys of the form Namespace.Key"),
        ("quantity_per_subnet = 1.5", "quantity_per_subnet must be a whole number"),
        (r#"timeouts { create = "soon" }"#, "timeouts.create must be a positive duration"),
        (r#"id = "mine""#, "id cannot be set"),
    ] {
        project.configure(&oke::pool(1, arguments)).run("validate").failed().says(complaint).says(arguments);
    }
    project
        .configure(&oke::pool(1, r#"node_image_name = "x""#))
        .run("validate")
        .failed()
        .says("cannot be set together with node_image_name");
}

#[test]
fn a_long_wait_says_how_many_nodes_are_ready() {
    let project = with_pool("");
    project.sandbox().configure(|settings| settings.operation_ms = 15_000);
    project.configure(&oke::pool(3, "")).apply().says("1 of 3 nodes ready");
}
