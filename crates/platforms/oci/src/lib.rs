//! Provider `oci`: Oracle's Kubernetes Engine (OKE).

mod auth;
mod client;
mod cluster;
mod endpoints;
mod formats;
mod lifecycle_state;
mod lookups;
mod node_pool;
mod retries;
mod settings;
mod tags;
mod work_request;

use flotilla_engine::{Platform, Provider};

pub const PLATFORM: Platform = Platform {
    name: "oci",
    title: "Oracle OKE",
    sources: &["oracle/oci", "hashicorp/oci"],
    build: || {
        Provider::new(settings::arguments())
            .resource(cluster::Cluster)
            .resource(node_pool::NodePool)
            .data_source(lookups::AvailabilityDomains)
            .build()
    },
};
