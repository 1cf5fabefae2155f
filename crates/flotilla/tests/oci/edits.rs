//! The recorded edits. Each must plan as the vendor's provider did, unless that was a defect.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Cli, Json, Project, Way, json};

/// Where Flotilla plans nothing and the vendor planned a change that meant nothing, or replaced a cluster for it.
const NO_CHANGE: [&str; 6] =
    ["ad_case", "duration_spelling", "float32", "lb_reorder", "cluster_cni_case", "tag_ignored_nested"];

/// Where the vendor planned nothing and left in force what had been removed.
const CLEARED: [&str; 6] =
    ["addon_config_removed", "cycling_removed", "fd_remove", "labels_remove_all", "maps_omitted", "ssh_emptied"];

/// All that the updates send. The vendor's provider repeats most of the pool in each.
fn expected_writes() -> Json {
    let place = |more: Json| {
        let mut place =
            json!({"availabilityDomain": "Exmp:US-ASHBURN-AD-1", "subnetId": "ocid1.subnet.oc1.iad.workers"});
        json_patch::merge(&mut place, &more);
        json!([place])
    };
    json!({
        "fd_add": [{"nodeConfigDetails": {"placementConfigs": place(json!({"faultDomains": ["FAULT-DOMAIN-1"]}))}}],
        "fd_change": [{"nodeConfigDetails": {"placementConfigs": place(json!({"faultDomains": ["FAULT-DOMAIN-2"]}))}}],
        "labels_remove_one": [{"initialNodeLabels": [{"key": "b", "value": "v"}]}],
        "maps_emptied": [{"definedTags": {}, "freeformTags": {}, "nodeMetadata": {}}],
        "nsg_emptied": [{"nodeConfigDetails": {"nsgIds": []}}],
        "tag_ignored_top_update": [{"definedTags": {"Ops": {"A": "2"}, "Oracle-Tags": {"CreatedBy": "example"}}}],
        "tag_not_ignored": [{"definedTags": {"Ops": {"A": "1"}}}],
        "tag_nested_change": [{"nodeConfigDetails": {"definedTags": {"Ops": {"A": "2"}}}}],
        "flex_to_fixed": [{"nodeShape": "VM.Standard2.1"}],
        "size_only": [{"nodeConfigDetails": {"size": 2}}],
        "size_zero": [{"nodeConfigDetails": {"size": 0}}],
        "kms_only": [{"nodeConfigDetails": {"kmsKeyId": "ocid1.key.oc1.iad.example"}}],
        "legacy_shape": [{"nodeShape": "VM.Standard2.2", "sshPublicKey": "ssh-ed25519 EXAMPLE"}],
        "legacy_to_modern": [
            {"quantityPerSubnet": 0},
            {
                "nodeConfigDetails": {
                    "size": 1,
                    "placementConfigs": place(json!({})),
                    "nodePoolPodNetworkOptionDetails": {"cniType": "FLANNEL_OVERLAY"},
                },
                "nodeSourceDetails": {"sourceType": "IMAGE", "imageId": "ocid1.image.oc1.iad.example2"},
            },
        ],
        "cycling_removed": [{"nodePoolCyclingDetails": {"isNodeCyclingEnabled": false, "maximumSurge": "1", "maximumUnavailable": "0"}}],
        "fd_remove": [{"nodeConfigDetails": {"placementConfigs": place(json!({}))}}],
        "labels_remove_all": [{"initialNodeLabels": []}],
        "maps_omitted": [{"freeformTags": {}, "nodeMetadata": {}}],
        "ssh_emptied": [{"sshPublicKey": ""}],
        "addon_config_removed": [{"configurations": []}],
        // A request without a version unpins it.
        "addon_unpin": [{}],
        "endpoint_add": [{"endpointConfig": {"subnetId": "ocid1.subnet.oc1.iad.a"}}],
    })
}

/// The path of an add-on holds its cluster's id too.
fn is_about(path: &str, id: &str) -> bool {
    path.ends_with(id) || path.contains(&format!("{id}/actions/"))
}

#[test]
fn each_recorded_edit_gives_the_vendors_result_or_a_better_one() {
    let mut results: serde_json::Map<_, _> = serde_json::from_str(&recording("oci", "edits/results.json")).unwrap();

    let mut project = Project::new(Cli::Tofu, Way::Wrapped);
    // These edits respell values and hold ignored tags, which is what the vendor's diff suppression is for.
    project.is_audited = false;
    project.configure(&recording("oci", "edits/before.tf")).apply();
    let state = project.state();
    let resource =
        |name: &str| state["resources"].as_array().unwrap().iter().find(|resource| resource["name"] == name).unwrap();
    let id = |name: &str| resource(name)["instances"][0]["attributes"]["id"].as_str().unwrap();
    for (name, change) in results.iter().filter_map(|(name, result)| Some((name, result.get("changed_on_server")?))) {
        project.sandbox().edit("oci", "nodepool", id(name), change).unwrap();
    }

    let after = recording("oci", "edits/after.tf");
    project
        .configure(&after)
        .try_plan("")
        .failed()
        .says("options.add_ons.is_kubernetes_dashboard_enabled cannot be changed");
    results.remove("dashboard").unwrap();
    let plan = project.configure(&after.replace("dashboard_enabled = true", "dashboard_enabled = false")).plan();
    project.sandbox().take_requests();
    project.run("apply plan").succeeded();
    let writes = project.take_writes();

    for (name, result) in &results {
        let change = plan.change(&Project::address_of(resource(name)));
        let actions = if NO_CHANGE.contains(&name.as_str()) {
            &json!(["no-op"])
        } else if CLEARED.contains(&name.as_str()) {
            &json!(["update"])
        } else {
            &result["plan"]["actions"]
        };
        assert_eq!(change["actions"], *actions, "{name}");
        if *actions == json!(["delete", "create"]) {
            assert_eq!(change["replace_paths"], result["plan"]["replace_paths"], "{name}");
        } else {
            let sent: Vec<_> =
                writes.iter().filter(|write| is_about(&write.path, id(name))).map(|write| &write.body).collect();
            assert_eq!(json!(sent), *expected_writes().get(name).unwrap_or(&json!([])), "{name}");
        }
    }
    plan.output.says("Omitting defined_tags").says("is emptied");
    project.assert_settled();
}
