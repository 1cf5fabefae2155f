//! Releases of the vendor's provider that have what Flotilla lacks. None can be installed, so a stand-in plays them.

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::tools::{VENDOR_OCI, recording};
use flotilla_testkit::{Cli, Json, MADE_BY_VENDOR, Project, Way, json};

/// A project that locks 8.3.0 with this merge patch to the schema of its node pool.
fn with_release(cli: Cli, pool: Json) -> Project {
    let mut schema = recording("oci", "schema.json").parse::<Json>().unwrap()["provider_schemas"][VENDOR_OCI].take();
    json_patch::merge(&mut schema["resource_schemas"]["oci_containerengine_node_pool"], &pool);
    let mut project = Project::new(cli, Way::Wrapped);
    project.lock_release("oracle/oci", "9.0.0", schema);
    project
}

fn newer_release() -> Project {
    let attributes = json!({
        "quantity_per_planet": {"type": "number", "optional": true},
        "orbit": {"type": "string", "optional": true, "default": "low"},
        "planet": {"type": "string", "computed": true},
    });
    with_release(Cli::Tofu, json!({"block": {"attributes": attributes}}))
}

fn edit_pool_in_state(project: &Project, patch: Json) {
    let mut state = project.state();
    json_patch::merge(&mut state["resources"][1]["instances"][0]["attributes"], &patch);
    project.write("terraform.tfstate", &state.to_string());
}

#[test]
fn a_type_stays_with_the_vendor_if_the_configuration_needs_what_flotilla_lacks() {
    let reads = format!("output \"planets\" {{ value = [for pool in [{POOL}] : pool.planet] }}");
    let cases =
        [(oke::pool(1, "quantity_per_planet = 0"), "quantity_per_planet"), (oke::pool(1, "") + &reads, "planet")];
    for (hcl, name) in cases {
        let project = newer_release();
        let notice = format!("9.0.0 keeps oci_containerengine_node_pool: Flotilla lacks the argument {name}.");
        project.configure(&hcl).apply().says(&notice);
        assert_eq!(project.id(POOL), MADE_BY_VENDOR);
        assert_eq!(
            project.sandbox().objects().iter().map(|record| &record.id).collect::<Vec<_>>(),
            [&project.id(CLUSTER)]
        );
    }
}

#[test]
fn what_flotilla_lacks_and_nothing_uses_is_carried_along() {
    let project = newer_release();
    project.configure(&oke::pool(1, "quantity_per_planet = null")).apply().never_says("keeps");
    assert_eq!(project.attributes(POOL)["orbit"], "low");
    edit_pool_in_state(&project, json!({"planet": "Mars"}));
    project.assert_settled();
    project.configure(&oke::pool(2, "")).apply().says("1 changed").never_says("keeps");
    assert_eq!(
        (&project.attributes(POOL)["planet"], &project.attributes(POOL)["orbit"]),
        (&json!("Mars"), &json!("low"))
    );

    // Only the vendor can undo what it has set.
    edit_pool_in_state(&project, json!({"orbit": "high"}));
    project.try_plan("").says("Flotilla lacks the argument orbit").says("\"high\" -> \"low\"");
}

#[test]
fn a_type_stays_with_the_vendor_if_its_layout_is_another() {
    let cases = [
        (json!({"version": 1}), "This release has another schema version"),
        (
            json!({"block": {"attributes": {"node_metadata": {"type": ["list", "string"]}}}}),
            "node_metadata has another form",
        ),
    ];
    for (patch, reason) in cases {
        let project = with_release(Cli::Tofu, patch);
        project.configure(&oke::pool(1, "")).apply().says(&format!("keeps oci_containerengine_node_pool: {reason}"));
        assert_eq!(project.id(POOL), MADE_BY_VENDOR);
    }
}

#[test]
fn state_has_an_identity_for_just_the_types_that_have_one_in_the_release() {
    let project = with_release(Cli::Terraform1_13, json!({"identified": true}));
    project.configure(&oke::pool(1, "")).apply();
    assert_eq!(project.instances(POOL)[0]["identity"], json!({"id": oke::pool_ids(&project)[0]}));
    assert_eq!(project.instances(CLUSTER)[0]["identity"], Json::Null);
    project.plain("show -json").succeeded();
}

#[test]
fn a_type_that_only_flotilla_has_works_with_a_notice() {
    let project = with_release(Cli::Tofu, json!({}));
    let token = format!("ephemeral \"oci_containerengine_cluster_auth\" \"main\" {{ cluster_id = {CLUSTER}.id }}");
    project.configure(&(oke::cluster("") + &token)).apply().says("9.0.0 lacks oci_containerengine_cluster_auth");
}
