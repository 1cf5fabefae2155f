//! Provider `oci`: Oracle's Kubernetes Engine (OKE).

mod addon;
mod auth;
mod autoscaler;
mod client;
mod cluster;
mod cluster_part;
mod cluster_token;
mod collection;
mod compartments;
mod credential_rotation;
mod decommission;
mod endpoints;
mod formats;
mod lifecycle_state;
mod lookups;
mod node_pool;
mod retries;
mod settings;
mod tags;
mod target;
mod virtual_node_pool;
mod watch;
mod work_request;
mod workload_mapping;

pub use cluster_token::{ClusterToken, TokenRequest};
use flotilla_engine::{Platform, Provider};

pub const PLATFORM: Platform = Platform {
    name: "oci",
    title: "Oracle OKE",
    sources: &["oracle/oci", "hashicorp/oci"],
    build: || {
        let provider = Provider::new(settings::arguments())
            .resource(cluster::Cluster)
            .resource(node_pool::NodePool)
            .resource(virtual_node_pool::VirtualNodePool)
            .resource(addon::Addon)
            .resource(workload_mapping::WorkloadMapping)
            .resource(credential_rotation::Rotation::Start)
            .resource(credential_rotation::Rotation::Complete)
            .resource(decommission::DecommissionManager);
        lookups::add_to(provider).build()
    },
};
