//! `nirmata_catalog`.

use flotilla_engine::net::Method;
use flotilla_engine::schema::{Absent, Declaration, Names, Refuse, Text, Update, optional};
use flotilla_engine::{Change, Context, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait};

use crate::client::Nirmata;
use crate::model::{CATALOG, ids_of, labels, name};
use crate::spelling;

pub struct Catalog;

#[async_trait]
impl Resource<Nirmata> for Catalog {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            name(Refuse("Add-ons and cluster types find a catalog by its name."), "The catalog's name."),
            optional("description", Text, Update, "What the catalog is for.").absent(Absent::Cleared),
            labels(),
        ];
        Declaration::resource("nirmata_catalog", "catalog", "A collection of applications.", attributes)
            .imported_by("<UUID>")
            .names(Names::Unique)
    }

    async fn create(&self, nirmata: &Nirmata, context: &Context, new: &Change<'_>) -> Result<Started> {
        nirmata.api(context).call(Method::POST, CATALOG, &[]).json(&new.body()).create().await
    }

    async fn read(&self, nirmata: &Nirmata, context: &Context, catalog: &Object) -> Result<Option<Json>> {
        nirmata.api(context).get(CATALOG, catalog.id.as_str()).await
    }

    async fn update(&self, nirmata: &Nirmata, context: &Context, catalog: &Object, change: &Change<'_>) -> Result<()> {
        nirmata.api(context).put(CATALOG, &catalog.id, &change.body()).await
    }

    async fn delete(&self, nirmata: &Nirmata, context: &Context, catalog: &Object) -> Result<()> {
        nirmata.api(context).delete(CATALOG, &catalog.id, &[]).await.map(drop)
    }

    async fn namesakes(&self, nirmata: &Nirmata, context: &Context, values: &Value) -> Result<Vec<Id>> {
        nirmata.api(context).namesakes(CATALOG, values).await
    }

    async fn list(&self, nirmata: &Nirmata, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        ids_of(&nirmata.api(context).all(CATALOG, "id").await?)
    }

    fn review(&self, plan: &mut Review<'_>) {
        spelling::review(plan);
    }
}
