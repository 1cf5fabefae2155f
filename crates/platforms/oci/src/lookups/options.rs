//! What the service offers: versions, shapes, images and add-ons.

use flotilla_engine::schema::*;

use super::Source;
use super::source::{argument, compartment, text};
use crate::formats::{float32, time};
use crate::tags::{defined_tags, freeform_tags, system_tags};

pub fn all() -> Vec<Source> {
    vec![cluster_option(), node_pool_option(), addon_options(), pod_shapes()]
}

/// What the options of clusters and of pools share.
fn versions(id: &'static str) -> [Attribute; 4] {
    [
        argument(id, "`all`, or the id of the cluster that the options are for.").required(),
        argument("compartment_id", "The compartment that the options are for."),
        setting("should_list_all_patch_versions", Bool, "Whether to list every patch version."),
        computed("kubernetes_versions", list(Text), "The Kubernetes versions on offer."),
    ]
}

fn cluster_option() -> Source {
    let networks = objects([text("cni_type", "The kind of pod networking.")]);
    let description = "The choices for a cluster.";
    Source::new(
        "oci_containerengine_cluster_option",
        "cluster options",
        description,
        "clusterOptions/{cluster_option_id}",
    )
    .with(versions("cluster_option_id"))
    .with([computed("cluster_pod_network_options", networks, "The pod networking on offer.")])
}

fn node_pool_option() -> Source {
    let sources = objects([
        text("source_type", "`IMAGE`."),
        text("image_id", "The id to give as `node_source_details.image_id`."),
        text("source_name", "The image's name, which states its system, architecture and Kubernetes version."),
    ]);
    Source::new(
        "oci_containerengine_node_pool_option",
        "node pool options",
        "The choices for a node pool.",
        "nodePoolOptions/{node_pool_option_id}",
    )
    .with(versions("node_pool_option_id"))
    .with([
        argument("node_pool_k8s_version", "Lists only images for this Kubernetes version."),
        argument("node_pool_os_arch", "Lists only images for `X86_64` or `AARCH64`."),
        argument("node_pool_os_type", "Lists only images of `OL7`, `OL8` or `UBUNTU`."),
        computed("shapes", list(Text), "The compute shapes on offer."),
        computed("images", list(Text), "Image names for `node_image_name`."),
        computed("sources", sources, "The images on offer."),
    ])
}

fn addon_options() -> Source {
    let settings = objects([
        text("key", "The setting's key."),
        text("value", "Its default."),
        text("display_name", "Its name in the console."),
        text("description", "What it does."),
        computed("is_required", Bool, "Whether it must be given."),
    ]);
    let filters = objects([
        text("minimal_version", "The oldest Kubernetes version."),
        text("maximum_version", "The newest Kubernetes version."),
        computed("exact_kubernetes_versions", list(Text), "Further Kubernetes versions."),
    ]);
    let versions = objects([
        text("version_number", "The version."),
        text("status", "Whether it is active, deprecated, a preview or recalled."),
        text("description", "What the version is."),
        computed("kubernetes_version_filters", filters, "Where it can run.").single(),
        computed("configurations", settings, "The settings that it takes."),
    ]);
    Source::new("oci_containerengine_addon_options", "add-on options", "The add-ons on offer.", "addonOptions")
        .with([
            argument("kubernetes_version", "The Kubernetes version that the add-ons are for.").required(),
            argument("addon_name", "Lists only this add-on."),
            setting("should_show_all_versions", Bool, "Whether to list every build of each version."),
        ])
        .giving_list(
            "addon_options",
            [
                text("name", "The add-on's name."),
                text("description", "What it does."),
                text("addon_group", "The group that it belongs to."),
                text("addon_schema_version", "The version of its definition."),
                computed("is_essential", Bool, "Whether every cluster has it."),
                computed("versions", versions, "Its versions."),
                text("state", "Whether it is on offer.").wire("lifecycleState"),
                time("time_created", "When it was first offered."),
                freeform_tags("Its free-form tags.").into_result(),
                defined_tags("Its defined tags.").into_result(),
                system_tags(),
            ],
        )
}

fn pod_shapes() -> Source {
    let amount = |name, description| float32(computed(name, Number, description));
    let ocpus = objects([amount("min", "The fewest OCPUs."), amount("max", "The most OCPUs.")]);
    let memory = objects([
        amount("min_in_gbs", "The least memory."),
        amount("max_in_gbs", "The most memory."),
        amount("default_per_ocpu_in_gbs", "The default memory for each OCPU."),
        amount("min_per_ocpu_in_gbs", "The least memory for each OCPU."),
        amount("max_per_ocpu_in_gbs", "The most memory for each OCPU."),
    ]);
    let bandwidth = objects([
        amount("min_in_gbps", "The least bandwidth."),
        amount("max_in_gbps", "The most bandwidth."),
        amount("default_per_ocpu_in_gbps", "The default bandwidth for each OCPU."),
    ]);
    Source::new("oci_containerengine_pod_shapes", "pod shapes", "The shapes for pods on virtual nodes.", "podShapes")
        .with([
            compartment("The compartment that the shapes are for."),
            argument("availability_domain", "Lists only the shapes of this availability domain."),
            argument("name", "Lists only the shape with this name."),
        ])
        .giving_list(
            "pod_shapes",
            [
                text("name", "The shape's name."),
                text("processor_description", "Its processor."),
                computed("ocpu_options", ocpus, "The range of OCPUs."),
                computed("memory_options", memory, "The range of memory, in GB."),
                computed("network_bandwidth_options", bandwidth, "The range of bandwidth, in Gbit/s."),
            ],
        )
}
