//! `dynamix_k8s_list` and `dynamix_k8ci_list`.

use flotilla_engine::documents::items;
use flotilla_engine::schema::*;
use flotilla_engine::{Context, Json, Lookup, Query, Result, Value, async_trait, json};

use super::{data_source, worker_groups};
use crate::client::Dynamix;
use crate::form::{Form, spell};
use crate::results;

/// An argument that narrows a list, with its name on the wire.
type Filter = (&'static str, Shape, &'static str, &'static str);

const PAGING: [Filter; 3] = [
    ("sort_by", Text, "sortBy", "`+field` or `-field`. Older platforms do not take it."),
    ("page", Integer, "page", "The page to read, from 1. Without `page` and `size`, every item is read."),
    ("size", Integer, "size", "The number of items on a page."),
];

const CLUSTER_FILTERS: [Filter; 9] = [
    ("by_id", Integer, "by_id", "Only the cluster with this id."),
    ("name", Text, "name", "Only clusters whose name the platform matches with this."),
    ("ip_address", Text, "ipAddress", "Only clusters with this address."),
    ("rg_id", Integer, "rgId", "Only clusters in this resource group."),
    ("lb_id", Integer, "lbId", "Only the cluster with this load balancer."),
    ("bservice_id", Integer, "basicServiceId", "Only the cluster with this basic service."),
    ("status", Text, "status", "Only clusters with this status."),
    ("tech_status", Text, "techStatus", "Only clusters with this technical status."),
    ("includedeleted", Bool, "includedeleted", "Whether deleted clusters are listed too."),
];

const CATALOGUE_FILTERS: [Filter; 7] = [
    ("by_id", Integer, "id", "Only the item with this id."),
    ("name", Text, "name", "Only items whose name the platform matches with this."),
    ("status", Text, "status", "Only items with this status."),
    ("worker_driver", Text, "workerDriver", "Only items whose workers use this driver, such as `KVM_X86`."),
    ("master_driver", Text, "masterDriver", "Only items whose masters use this driver."),
    ("network_plugin", Text, "netPlugins", "Only items that offer this network plugin."),
    ("include_disabled", Bool, "includeDisabled", "Whether disabled items are listed too."),
];

fn attributes(filters: &[Filter], items: Attribute) -> Vec<Attribute> {
    let argument = |(name, shape, _, description): &Filter| match shape {
        Integer => setting(name, Integer, description).check(at_least(0)),
        _ => setting(name, shape.clone(), description),
    };
    let count = computed("entry_count", Integer, "How many items match, on all pages.");
    filters.iter().chain(&PAGING).map(argument).chain([items, count]).collect()
}

async fn read_list(
    dynamix: &Dynamix,
    context: &Context,
    query: &Query<'_>,
    path: &'static str,
    filters: &[Filter],
) -> Result<Value> {
    let number = |name: &str| query.arguments[name].as_i64().filter(|number| *number > 0);
    let parameters = filters.iter().chain(&PAGING).map(|(name, _, wire, _)| (*wire, query.arguments[*name].to_json()));
    let call = dynamix.call_with(context, path, Form::without_blanks(&parameters.collect()));
    let (mut items, mut total) = match number("page").or(number("size")) {
        Some(_) => call.list().await.map(|(items, total)| (items, Some(total)))?,
        None => (call.whole_list().await?, None),
    };
    // Releases differ in what they call this filter, and pass over one that they do not know.
    if let Some(id) = number("by_id") {
        items.retain(|item| item["id"] == id);
        total = None;
    }
    query.answer(path, &json!({"entryCount": total.unwrap_or(items.len()), "items": items}))
}

pub struct ClusterList;

#[async_trait]
impl Lookup<Dynamix> for ClusterList {
    fn declare(&self) -> Declaration {
        let service_account = vec![
            computed("guid", Text, "The account's global id."),
            computed("username", Text, "The account's name."),
            computed("password", Text, "The account's password.").sensitive(),
        ];
        let own = vec![
            computed("k8s_id", Integer, "The cluster's id.").read_from("id"),
            computed("k8s_name", Text, "The cluster's name.").read_from("name"),
            computed("desc", Text, "Its description."),
            computed("ci_id", Integer, "The catalogue item."),
            computed("network_plugin", Text, "The network plugin."),
            computed("rg_id", Integer, "The resource group."),
            computed("extnet_id", Integer, "The external network."),
            computed("vins_id", Integer, "The private network; 0 if there is none."),
            computed("gid", Integer, "The installation's id."),
            computed("guid", Integer, "The cluster's global id."),
            computed("milestones", Integer, "The platform's marker of the cluster's history."),
            computed("acl", list(Text), "The rights on the cluster, each as text.")
                .decoded(|entries| Some(items(entries).iter().map(spell).collect::<Json>())),
            computed("config", Text, "The cluster's configuration, as text. It may hold credentials.")
                .sensitive()
                .decoded(|config| Some(spell(config).into())),
            computed("service_account", Shape::Object(service_account), "The account that the cluster acts as.")
                .nested(),
            worker_groups("workers_groups", "detailed_info_id"),
        ];
        let items = computed("items", objects([own, results::of_cluster()].concat()), "The clusters.").nested();
        data_source("dynamix_k8s_list", "clusters", "A list of clusters.", attributes(&CLUSTER_FILTERS, items))
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        read_list(dynamix, context, query, "k8s/list", &CLUSTER_FILTERS).await
    }
}

pub struct CatalogueList;

#[async_trait]
impl Lookup<Dynamix> for CatalogueList {
    fn declare(&self) -> Declaration {
        let item = [
            computed("k8ci_id", Integer, "The item's id, for a cluster's `k8sci_id`.").read_from("id"),
            computed("name", Text, "The item's name."),
            computed("desc", Text, "Its description."),
            computed("version", Text, "The version of Kubernetes."),
            computed("network_plugins", list(Text), "The network plugins that it offers."),
            computed("status", Text, "`ENABLED` or `DISABLED`."),
            computed("lb_image_id", Integer, "The image of its load balancers."),
            computed("created_time", Integer, "When it was added, in Unix seconds."),
        ];
        let attributes = attributes(&CATALOGUE_FILTERS, computed("items", objects(item), "The catalogue's items."));
        data_source("dynamix_k8ci_list", "catalogue", "The versions of Kubernetes on offer.", attributes)
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        read_list(dynamix, context, query, "k8ci/list", &CATALOGUE_FILTERS).await
    }
}
