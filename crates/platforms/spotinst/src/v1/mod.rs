//! The retired generation, in which Ocean runs VMs of its own.

mod cluster;
mod custom_data;
mod declaration;
mod extensions;
mod imported;

pub use cluster::Cluster;
use flotilla_engine::schema::Declaration;
use flotilla_engine::{Change, Context, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait};

use crate::body::body;
use crate::client::{Generation, Spot};
use crate::collection::Collection;
use crate::harm;

const GROUPS: Collection = Collection::groups(Generation::V1);

pub struct Group;

#[async_trait]
impl Resource<Spot> for Group {
    fn declare(&self) -> Declaration {
        let description = "A kind of node within a `spotinst_ocean_aks` cluster. Spot has retired its routes.";
        Declaration::resource(
            "spotinst_ocean_aks_virtual_node_group",
            "virtual node group",
            description,
            declaration::group(),
        )
        .imported_by("vng-<id>")
        .with_nodes(|_| None)
    }

    async fn create(&self, spot: &Spot, context: &Context, new: &Change<'_>) -> Result<Started> {
        GROUPS.create(spot, context, body(new)).await
    }

    async fn read(&self, spot: &Spot, context: &Context, group: &Object) -> Result<Option<Json>> {
        GROUPS.read(spot, context, &group.id).await
    }

    async fn update(&self, spot: &Spot, context: &Context, group: &Object, change: &Change<'_>) -> Result<()> {
        GROUPS.update(spot, context, &group.id, body(change)).await
    }

    async fn delete(&self, spot: &Spot, context: &Context, group: &Object) -> Result<()> {
        GROUPS.delete(spot, context, &group.id).await
    }

    async fn namesakes(&self, spot: &Spot, context: &Context, values: &Value) -> Result<Vec<Id>> {
        GROUPS.group_namesakes(spot, context, values).await
    }

    async fn list(&self, spot: &Spot, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        GROUPS.ids(spot, context, scope).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        harm::review(plan, "group");
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        harm::review_group_destroy(plan);
    }
}
