//! Provider `nirmata`: clusters, catalogs and the add-ons that join them.

mod addon;
mod api;
mod application;
mod catalog;
mod client;
mod cluster;
mod cluster_type;
mod essential;
mod model;
mod recent;
mod spelling;
mod transaction;

use application::Application;
use flotilla_engine::{Platform, Provider};

pub const PLATFORM: Platform = Platform {
    name: "nirmata",
    title: "Nirmata",
    sources: &["nirmata/nirmata"],
    build: || {
        Provider::new(client::arguments())
            .resource(addon::AddOn)
            .resource(Application(application::Git))
            .resource(Application(application::Helm))
            .resource(Application(application::Yaml))
            .resource(catalog::Catalog)
            .resource(cluster::ManagedCluster)
            .resource(cluster::RegisteredCluster)
            .resource(cluster_type::RegisteredType)
            .build()
    },
};
