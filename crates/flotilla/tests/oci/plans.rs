//! Only an edit destroys, and a plan hides nothing.

use flotilla_testkit::oke::{self, CLUSTER, POOL, cluster, pool};
use flotilla_testkit::{Cli, Effect, Fault, Json, Project, Way, json};

const CYCLING: &str = "node_pool_cycling_details {\n is_node_cycling_enabled = true\n }";
const DRIFTED: &str = "was changed outside this configuration";

fn drift(project: &Project, kind: &str, address: &str, patch: Json) {
    project.sandbox().edit("oci", kind, &project.id(address), &patch).unwrap();
}

fn stored_pool(project: &Project) -> Json {
    project.sandbox().objects().into_iter().rfind(|record| record.kind == "nodepool").unwrap().body
}

#[test]
fn a_reply_without_its_fields_changes_nothing_but_an_emptied_collection_is_drift() {
    let project = oke::project();
    let more = format!("node_metadata = {{ a = \"b\" }}\n freeform_tags = {{ a = \"b\" }}\n {CYCLING}");
    project.configure(&pool(1, &more)).apply();
    for (address, path) in [(CLUSTER, "/clusters/"), (POOL, "/nodePools/")] {
        let body = json!({"id": project.id(address), "lifecycleState": "ACTIVE"}).to_string();
        let hollow = Effect::Reply { status: 200, body, headers: Default::default() };
        project.sandbox().inject(Fault::new(hollow).on("GET", path).always());
    }
    project.assert_settled().never_says("Warning");
    project.sandbox().clear_faults();

    drift(&project, "nodepool", POOL, json!({"nodeMetadata": {"a": null}, "freeformTags": null}));
    let changed = project.plan().expect(POOL, "update").changed_paths(POOL);
    assert_eq!(Vec::from_iter(changed), ["freeform_tags.a", "node_metadata.a"]);
}

#[test]
fn drift_that_cannot_be_undone_warns_and_lets_other_edits_through() {
    let project = oke::project();
    let basic = cluster("type = \"BASIC_CLUSTER\"");
    project.configure(&basic).apply();
    let moved = json!({"type": "ENHANCED_CLUSTER", "compartmentId": "ocid1.compartment.oc1..other"});
    drift(&project, "cluster", CLUSTER, moved);
    // The warning outlasts the refresh that finds the drift, and an update too.
    project.apply().says("0 added, 0 changed, 0 destroyed").says(&format!("compartment_id {DRIFTED}"));
    project.take_writes();
    project.configure(&basic.replace("name               = \"main\"", "name = \"other\"")).apply();
    let bodies: Vec<_> = project.take_writes().into_iter().map(|request| request.body).collect();
    assert_eq!(bodies, [json!({"name": "other"})]);
    project.assert_settled().says(&format!("type {DRIFTED}")).says("Set type to \"ENHANCED_CLUSTER\"");

    project.configure(&basic.replace("oc1..test", "oc1..third")).plan().expect(CLUSTER, "replace");
    project.configure(&basic).destroy();
}

#[test]
fn drift_that_a_cluster_keeps_neither_replaces_nor_rolls_a_pool_that_refers_to_it() {
    // Installed, the apply of a saved plan has another process than the plan had.
    let project = Project::new(Cli::Tofu, Way::Installed);
    project.require("oracle/oci");
    let hcl = pool(1, &format!("kubernetes_version = {CLUSTER}.kubernetes_version")).replace(
        "compartment_id = \"ocid1.compartment.oc1..test\"",
        &format!("compartment_id = {CLUSTER}.compartment_id"),
    );
    let sibling = cluster("").replace("\"main\"", "\"sibling\"");
    let hcl = hcl + &sibling.replace("\"ocid1.compartment.oc1..test\"", &format!("{CLUSTER}.compartment_id"));
    project.configure(&hcl).apply();
    let moved = json!({"compartmentId": "ocid1.compartment.oc1..other", "kubernetesVersion": "v1.33.1"});
    drift(&project, "cluster", CLUSTER, moved);
    project.assert_settled().says("compartment_id repeats a value").says("kubernetes_version repeats a value");
    project.run("apply -auto-approve -refresh-only").succeeded();
    project.try_plan("-refresh=false -detailed-exitcode").succeeded();

    project.configure(&hcl.replace("\"workers\"", "\"renamed\"")).plan();
    project.take_writes();
    project.run("apply plan").succeeded();
    assert_eq!(project.take_writes()[0].body, json!({"name": "renamed"}));
    let plan = project.configure(&hcl.replace("v1.32.1", "v1.33.1")).plan();
    assert!(plan.changed_paths(POOL).contains("kubernetes_version"));
}

#[test]
fn a_pool_can_be_edited_to_catch_up_with_a_cluster_whose_version_nothing_reads() {
    let project = oke::project();
    project.configure(&pool(1, "kubernetes_version = \"v1.32.1\"")).apply();
    drift(&project, "cluster", CLUSTER, json!({"kubernetesVersion": "v1.33.1"}));
    let plan = project.configure(&pool(1, "kubernetes_version = \"v1.33.1\"")).plan();
    plan.expect(CLUSTER, "no-op").expect(POOL, "update");
}

#[test]
fn drift_that_a_failed_update_finds_is_still_drift() {
    let project = oke::project();
    project.configure(&cluster("")).apply();
    project.configure(&cluster("freeform_tags = { a = \"b\" }")).plan();
    drift(&project, "cluster", CLUSTER, json!({"compartmentId": "ocid1.compartment.oc1..other"}));
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("PUT", "/clusters/"));
    project.run("apply plan").failed();
    project.try_plan("-destroy=false").succeeded().says(DRIFTED).never_says("must be replaced");
}

#[test]
fn what_is_unknown_until_apply_leaves_the_results_that_it_may_change_unknown() {
    let project = oke::project();
    let with = |endpoint: &str, more: &str| {
        pool(1, more).replace("vcn_id", &format!("type = \"ENHANCED_CLUSTER\"\n {endpoint}\n vcn_id"))
    };
    let subnet = "subnet_id = \"ocid1.subnet.oc1.iad.api\"";
    project.configure(&with(&format!("endpoint_config {{ {subnet} }}"), "")).apply();
    let endpoint = format!(
        "dynamic \"endpoint_config\" {{\n for_each = terraform_data.on.output\n \
        content {{\n {subnet}\n is_public_ip_enabled = true\n }}\n }}"
    );
    let cycling = CYCLING.replace("true", "terraform_data.on.output[0]");
    project.configure(&(with(&endpoint, &cycling) + "resource \"terraform_data\" \"on\" { input = [true] }"));
    project.apply().says("may be cycled").says("1 added, 2 changed, 0 destroyed");
}

#[test]
fn replacing_one_object_does_not_let_anothers_refused_edit_through() {
    let project = oke::project();
    let two = |kind: &str| cluster(&format!("count = 2\n type = \"{kind}\""));
    project.configure(&two("ENHANCED_CLUSTER")).apply();
    project.configure(&two("BASIC_CLUSTER"));
    project.try_plan(&format!("-replace={CLUSTER}[0]")).failed().says(&format!("with {CLUSTER}[1]"));
    project.try_plan(&format!("-replace={CLUSTER}[0] -replace {CLUSTER}[1] -out=plan")).succeeded();
    project.run("apply plan").succeeded().says("2 added, 0 changed, 2 destroyed");
}

#[test]
fn where_the_command_line_cannot_be_seen_a_refused_edit_fails_the_apply_and_not_a_destroy() {
    let project = Project::new(Cli::Tofu, Way::Installed);
    project.require("oracle/oci");
    project.configure(&cluster("type = \"ENHANCED_CLUSTER\"")).apply();
    project.configure(&cluster("type = \"BASIC_CLUSTER\"")).take_writes();
    // Under another name, the provider's parent is not known to be a CLI.
    let renamed = project.path("deploy");
    assert!(project.program("cp").arg(Cli::Tofu.program()).arg(&renamed).status().unwrap().success());
    let run = |command: &str| {
        let mut program = project.program(&renamed);
        program.args([command, "-auto-approve", "-no-color"]);
        flotilla_testkit::Running::start(program).wait()
    };
    run("apply").failed().says("Warning: An enhanced cluster cannot become basic").says("Nothing was changed");
    assert!(project.take_writes().is_empty());
    run("destroy").succeeded().says("1 destroyed");
}

#[test]
fn a_refused_edit_does_not_block_a_replacement_that_it_triggers() {
    let project = oke::project();
    let triggered = |kind: &str| {
        let arguments = format!("type = \"{kind}\"\n lifecycle {{ replace_triggered_by = [terraform_data.kind] }}");
        format!("resource \"terraform_data\" \"kind\" {{ input = \"{kind}\" }}\n{}", cluster(&arguments))
    };
    project.configure(&triggered("ENHANCED_CLUSTER")).apply();
    project.configure(&triggered("BASIC_CLUSTER")).apply().says("1 added, 1 changed, 1 destroyed");
}

fn pool_with_everything() -> String {
    let nodes = r#"nsg_ids = ["ocid1.networksecuritygroup.oc1.iad.a"]
    node_pool_pod_network_option_details {
      cni_type = "OCI_VCN_IP_NATIVE"
      pod_subnet_ids = ["ocid1.subnet.oc1.iad.pods"]
    }
    placement_configs {
      capacity_reservation_id = "ocid1.capacityreservation.oc1.iad.a""#;
    let more =
        "node_metadata = { a = \"b\" }\n ssh_public_key = \"ssh-ed25519 A\"\n node_shape_config {\n ocpus = 2\n }";
    let network = "cluster_pod_network_options { cni_type = \"OCI_VCN_IP_NATIVE\" }\n vcn_id";
    pool(1, more).replace("placement_configs {", nodes).replace("vcn_id", network)
}

fn without(hcl: &str, names: &[&str]) -> String {
    let is_kept = |line: &&str| !names.iter().any(|name| line.trim_start().starts_with(&format!("{name} = ")));
    hcl.lines().filter(is_kept).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_removed_setting_is_cleared_or_the_plan_says_that_it_stays() {
    let project = oke::project();
    let hcl = pool_with_everything();
    project.configure(&hcl).apply();
    let removed = ["nsg_ids", "pod_subnet_ids", "capacity_reservation_id", "node_metadata", "ocpus"];
    project.configure(&without(&hcl, &removed).replace("ssh-ed25519 A", ""));
    let output = project.apply().says("Omitting ocpus does not clear it");
    output.never_says("Omitting nsg_ids");

    let pool = stored_pool(&project);
    let nodes = &pool["nodeConfigDetails"];
    let values = [
        &pool["nodeMetadata"],
        &pool["sshPublicKey"],
        &nodes["nsgIds"],
        &nodes["nodePoolPodNetworkOptionDetails"]["podSubnetIds"],
        &nodes["placementConfigs"][0]["capacityReservationId"],
    ];
    assert!(values.iter().all(|value| [json!(null), json!(""), json!([]), json!({})].contains(value)), "{pool:#}");
    // What somebody else sets afterwards is not Flotilla's to clear.
    drift(&project, "nodepool", POOL, json!({"nodeMetadata": {"set": "elsewhere"}}));
    project.assert_settled().never_says("Warning");
}

#[test]
fn dropping_an_empty_value_removes_nothing_that_comes_later() {
    let project = oke::project();
    project.configure(&pool(1, "node_metadata = {}")).apply();
    drift(&project, "nodepool", POOL, json!({"nodeMetadata": {"set": "elsewhere"}}));
    project.configure(&pool(1, "")).assert_settled();
}

#[test]
fn in_state_that_does_not_say_what_was_written_an_omitted_setting_stays_with_a_warning() {
    let project = oke::project();
    let hcl = pool(1, &format!("node_metadata = {{ a = \"b\" }}\n {CYCLING}"));
    project.configure(&hcl).apply();
    let mut state = project.state();
    state["resources"][1]["instances"][0].as_object_mut().unwrap().remove("private").unwrap();
    project.write("terraform.tfstate", &state.to_string());
    let output = project.configure(&pool(1, "")).assert_settled();
    output.says("To clear it, set node_metadata = {}").says("is_node_cycling_enabled = false");
}

#[test]
fn removing_the_cycling_block_stops_cycling() {
    let project = oke::project();
    let enhanced = |more| pool(1, more).replace("vcn_id", "type = \"ENHANCED_CLUSTER\"\n vcn_id");
    project.configure(&enhanced(CYCLING)).apply();
    project.configure(&enhanced("")).apply().never_says("Warning");
    assert_eq!(stored_pool(&project)["nodePoolCyclingDetails"]["isNodeCyclingEnabled"], false);
    project.assert_settled();
}

#[test]
fn what_is_built_on_nodes_stays_while_they_do() {
    let project = oke::project();
    let backends = |count: u32| {
        format!(
            "resource \"terraform_data\" \"backend\" {{\n count = {count}\n \
            triggers_replace = {POOL}.nodes[count.index].private_ip\n}}\n"
        )
    };
    let each_node = format!(
        "resource \"terraform_data\" \"each\" {{\n for_each = {{ for node in {POOL}.nodes : node.id => node.state }}\n}}\n"
    );
    project.configure(&(pool(2, "") + &backends(2))).apply();
    project.configure(&(pool(2, "") + &backends(2) + &each_node)).apply();

    let new_image =
        |size| pool(size, "ssh_public_key = \"ssh-ed25519 A\"").replace("image.oc1.iad.test", "image.oc1.iad.b");
    let plan = project.configure(&(new_image(2) + &backends(2) + &each_node)).plan();
    assert_eq!(plan.change(POOL)["after_unknown"]["state"], Json::Null);
    project.run("apply plan").succeeded().says("0 added, 1 changed, 0 destroyed");

    project.configure(&(new_image(3) + &backends(3))).apply().says("1 added, 1 changed, 2 destroyed");
    project.assert_settled();
}

#[test]
fn a_plan_says_which_nodes_go() {
    let project = oke::project();
    project.configure(&pool(2, "")).apply();
    let output = project.try_plan(&format!("-replace={POOL}")).succeeded();
    output.says("will be destroyed and created again").says("Nodes that go with it: 2");
    for (old, new) in [("AD-1", "AD-2"), ("iad.workers", "iad.others")] {
        let plan = project.configure(&pool(2, "").replace(old, new)).plan().expect(POOL, "update");
        assert_eq!(plan.change(POOL)["after_unknown"]["nodes"], true);
        plan.output.says("2 of the pool's 2 nodes will be deleted");
    }
    let second = "placement_configs {\n availability_domain = \"Exmp:US-ASHBURN-AD-2\"\n subnet_id = \"ocid1.subnet.oc1.iad.b\"\n }";
    let wider = pool(2, "").replace("size = 2", &format!("size = 2\n {second}"));
    project.configure(&wider).plan().expect(POOL, "update").output.never_says("Warning");
}

#[test]
fn each_plan_warns_of_a_pool_that_a_failed_update_left_unwell() {
    let project = oke::project();
    project.configure(&pool(2, "")).apply();
    project.sandbox().inject(Fault::new(Effect::NoCapacity).on("PUT", "/nodePools/"));
    project.configure(&pool(3, "")).try_apply().failed();
    project.apply().says("0 changed").says("needs attention").says("capacity");
    project.assert_settled().says("needs attention");
}

fn addon(name: &str, more: &str) -> String {
    format!(
        "resource \"oci_containerengine_addon\" \"{name}\" {{\n cluster_id = {CLUSTER}.id\n addon_name = \"{name}\"\n \
        remove_addon_resources_on_delete = true\n {more}\n}}\n"
    )
}

#[test]
fn an_installed_add_on_is_taken_over_as_advised_and_dns_is_never_uninstalled() {
    let project = oke::project();
    let enhanced = cluster("type = \"ENHANCED_CLUSTER\"");
    project.configure(&(enhanced.clone() + &addon("CoreDNS", ""))).apply();
    project.run("state rm oci_containerengine_addon.CoreDNS").succeeded();
    let output = project.try_apply().failed();
    output.says("The add-on \"CoreDNS\" already exists").says("override_existing = true").never_says("another name");
    project.configure(&[&*enhanced, &addon("CoreDNS", "override_existing = true"), &addon("CertManager", "")].concat());
    project.apply();

    project.try_plan("-replace=oci_containerengine_addon.CertManager").succeeded().says("will be uninstalled");
    project.take_writes();
    let output = project.configure(&enhanced).apply();
    output.says("\"CoreDNS\" keeps running").says("\"CertManager\" will be uninstalled");
    let writes = project.take_writes();
    let removes = |name: &str| &writes.iter().find(|request| request.path.ends_with(name)).unwrap().query[0].1;
    assert_eq!([removes("CoreDNS"), removes("CertManager")], ["false", "true"]);
}
