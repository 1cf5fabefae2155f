//! Provider `dynamix`: Kubernetes on BASIS Dynamix.

mod auth;
mod client;
mod cluster;
mod control_plane;
mod form;
mod lookups;
mod nodes;
mod results;
mod settings;
mod status;
mod task;
mod worker_group;

use flotilla_engine::{Platform, Provider};

pub const PLATFORM: Platform = Platform {
    name: "dynamix",
    title: "BASIS Dynamix",
    sources: &["basis/dynamix/dynamix"],
    build: || {
        Provider::new(settings::arguments())
            .resource(control_plane::ControlPlane)
            .resource(worker_group::WorkerGroup)
            .data_source(lookups::OneCluster)
            .data_source(lookups::ClusterList)
            .data_source(lookups::OneGroup)
            .data_source(lookups::GroupList)
            .data_source(lookups::Computes)
            .data_source(lookups::CatalogueList)
            .ephemeral_resource(lookups::Kubeconfig)
            .build()
    },
};
