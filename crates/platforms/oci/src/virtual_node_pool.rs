//! `oci_containerengine_virtual_node_pool`.

use flotilla_engine::schema::*;
use flotilla_engine::{
    Change, Context, Id, Json, Object, Readiness, Resource, Result, Review, Started, Value, async_trait,
};

use crate::client::Oci;
use crate::collection::Collection;
use crate::formats::{clearable, named, time};
use crate::lifecycle_state;
use crate::node_pool::{LONGEST_GRACE_MINUTES, pairs};
use crate::tags::{defined_tags, freeform_tags, system_tags};

const POOLS: Collection = Collection("virtualNodePools");
const CYCLING: &str = "virtual_node_pool_cycling_details.is_virtual_node_cycling_enabled";

pub struct VirtualNodePool;

#[async_trait]
impl Resource<Oci> for VirtualNodePool {
    fn declare(&self) -> Declaration {
        let description = "A pool of virtual nodes, which run pods without machines to manage.";
        Declaration::resource("oci_containerengine_virtual_node_pool", "virtual node pool", description, attributes())
            .timeouts(20, 20 + LONGEST_GRACE_MINUTES, 20 + LONGEST_GRACE_MINUTES)
            .imported_by("<OCID>")
            .labelled_by("display_name")
            .created_with_token()
            .with_nodes(|pool| pool["size"].as_i64())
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
        // As with managed nodes, a change that calls for cycling asks for it.
        let cycles = cause_of_cycling(&change.wanted, |path| change.touches(path)).is_some();
        let body = change.body_with(cycles.then_some("virtual_node_pool_cycling_details").as_slice());
        POOLS.at(oci, context, &pool.id).update(&body).await
    }

    async fn delete(&self, oci: &Oci, context: &Context, pool: &Object) -> Result<()> {
        POOLS.at(oci, context, &pool.id).delete(pool).await
    }

    async fn namesakes(&self, oci: &Oci, context: &Context, values: &Value) -> Result<Vec<Id>> {
        POOLS.namesakes(oci, context, values, "display_name").await
    }

    async fn list(&self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        POOLS.all(oci, context, scope).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        let is_updated = plan.is_in_place();
        if let Some(cause) = cause_of_cycling(plan.wanted, |path| is_updated && plan.touches(path)) {
            let detail = format!("Cycling is on and {cause} changes, so the pods move to new virtual nodes.");
            plan.warn(cause, "The pool's virtual nodes will be cycled", detail);
        }
    }

    fn explain(&self, pool: &Json) -> Vec<String> {
        lifecycle_state::details(pool).into_iter().collect()
    }
}

/// While cycling is on, the first changed setting that existing nodes take on only by being cycled.
fn cause_of_cycling(wanted: &Value, touches: impl Fn(&str) -> bool) -> Option<&'static str> {
    let settings = ["pod_configuration", "initial_virtual_node_labels", "taints", "nsg_ids", "virtual_node_tags"];
    settings.into_iter().find(|setting| touches(setting)).filter(|_| wanted.at(CYCLING).as_bool() == Some(true))
}

fn attributes() -> Vec<Attribute> {
    let effect = optional("effect", Text, Update, "`NoSchedule`, `PreferNoSchedule` or `NoExecute`.").computed();
    let mut attributes = vec![
        required("cluster_id", Text, Replace, "The cluster that the virtual nodes join."),
        required("compartment_id", Text, Replace, "The compartment that holds the pool."),
        required("display_name", Text, Update, "The pool's name, which need not be unique."),
        required("size", Integer, Update, "The number of virtual nodes.").check(at_least(0)),
        clearable("nsg_ids", set(Text), "Network security groups of the virtual nodes."),
        block(
            "placement_configurations",
            "A place for virtual nodes.",
            [
                named("availability_domain", "The availability domain's name.").ignoring_case(),
                required("fault_domain", list(Text), Update, "The fault domains to use."),
                required("subnet_id", Text, Update, "The virtual nodes' subnet."),
            ],
        )
        .required(),
        block(
            "pod_configuration",
            "How pods run.",
            [
                named("shape", "The pods' shape, such as `Pod.Standard.E4.Flex`."),
                required("subnet_id", Text, Update, "The pods' subnet."),
                clearable("nsg_ids", set(Text), "Network security groups of the pods."),
            ],
        )
        .single()
        .required(),
        pairs("initial_virtual_node_labels", "A Kubernetes label for new nodes. One empty block removes all.", []),
        pairs("taints", "A Kubernetes taint for new nodes. One empty block removes all.", [effect]),
        block(
            "virtual_node_tags",
            "Tags of the virtual nodes.",
            [freeform_tags("Free-form tags of new nodes."), defined_tags("Defined tags of new nodes.")],
        )
        .single()
        .computed(),
        cycling_details(),
        freeform_tags("Free-form tags of the pool."),
        defined_tags("Defined tags of the pool, keyed `Namespace.Key`."),
        system_tags(),
        computed("kubernetes_version", Text, "The version that the nodes run, which is the cluster's."),
        time("time_created", "When the pool was created."),
        time("time_updated", "When it was last updated.").follows(ANY_UPDATE),
    ];
    attributes.extend(lifecycle_state::attributes());
    attributes
}

fn cycling_details() -> Attribute {
    let switch = optional("is_virtual_node_cycling_enabled", Bool, Update, "Whether virtual nodes are cycled.")
        .computed()
        .omitted(Omitted::Unmanaged);
    let members = [[switch].as_slice(), &crate::node_pool::cycling_limits()].concat();
    block("virtual_node_pool_cycling_details", "Replacement of virtual nodes when their settings change.", members)
        .single()
        .computed()
        .omitted(Omitted::Unmanaged)
}
