//! The data sources that mirror a resource, singly and as a list.

use flotilla_engine::Resource;
use flotilla_engine::schema::*;

use super::Source;
use super::source::{argument, cluster_id, compartment, text};
use crate::addon::Addon;
use crate::client::Oci;
use crate::cluster::Cluster;
use crate::node_pool::NodePool;
use crate::virtual_node_pool::VirtualNodePool;
use crate::workload_mapping::WorkloadMapping;

pub fn all() -> Vec<Source> {
    [clusters(), node_pools(), virtual_node_pools(), addons(), workload_mappings()].into_iter().flatten().collect()
}

/// A resource's attributes as results, apart from its id.
fn mirror(resource: impl Resource<Oci>) -> Vec<Attribute> {
    let attributes = resource.declare().attributes.into_iter();
    attributes.filter(|attribute| !["id", "timeouts"].contains(&attribute.name)).map(as_result).collect()
}

/// Where the resource has a set, the vendor's data source has a list.
fn as_result(mut attribute: Attribute) -> Attribute {
    fn ordered(shape: Shape) -> Shape {
        match shape {
            Shape::List(item) | Shape::Set(item) => list(ordered(*item)),
            Shape::Object(members) => Shape::Object(members.into_iter().map(as_result).collect()),
            other => other,
        }
    }
    attribute.shape = ordered(attribute.shape);
    attribute.follows(&[]).conflicts_with(&[]).into_result()
}

fn with_id(results: &[Attribute], id: &'static str) -> Vec<Attribute> {
    [results, &[text(id, "The object's id.")]].concat()
}

/// The arguments of a list of clusters or pools.
fn selection(name: &'static str) -> [Attribute; 3] {
    [
        compartment("The compartment to look in."),
        argument(name, "Lists only those with this name."),
        setting("state", list(Text), "Lists only those in one of these lifecycle states."),
    ]
}

fn in_cluster() -> [Attribute; 1] {
    [argument("cluster_id", "Lists only the pools of this cluster.")]
}

const STATE: (&str, &str) = ("state", "lifecycleState");

fn clusters() -> [Source; 2] {
    let results = mirror(Cluster);
    let with_file = setting("should_include_oidc_config_file", Bool, "Whether to read the OIDC configuration file.");
    [
        Source::new("oci_containerengine_clusters", "clusters", "The clusters of a compartment.", "clusters")
            .with(selection("name"))
            .renaming(&[STATE])
            .giving_list("clusters", with_id(&results, "id")),
        Source::new("oci_containerengine_cluster", "cluster", "One cluster.", "clusters/{cluster_id}")
            .with([cluster_id(), with_file])
            .giving_object(results),
    ]
}

fn node_pools() -> [Source; 2] {
    let results = mirror(NodePool);
    let description = "The node pools of a compartment, without their nodes and node metadata.";
    [
        Source::new("oci_containerengine_node_pools", "node pools", description, "nodePools")
            .with(selection("name"))
            .with(in_cluster())
            .renaming(&[STATE])
            .giving_list("node_pools", with_id(&with_id(&results, "id"), "node_pool_id")),
        Source::new("oci_containerengine_node_pool", "node pool", "One node pool.", "nodePools/{node_pool_id}")
            .with([argument("node_pool_id", "The pool's id.").required()])
            .giving_object(results),
    ]
}

fn virtual_node_pools() -> [Source; 2] {
    let results = mirror(VirtualNodePool);
    [
        Source::new(
            "oci_containerengine_virtual_node_pools",
            "virtual node pools",
            "The virtual node pools of a compartment.",
            "virtualNodePools",
        )
        .with(selection("display_name"))
        .with(in_cluster())
        .renaming(&[STATE, ("display_name", "name")])
        .giving_list("virtual_node_pools", with_id(&with_id(&results, "id"), "virtual_node_pool_id")),
        Source::new(
            "oci_containerengine_virtual_node_pool",
            "virtual node pool",
            "One virtual node pool.",
            "virtualNodePools/{virtual_node_pool_id}",
        )
        .with([argument("virtual_node_pool_id", "The pool's id.").required()])
        .giving_object(results),
    ]
}

fn addons() -> [Source; 2] {
    // No reply holds the two flags. Reading them all the same gives the blanks that the vendor stores.
    let blank = |result: Attribute| if result.is_read_back() { result } else { result.clone().read_from(result.name) };
    let results: Vec<_> = mirror(Addon).into_iter().map(blank).collect();
    let description = "The add-ons of a cluster, without their settings.";
    [
        Source::new("oci_containerengine_addons", "add-ons", description, "clusters/{cluster_id}/addons")
            .with([cluster_id()])
            .giving_list("addons", results.clone()),
        Source::new("oci_containerengine_addon", "add-on", "One add-on.", "clusters/{cluster_id}/addons/{addon_name}")
            .with([cluster_id(), argument("addon_name", "The add-on's name.").required()])
            .without_id_argument()
            .with(results),
    ]
}

fn workload_mappings() -> [Source; 2] {
    let results = mirror(WorkloadMapping);
    [
        Source::new(
            "oci_containerengine_cluster_workload_mappings",
            "workload mappings",
            "The workload mappings of a cluster.",
            "clusters/{cluster_id}/workloadMappings",
        )
        .with([cluster_id()])
        .giving_list("workload_mappings", with_id(&results, "id")),
        Source::new(
            "oci_containerengine_cluster_workload_mapping",
            "workload mapping",
            "One workload mapping.",
            "clusters/{cluster_id}/workloadMappings/{workload_mapping_id}",
        )
        .with([cluster_id(), argument("workload_mapping_id", "The mapping's OCID.").required()])
        .giving_object(results),
    ]
}
