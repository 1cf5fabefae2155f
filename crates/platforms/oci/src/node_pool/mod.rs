//! `oci_containerengine_node_pool`.

mod declaration;
mod nodes;
mod sizing;
mod vnics;

pub use declaration::{cycling_limits, pairs};
use flotilla_engine::schema::Declaration;
use flotilla_engine::{
    Change, Context, Id, Json, Object, Readiness, Resource, Result, Review, Started, Value, async_trait,
};
use sizing::Move;

use crate::client::Oci;
use crate::collection::Collection;
use crate::lifecycle_state;
use crate::work_request::describe_error;

pub const CNI_TYPES: &[&str] = &["FLANNEL_OVERLAY", "OCI_VCN_IP_NATIVE"];

const POOLS: Collection = Collection("nodePools");
/// An update or a delete may first spend this long draining nodes.
pub const LONGEST_GRACE_MINUTES: u64 = 60;
const MOST_NODES_EXPLAINED: usize = 10;

pub struct NodePool;

#[async_trait]
impl Resource<Oci> for NodePool {
    fn declare(&self) -> Declaration {
        let description = "A pool of managed worker nodes.";
        Declaration::resource("oci_containerengine_node_pool", "node pool", description, declaration::attributes())
            .timeouts(50, 50 + LONGEST_GRACE_MINUTES, 50 + LONGEST_GRACE_MINUTES)
            .imported_by("<OCID>")
            .created_with_token()
            .with_nodes(sizing::node_count)
    }

    async fn create(&self, oci: &Oci, context: &Context, new: &Change<'_>) -> Result<Started> {
        POOLS.create(oci, context, &new.body()).await
    }

    fn readiness(&self, reply: &Json) -> Result<Readiness> {
        lifecycle_state::readiness(reply)
    }

    async fn read(&self, oci: &Oci, context: &Context, pool: &Object) -> Result<Option<Json>> {
        POOLS.at(oci, context, &pool.id).read().await
    }

    async fn update(&self, oci: &Oci, context: &Context, pool: &Object, change: &Change<'_>) -> Result<()> {
        for body in update_requests(change) {
            POOLS.at(oci, context, &pool.id).update(&body).await?;
        }
        Ok(())
    }

    async fn delete(&self, oci: &Oci, context: &Context, pool: &Object) -> Result<()> {
        POOLS.at(oci, context, &pool.id).delete(pool).await
    }

    async fn namesakes(&self, oci: &Oci, context: &Context, values: &Value) -> Result<Vec<Id>> {
        POOLS.namesakes(oci, context, values, "name").await
    }

    async fn list(&self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        POOLS.all(oci, context, scope).await
    }

    async fn moved_by_others(&self, oci: &Oci, context: &Context, pool: &Value) -> Result<&'static [&'static str]> {
        crate::autoscaler::moved_arguments(oci, context, pool).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        if let Some(sizing) = Move::of(plan.prior, |path| plan.touches(path)).filter(|_| !plan.is_replacement()) {
            sizing.review(plan);
            plan.plan("nodes", Value::Unknown);
        } else if plan.is_in_place() {
            nodes::review(plan);
        }
        let pod_network = plan.config.at("node_config_details.node_pool_pod_network_option_details");
        let has_native_settings = pod_network.at("max_pods_per_node").as_i64().is_some_and(|pods| pods > 0)
            || ["pod_nsg_ids", "pod_subnet_ids"].iter().any(|ids| !pod_network.at(ids).items().is_empty());
        if declaration::is_flannel(pod_network) && has_native_settings {
            let detail =
                "max_pods_per_node, pod_nsg_ids and pod_subnet_ids apply only to OCI_VCN_IP_NATIVE. Remove them.";
            plan.warn(
                "node_config_details.node_pool_pod_network_option_details",
                "Some pod settings have no effect",
                detail,
            );
        }
    }

    fn ready_nodes(&self, pool: &Json) -> Option<i64> {
        pool["nodes"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|node| node["lifecycleState"] == "ACTIVE")
            .count()
            .try_into()
            .ok()
    }

    fn explain(&self, pool: &Json) -> Vec<String> {
        let nodes = pool["nodes"].as_array().into_iter().flatten();
        let failed = nodes.filter(|node| node["nodeError"].is_object()).map(|node| {
            let field = |name| node[name].as_str().unwrap_or("?");
            format!("Node {} in {}: {}", field("name"), field("availabilityDomain"), describe_error(&node["nodeError"]))
        });
        let mut failed: Vec<_> = failed.collect();
        if failed.len() > MOST_NODES_EXPLAINED {
            let more = failed.drain(MOST_NODES_EXPLAINED..).count();
            failed.push(format!("{more} more nodes have errors, which are in the nodes attribute."));
        }
        lifecycle_state::details(pool).into_iter().chain(failed).collect()
    }
}

fn is_cycling(pool: &Value) -> bool {
    pool.at("node_pool_cycling_details.is_node_cycling_enabled").as_bool() == Some(true)
}

/// The bodies of the PUTs that make up an update, in order.
fn update_requests(change: &Change<'_>) -> Vec<Json> {
    const CYCLING: &str = "nodePoolCyclingDetails";
    let sizing = Move::of(change.prior, |path| change.touches(path));
    let mut restated = sizing.map(Move::arguments).unwrap_or_default().to_vec();
    // A flexible shape needs its size with it, and a fixed one must not get the size that state remembers.
    if change.touches("node_shape") && change.is_configured("node_shape_config") {
        restated.push("node_shape_config");
    }
    // Whether the service cycles on its stored setting alone is not documented, so a change that calls for it asks.
    let is_cycling = is_cycling(&change.wanted);
    if is_cycling && nodes::SETTINGS.iter().any(|setting| change.touches(setting)) {
        restated.push("node_pool_cycling_details");
    }
    let (mut requests, mut body) = (Vec::from_iter(sizing.map(Move::emptying)), change.body_with(&restated));
    // The service refuses cycling together with a change of placement. Cycling is switched off first and on last.
    if let Some(fields) = body.as_object_mut().filter(|fields| fields.contains_key(CYCLING)) {
        let placement: Vec<_> = ["nodeConfigDetails", "subnetIds", "quantityPerSubnet"]
            .iter()
            .filter_map(|field| fields.remove_entry(*field))
            .collect();
        if is_cycling || placement.is_empty() {
            requests.push(Json::from_iter(placement));
        } else {
            requests.push(std::mem::replace(&mut body, Json::from_iter(placement)));
        }
    }
    requests.push(body);
    requests
}
