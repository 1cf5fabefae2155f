//! Telling whether the Kubernetes cluster autoscaler sizes a node pool.

use std::sync::Arc;

use flotilla_engine::{Cause, Context, Json, Result, Value};

use crate::client::Oci;
use crate::cluster::CLUSTERS;

/// The node label with which Oracle's OKE module marks the pools of an autoscaler, whether add-on or Helm chart.
const MANAGED: (&str, &str) = ("oke.oraclecloud.com/cluster_autoscaler", "managed");

/// The arguments of this pool that an autoscaler changes.
pub async fn moved_arguments(oci: &Oci, context: &Context, pool: &Value) -> Result<&'static [&'static str]> {
    let is_autoscaled = is_labelled(pool) || addon_settings(oci, context, pool).await?.iter().any(selects(pool));
    Ok(if is_autoscaled { &["node_config_details.size", "quantity_per_subnet"] } else { &[] })
}

fn is_labelled(pool: &Value) -> bool {
    let (key, value) = MANAGED;
    let labels = pool["initial_node_labels"].items();
    labels.iter().any(|label| label["key"].text() == Some(key) && label["value"].text() == Some(value))
}

/// The settings of the add-on in the pool's cluster, which may lie in a compartment that is not being searched.
async fn addon_settings(oci: &Oci, context: &Context, pool: &Value) -> Result<Arc<Vec<Json>>> {
    let Some(cluster) = pool["cluster_id"].text() else { return Ok(Arc::default()) };
    let read = || async {
        match oci.get(context, &[CLUSTERS.0, cluster, "addons", "ClusterAutoscaler"]).json().await {
            Ok(addon) => Ok(Arc::new(addon["configurations"].as_array().cloned().unwrap_or_default())),
            // It is not installed, or the cluster is a basic one, which has no add-ons.
            Err(error) if error.cause() == Cause::Refused => Ok(Arc::default()),
            Err(error) => Err(error),
        }
    };
    oci.lists.get(format!("autoscaler {cluster}"), context.lists_since(), read).await
}

/// A test of whether a setting of the add-on puts this pool under the autoscaler.
fn selects(pool: &Value) -> impl Fn(&Json) -> bool {
    move |setting| {
        let value = setting["value"].as_str().unwrap_or_default();
        match setting["key"].as_str() {
            Some("nodes") => names_pool(value, pool),
            Some("nodeGroupAutoDiscovery") => matches_tags(value, pool),
            _ => false,
        }
    }
}

/// `nodes` has the form `<min>:<max>:<pool>, <min>:<max>:<pool>`.
fn names_pool(nodes: &str, pool: &Value) -> bool {
    nodes.split([',', ':']).any(|word| pool["id"].text() == Some(word.trim()))
}

/// A rule has the form `compartmentId:<id>,nodepoolTags:<key>=<value>&<key>=<value>,min:<min>,max:<max>`. A pool
/// needs all of a rule's tags, each as a free-form or a defined one.
fn matches_tags(rules: &str, pool: &Value) -> bool {
    let has_tag = |tag: &str| {
        let Some((key, value)) = tag.split_once('=') else { return false };
        ["freeform_tags", "defined_tags"].iter().any(|tags| pool[*tags][key].as_str() == Some(value))
    };
    let mut is_in_compartment = true;
    for (name, value) in rules.split([',', ';']).filter_map(|field| field.trim().split_once(':')) {
        match name {
            "compartmentId" => is_in_compartment = pool["compartment_id"].text() == Some(value),
            "nodepoolTags" if is_in_compartment && value.split('&').all(has_tag) => return true,
            _ => {}
        }
    }
    false
}
