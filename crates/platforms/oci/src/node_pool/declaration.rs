//! The attributes of `oci_containerengine_node_pool`.

use flotilla_engine::schema::*;
use flotilla_engine::{Blocks, Value};

use super::CNI_TYPES;
use crate::formats::{clearable, float32, iso_duration, named, same_duration, upper_case};
use crate::lifecycle_state;
use crate::tags::{defined_tags, freeform_tags};
use crate::work_request::error_shape;

pub fn attributes() -> Vec<Attribute> {
    let is_positive = rule("be more than 0", |size| size.as_f64().is_some_and(|size| size > 0.0)).as_warning();
    let mut attributes = vec![
        required("cluster_id", Text, Replace, "The cluster that the nodes join."),
        required("compartment_id", Text, Replace, "The compartment that holds the pool."),
        required("name", Text, Update, "The pool's name, which need not be unique."),
        optional("kubernetes_version", Text, Update, "The version on new nodes. The default is the cluster's.")
            .computed(),
        required("node_shape", Text, Update, "The compute shape of new nodes."),
        block(
            "node_shape_config",
            "The size of a flexible shape.",
            [
                float32(optional("ocpus", Number, Update, "OCPUs of each node.")).computed().check(is_positive.clone()),
                float32(optional("memory_in_gbs", Number, Update, "Memory of each node, in GB."))
                    .computed()
                    .check(is_positive),
            ],
        )
        .single()
        .computed()
        .follows(&["node_shape"]),
        clearable("node_metadata", map(Text), "Instance metadata of new nodes, such as `user_data`."),
        optional("ssh_public_key", Text, Update, "The SSH key that new nodes accept.")
            .computed()
            .omitted(Omitted::Unmanaged),
        pairs("initial_node_labels", "A Kubernetes label for new nodes. One empty block removes all labels.", []),
        freeform_tags("Free-form tags of the pool."),
        defined_tags("Defined tags of the pool, keyed `Namespace.Key`."),
        node_config_details(),
        eviction_settings(),
        cycling_details(),
        optional("subnet_ids", set(Text), Update, "Subnets for the nodes, in place of `node_config_details`.")
            .computed()
            .follows(&["node_config_details.placement_configs.subnet_id"]),
        optional("quantity_per_subnet", Integer, Update, "Nodes in each of `subnet_ids`. The default is 1.")
            .computed()
            .check(at_least(0)),
        computed("nodes", nodes(), "The pool's nodes, including some that were deleted lately.")
            .follows(super::nodes::SIZING)
            .moves_by_itself(|_| true),
    ];
    attributes.extend(image());
    attributes.extend(super::vnics::attributes());
    attributes.extend(lifecycle_state::attributes());
    attributes
}

/// Repeated blocks of a key, a value and perhaps more, which one empty block clears.
pub fn pairs(name: &'static str, description: &'static str, more: impl IntoIterator<Item = Attribute>) -> Attribute {
    let pair = [
        optional("key", Text, Update, "The key.").computed(),
        optional("value", Text, Update, "The value.").computed(),
    ];
    block(name, description, pair.into_iter().chain(more).collect::<Vec<_>>())
        .computed()
        .omitted(Omitted::Unmanaged)
        .absent(Absent::Cleared)
        .cleared_by_empty_block()
}

fn image() -> [Attribute; 4] {
    let source = &["node_source_details.image_id"];
    let superseded = |name, description| {
        optional(name, Text, Replace, description).computed().follows(source).deprecated("Use node_source_details.")
    };
    [
        block(
            "node_source_details",
            "What new nodes boot from.",
            [
                upper_case(required("source_type", Text, Update, "`IMAGE`.")).check(one_of_any_case(&["IMAGE"])),
                required("image_id", Text, Update, "The image's id."),
                optional("boot_volume_size_in_gbs", Text, Update, "The size of the boot volume, at least 50.")
                    .computed()
                    .integer_as_text(),
            ],
        )
        .single()
        .computed()
        .conflicts_with(&["node_image_id", "node_image_name"]),
        // The API has one request field for the name and the id.
        superseded("node_image_id", "The id of the nodes' image.")
            .sent_to("nodeImageName")
            .conflicts_with(&["node_image_name"]),
        superseded("node_image_name", "The name of the nodes' image."),
        computed(
            "node_source",
            objects([
                computed("source_type", Text, "`IMAGE`."),
                computed("image_id", Text, "The image's id."),
                computed("source_name", Text, "The image's name."),
            ]),
            "The image of new nodes.",
        )
        .single()
        .follows(source),
    ]
}

fn node_config_details() -> Attribute {
    block(
        "node_config_details",
        "How many nodes there are, and where.",
        [
            required("size", Integer, Update, "The number of nodes. It is sent only when it changes.")
                .check(at_least(0)),
            placement_configs(),
            clearable("nsg_ids", set(Text), "Network security groups of the nodes."),
            // Computed, so that a configuration from before this argument does not replace a pool that has a value.
            optional("compute_cluster_id", Text, Replace, "The compute cluster in which nodes are launched.")
                .computed(),
            optional("kms_key_id", Text, Update, "The key that encrypts boot volumes.")
                .computed()
                .absent(Absent::Cleared),
            optional("is_pv_encryption_in_transit_enabled", Bool, Update, "Whether traffic to volumes is encrypted.")
                .computed(),
            freeform_tags("Free-form tags of new nodes."),
            defined_tags("Defined tags of new nodes."),
            pod_network(),
        ],
    )
    .single()
    .computed()
    .updated(Blocks::ChangedMembers)
    .conflicts_with(&["subnet_ids", "quantity_per_subnet"])
    .follows(&["subnet_ids", "quantity_per_subnet"])
}

fn placement_configs() -> Attribute {
    let preemption = block(
        "preemption_action",
        "What happens to a node that is reclaimed.",
        [
            upper_case(required("type", Text, Update, "`TERMINATE`.")).check(one_of_any_case(&["TERMINATE"])),
            optional("is_preserve_boot_volume", Bool, Update, "Whether its boot volume is kept.").computed(),
        ],
    );
    block(
        "placement_configs",
        "A place for nodes.",
        [
            named("availability_domain", "The availability domain's name.").ignoring_case(),
            required("subnet_id", Text, Update, "The nodes' subnet."),
            clearable("capacity_reservation_id", Text, "The capacity reservation to draw on."),
            optional("host_group_id", Text, Update, "The host group in which nodes are launched.")
                .absent(Absent::Cleared),
            clearable("fault_domains", list(Text), "The fault domains to use. The default is all."),
            block("preemptible_node_config", "Makes the nodes preemptible.", [preemption.single().required()])
                .single()
                .computed()
                .omitted(Omitted::Zero)
                .absent(Absent::Cleared),
        ],
    )
    .as_set()
    .required()
}

pub fn is_flannel(pod_network: &Value) -> bool {
    pod_network.at("cni_type").as_str().is_some_and(|cni| cni.eq_ignore_ascii_case("FLANNEL_OVERLAY"))
}

fn pod_network() -> Attribute {
    let ids = |name, description| clearable(name, list(Text), description).moot_when(is_flannel);
    block(
        "node_pool_pod_network_option_details",
        "Pod networking. With flannel, only `cni_type` counts.",
        [
            upper_case(required(
                "cni_type",
                Text,
                Replace,
                "`FLANNEL_OVERLAY` or `OCI_VCN_IP_NATIVE`, as in the cluster.",
            ))
            .check(one_of_any_case(CNI_TYPES)),
            optional("max_pods_per_node", Integer, Update, "The most pods on one node.")
                .computed()
                .moot_when(is_flannel),
            ids("pod_nsg_ids", "Network security groups of the pods."),
            ids("pod_subnet_ids", "Subnets of the pods."),
        ],
    )
    .single()
    .computed()
}

fn eviction_settings() -> Attribute {
    let is_in_range = |value: &Value| iso_duration(value).is_some_and(|grace| (0..=3600).contains(&grace.as_secs()));
    block(
        "node_eviction_node_pool_settings",
        "How nodes are drained.",
        [
            optional("eviction_grace_duration", Text, Update, "How long pods get to leave. The default is `PT60M`.")
                .computed()
                .same_when(same_duration)
                .check(rule("be a duration from PT0M to PT60M", is_in_range).as_warning()),
            optional("is_force_delete_after_grace_duration", Bool, Update, "Whether a node is deleted with pods left.")
                .computed(),
            optional(
                "is_force_action_after_grace_duration",
                Bool,
                Update,
                "Whether other actions go on with pods left.",
            )
            .computed(),
        ],
    )
    .single()
    .computed()
}

pub fn cycling_limits() -> [Attribute; 2] {
    [
        optional("maximum_surge", Text, Update, "Extra nodes during a cycle: a count or a percentage.").computed(),
        optional("maximum_unavailable", Text, Update, "Nodes that may be missing: a count or a percentage.").computed(),
    ]
}

fn cycling_details() -> Attribute {
    let [surge, unavailable] = cycling_limits();
    block(
        "node_pool_cycling_details",
        "Replacement of existing nodes when their settings change.",
        [
            optional("is_node_cycling_enabled", Bool, Update, "Whether nodes are cycled.")
                .computed()
                .omitted(Omitted::Unmanaged),
            surge,
            unavailable,
            clearable("cycle_modes", list(Text), "`INSTANCE_REPLACE` or `BOOT_VOLUME_REPLACE`."),
        ],
    )
    .single()
    .computed()
    .omitted(Omitted::Unmanaged)
}

fn nodes() -> Shape {
    objects([
        computed("id", Text, "The compute instance's id."),
        computed("name", Text, "The node's name."),
        computed("node_pool_id", Text, "The pool's id."),
        computed("kubernetes_version", Text, "The version that the node runs."),
        computed("availability_domain", Text, "The node's availability domain."),
        computed("fault_domain", Text, "The node's fault domain."),
        computed("subnet_id", Text, "The node's subnet."),
        computed("private_ip", Text, "The node's private address."),
        computed("public_ip", Text, "The node's public address."),
        computed("state", Text, "The node's lifecycle state.").wire("lifecycleState"),
        computed("lifecycle_details", Text, "Why the node is in its state.").absent(Absent::Cleared),
        computed("error", error_shape(), "What went wrong with the node.")
            .single()
            .wire("nodeError")
            .absent(Absent::Cleared),
        freeform_tags("Free-form tags of the node.").into_result(),
        defined_tags("Defined tags of the node.").into_result(),
    ])
}
