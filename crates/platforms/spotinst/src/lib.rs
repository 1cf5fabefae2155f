//! Provider `spotinst`: Spot Ocean for Azure AKS, in its current generation (`np`) and its retired one (`v1`).

mod arguments;
mod body;
mod client;
mod collection;
mod credentials;
mod harm;
mod intents;
mod np;
mod v1;

use flotilla_engine::{Platform, Provider};

pub const PLATFORM: Platform = Platform {
    name: "spotinst",
    title: "Spot Ocean for AKS",
    sources: &["spotinst/spotinst"],
    build: || {
        Provider::new(client::arguments())
            .resource(np::Cluster)
            .resource(np::Group)
            .resource(v1::Cluster::default())
            .resource(v1::Group)
            .build()
    },
};
