//! The current generation, in which Ocean runs AKS node pools.

mod cluster;
mod nodes;
mod policy;
mod rolls;

use flotilla_engine::schema::*;
use flotilla_engine::{Change, Context, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait};

use crate::arguments::{flag, ocean_id};
use crate::body::body;
use crate::client::{Generation, Spot};
use crate::collection::Collection;
use crate::harm;
use rolls::Rolls;

const CLUSTERS: Collection = Collection::clusters(Generation::Np);
const GROUPS: Collection = Collection::groups(Generation::Np);

fn declaration(name: &'static str, noun: &'static str, description: &'static str, own: Vec<Attribute>) -> Declaration {
    // An update may have to wait for the rolls that are ahead of its own.
    Declaration::resource(name, noun, description, [own, policy::attributes()].concat())
        .timeouts(20, 180, 20)
        .with_nodes(|_| None)
}

pub struct Cluster;

#[async_trait]
impl Resource<Spot> for Cluster {
    fn declare(&self) -> Declaration {
        let description = "Ocean's autoscaling of an existing AKS cluster, with the template for its nodes.";
        declaration("spotinst_ocean_aks_np", "cluster", description, cluster::attributes())
            .imported_by("o-<id>")
            .labelled_by("controller_cluster_id")
            .names(Names::Unique)
    }

    async fn create(&self, spot: &Spot, context: &Context, new: &Change<'_>) -> Result<Started> {
        CLUSTERS.create(spot, context, body(new)).await
    }

    async fn read(&self, spot: &Spot, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        let mut reply =
            Rolls::of(spot, context, cluster).follow_while(CLUSTERS.read(spot, context, &cluster.id)).await?;
        if let Some(template) = reply.as_mut().and_then(|reply| reply.get_mut("virtualNodeGroupTemplate")) {
            nodes::restore_sections(template);
        }
        Ok(reply)
    }

    async fn update(&self, spot: &Spot, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        let write = CLUSTERS.update(spot, context, &cluster.id, body(change));
        Rolls::of(spot, context, cluster).update(change, None, write).await
    }

    async fn delete(&self, spot: &Spot, context: &Context, cluster: &Object) -> Result<()> {
        CLUSTERS.delete(spot, context, &cluster.id).await.inspect(|()| spot.intents.discard(&cluster.id))
    }

    async fn namesakes(&self, spot: &Spot, context: &Context, values: &Value) -> Result<Vec<Id>> {
        CLUSTERS.matching(spot, context, "controllerClusterId", &values["controller_cluster_id"]).await
    }

    async fn list(&self, spot: &Spot, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        CLUSTERS.ids(spot, context, scope).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        policy::review(plan, "cluster");
        harm::review(plan, "cluster");
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        harm::review_cluster_destroy(plan);
    }
}

pub struct Group;

#[async_trait]
impl Resource<Spot> for Group {
    fn declare(&self) -> Declaration {
        let hours = cluster::hours("shutdown_hours", "When the group is scaled to zero.");
        let mut attributes = vec![
            required("name", Text, Update, "The group's name."),
            ocean_id(),
            nodes::availability_zones(),
            // Here `false` is more than "not set": it overrides the template.
            nodes::public_ip().omitted(Omitted::Inherits(false.into())),
            flag("restrict_scale_down", "Whether nodes stay until they run no pods."),
            block("scheduling", "The group's timetable.", [hours]).single(),
        ];
        attributes.extend(nodes::attributes(Omitted::Inherits));
        let description = "A kind of node within an Ocean cluster. It overrides the cluster's template.";
        declaration("spotinst_ocean_aks_np_virtual_node_group", "virtual node group", description, attributes)
            .imported_by("vng-<id>")
    }

    async fn create(&self, spot: &Spot, context: &Context, new: &Change<'_>) -> Result<Started> {
        GROUPS.create(spot, context, body(new)).await
    }

    async fn read(&self, spot: &Spot, context: &Context, group: &Object) -> Result<Option<Json>> {
        let mut reply = Rolls::of(spot, context, group).follow_while(GROUPS.read(spot, context, &group.id)).await?;
        if let Some(group) = &mut reply {
            nodes::restore_sections(group);
        }
        Ok(reply)
    }

    async fn update(&self, spot: &Spot, context: &Context, group: &Object, change: &Change<'_>) -> Result<()> {
        let write = GROUPS.update(spot, context, &group.id, body(change));
        Rolls::of(spot, context, group).update(change, Some(&group.id), write).await
    }

    async fn delete(&self, spot: &Spot, context: &Context, group: &Object) -> Result<()> {
        GROUPS.delete(spot, context, &group.id).await.inspect(|()| spot.intents.discard(&group.id))
    }

    async fn namesakes(&self, spot: &Spot, context: &Context, values: &Value) -> Result<Vec<Id>> {
        GROUPS.group_namesakes(spot, context, values).await
    }

    async fn list(&self, spot: &Spot, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        GROUPS.ids(spot, context, scope).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        policy::review(plan, "group");
        harm::review(plan, "group");
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        harm::review_group_destroy(plan);
    }
}
