//! `dynamix_k8s` and `dynamix_k8s_computes`.

use flotilla_engine::documents::put;
use flotilla_engine::schema::*;
use flotilla_engine::{Context, Json, Lookup, Query, Result, Value, async_trait, json};

use super::{cluster_argument, data_source, worker_groups};
use crate::client::Dynamix;
use crate::cluster::Cluster;
use crate::status::Status;
use crate::{nodes, results};

pub struct OneCluster;

#[async_trait]
impl Lookup<Dynamix> for OneCluster {
    fn declare(&self) -> Declaration {
        let master_id = computed("master_id", Integer, "The group's id.").read_from("id");
        let own = vec![
            cluster_argument(),
            computed("name", Text, "The cluster's name."),
            computed("desc", Text, "Its description.").read_from("item.desc"),
            computed("rg_id", Integer, "The resource group."),
            computed("k8sci_id", Integer, "The catalogue item.").read_from("ciId"),
            computed("network_plugin", Text, "The network plugin."),
            computed("extnet_id", Integer, "The external network.").read_from("item.extnetId"),
            computed("vins_id", Integer, "The private network; 0 if there is none.").read_from("item.vinsId"),
            computed("masters", Shape::Object([vec![master_id], results::of_group()].concat()), "The masters.")
                .read_from("k8sGroups.masters"),
            worker_groups("workers", "id").read_from("k8sGroups.workers"),
        ];
        data_source("dynamix_k8s", "cluster", "One cluster, with all its nodes.", [own, results::of_survey()].concat())
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        let cluster = Cluster::named_in(dynamix, context, &query.arguments)?;
        let survey = cluster.survey(true, nodes::all_groups_mut).await?.ok_or_else(|| cluster.missing())?;
        if Status::of(&survey).is_whole() {
            nodes::all_workers(&survey)?;
        }
        query.answer(&cluster.id.to_string(), &survey)
    }
}

pub struct Computes;

#[async_trait]
impl Lookup<Dynamix> for Computes {
    fn declare(&self) -> Declaration {
        let node =
            [results::of_node("id"), vec![computed("group_name", Text, "The name of the node's group.")]].concat();
        let attributes = vec![
            cluster_argument(),
            computed("masters", objects(node.clone()), "The masters."),
            computed("workers", objects(node), "The workers of every group."),
        ];
        data_source("dynamix_k8s_computes", "cluster's nodes", "The virtual machines of a cluster.", attributes)
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        let cluster = Cluster::named_in(dynamix, context, &query.arguments)?;
        let record = cluster.existing().await?;
        let mut workers = Vec::new();
        for group in nodes::all_workers(&record)? {
            workers.extend(members(group)?);
        }
        let masters = members(nodes::masters(&record))?;
        query.answer(&cluster.id.to_string(), &json!({"masters": masters, "workers": workers}))
    }
}

/// A group's nodes, each with the group's name.
fn members(group: &Json) -> Result<Vec<Json>> {
    let mut members = nodes::all_of(group)?.to_vec();
    members.iter_mut().for_each(|node| put(node, "groupName", group["name"].clone()));
    Ok(members)
}
