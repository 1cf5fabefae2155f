//! The data sources, and the ephemeral resource.

mod cluster;
mod groups;
mod kubeconfig;
mod lists;

pub use cluster::{Computes, OneCluster};
use flotilla_engine::schema::*;
pub use groups::{GroupList, OneGroup};
pub use kubeconfig::Kubeconfig;
pub use lists::{CatalogueList, ClusterList};

use crate::results;

fn data_source(name: &'static str, noun: &'static str, about: &'static str, attributes: Vec<Attribute>) -> Declaration {
    Declaration::resource(name, noun, about, attributes).read_timeout(5)
}

fn cluster_argument() -> Attribute {
    setting("k8s_id", Integer, "The cluster's id.").required().check(at_least(1))
}

/// A list of worker groups, in which each has its id under this name.
fn worker_groups(name: &'static str, id: &'static str) -> Attribute {
    let members = [vec![computed(id, Integer, "The group's id.").read_from("id")], results::of_worker_group()];
    computed(name, objects(members.concat()), "The worker groups.")
}
