//! `dynamix_k8s_wg` and `dynamix_k8s_wg_list`.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Lookup, Query, Result, Value, async_trait, json};

use super::{cluster_argument, data_source, worker_groups};
use crate::client::Dynamix;
use crate::cluster::Cluster;
use crate::{nodes, results};

pub struct OneGroup;

#[async_trait]
impl Lookup<Dynamix> for OneGroup {
    fn declare(&self) -> Declaration {
        let arguments = vec![cluster_argument(), setting("wg_id", Integer, "The group's id.").required()];
        let attributes = [arguments, results::of_worker_group()].concat();
        data_source("dynamix_k8s_wg", "worker group", "One worker group, with its nodes.", attributes)
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        let cluster = Cluster::named_in(dynamix, context, &query.arguments)?;
        let (record, id) = (cluster.existing().await?, query.arguments["wg_id"].as_i64().unwrap_or_default());
        let missing = || {
            Error::new(format!("Cluster {} has no worker group {id}.", cluster.id))
                .advise("The data source dynamix_k8s_wg_list shows those that it has.")
        };
        let mut group = nodes::find_group(&record, id)?.ok_or_else(missing)?.clone();
        nodes::add_addresses(cluster, vec![&mut group]).await?;
        query.answer(&id.to_string(), &group)
    }
}

pub struct GroupList;

#[async_trait]
impl Lookup<Dynamix> for GroupList {
    fn declare(&self) -> Declaration {
        let attributes = vec![cluster_argument(), worker_groups("items", "wg_id")];
        data_source("dynamix_k8s_wg_list", "worker groups", "The worker groups of a cluster.", attributes)
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        let cluster = Cluster::named_in(dynamix, context, &query.arguments)?;
        let mut groups = nodes::all_workers(cluster.existing().await?.as_ref())?.to_vec();
        nodes::add_addresses(cluster, groups.iter_mut().collect()).await?;
        query.answer(&cluster.id.to_string(), &json!({"items": groups}))
    }
}
