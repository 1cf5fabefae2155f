//! Provider `alicloud`: Alibaba Cloud's Kubernetes service (ACK), and the Swarm service that it succeeded.

mod addon;
mod blanks;
mod client;
mod cluster_credential;
mod credentials;
mod documents;
mod endpoints;
mod handle;
mod kubernetes;
mod naming;
mod network;
mod node_pool;
mod settings;
mod signing;
mod swarm;
mod tags;
mod task;
mod transport;

use flotilla_engine::{Platform, Provider};

pub const PLATFORM: Platform = Platform {
    name: "alicloud",
    title: "Alibaba Cloud ACK",
    sources: &["aliyun/alicloud", "hashicorp/alicloud"],
    build: || {
        Provider::new(settings::arguments())
            .resource(kubernetes::ManagedKubernetes)
            .resource(node_pool::NodePool)
            .resource(addon::Addon)
            .resource(swarm::Swarm("alicloud_cs_swarm"))
            .resource(swarm::Swarm("alicloud_container_cluster"))
            .data_source(cluster_credential::StoredCredential)
            .ephemeral_resource(cluster_credential::EphemeralCredential)
            .build()
    },
};
