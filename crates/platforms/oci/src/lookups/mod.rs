//! Data sources and the ephemeral resource. Nearly all are one GET, which [`Source`] describes.

mod compute;
mod filter;
mod identity;
mod kube_config;
mod objects;
mod options;
mod source;
mod statuses;

use flotilla_engine::Provider;
use source::Source;

use crate::client::Oci;

pub fn add_to(provider: Provider<Oci>) -> Provider<Oci> {
    let sources = [objects::all(), options::all(), statuses::all(), identity::all(), compute::all()];
    sources
        .into_iter()
        .flatten()
        .fold(provider, Provider::data_source)
        .data_source(identity::AvailabilityDomain)
        .data_source(kube_config::KubeConfig)
        .ephemeral_resource(kube_config::ClusterAuth)
}
