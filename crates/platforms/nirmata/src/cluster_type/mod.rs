//! `nirmata_cluster_type_registered`.

mod declaration;
mod spec;

use flotilla_engine::documents::items;
use flotilla_engine::net::Method;
use flotilla_engine::schema::{Declaration, Names};
use flotilla_engine::{
    Change, Context, Error, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait, json,
};
use spec::{CREDENTIALS_ID, CREDENTIALS_NAME, KYVERNO, Spec, Wanted};

use crate::client::Nirmata;
use crate::model::{CLUSTER_TYPE, Class, ids_of};
use crate::spelling;

pub struct RegisteredType;

#[async_trait]
impl Resource<Nirmata> for RegisteredType {
    fn declare(&self) -> Declaration {
        let description = "A template for registered clusters, with the add-ons that all of them get.";
        Declaration::resource("nirmata_cluster_type_registered", "cluster type", description, declaration::attributes())
            .imported_by("<UUID>")
            .names(Names::Unique)
    }

    async fn create(&self, nirmata: &Nirmata, context: &Context, new: &Change<'_>) -> Result<Started> {
        let api = nirmata.api(context);
        let (name, spec) = (new.wanted["name"].to_json(), Wanted::resolve(api, new).await?.whole());
        let request = json!({"modelIndex": CLUSTER_TYPE.name, "name": name, "description": "", "spec": spec});
        api.call(Method::POST, CLUSTER_TYPE, &[]).json(&request).create().await
    }

    async fn read(&self, nirmata: &Nirmata, context: &Context, kind: &Object) -> Result<Option<Json>> {
        let api = nirmata.api(context);
        let Some(spec) = Spec::read(api, &kind.id, None).await? else { return Ok(None) };
        if kind.is_import && !spec.is_for_registered_clusters() {
            return Err(Error::new("The cluster type is for clusters that Nirmata builds, not for registered ones."));
        }
        spec.shown(api, kind).await.map(Some)
    }

    async fn update(&self, nirmata: &Nirmata, context: &Context, kind: &Object, change: &Change<'_>) -> Result<()> {
        let api = nirmata.api(context);
        let wanted = Wanted::resolve(api, change).await?;
        let draft = || async {
            let spec = Spec::read(api, &kind.id, Some(&wanted)).await?;
            spec.ok_or_else(|| Error::new("The cluster type is gone."))?.changes(&wanted)
        };
        api.transact(CLUSTER_TYPE, draft).await
    }

    async fn delete(&self, nirmata: &Nirmata, context: &Context, kind: &Object) -> Result<()> {
        nirmata.api(context).delete(CLUSTER_TYPE, &kind.id, &[]).await.map(drop)
    }

    async fn namesakes(&self, nirmata: &Nirmata, context: &Context, values: &Value) -> Result<Vec<Id>> {
        nirmata.api(context).namesakes(CLUSTER_TYPE, values).await
    }

    async fn list(&self, nirmata: &Nirmata, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        let specs =
            nirmata.api(context).all(Class { name: "ClusterSpec", ..CLUSTER_TYPE }, "clusterMode,parent").await?;
        // Each cluster has a spec of its own too.
        let is_wanted =
            |spec: &&Json| spec["clusterMode"] == "discovered" && spec["parent"]["modelIndex"] == CLUSTER_TYPE.name;
        ids_of(specs.iter().filter(is_wanted).map(|spec| &spec["parent"]))
    }

    fn review(&self, plan: &mut Review<'_>) {
        spelling::review(plan);
        warn_of_lost_add_ons(plan);
        // An import stores the credentials' name and their id, and a configuration needs only one of them.
        let spellings = plan.note(CREDENTIALS_NAME).cloned().unwrap_or_default();
        for (given, omitted) in [(CREDENTIALS_NAME, CREDENTIALS_ID), (CREDENTIALS_ID, CREDENTIALS_NAME)] {
            let is_as_stored = items(&spellings).contains(&plan.wanted.at(given).to_json()) && !plan.touches(given);
            if is_as_stored && plan.config.at(omitted).is_null() && plan.touches(omitted) {
                plan.retain(omitted);
            }
        }
    }
}

fn warn_of_lost_add_ons(plan: &mut Review<'_>) {
    let (before, after) = (&plan.prior["addons"], &plan.wanted["addons"]);
    if after.is_unknown() {
        return;
    }
    for name in before.items().iter().map(|add_on| &add_on["name"]) {
        let may_stay = after.items().iter().any(|kept| kept["name"] == *name || kept["name"].is_unknown());
        // The built-in one takes the place of a block of its name.
        if !may_stay && name.as_str() != Some(KYVERNO) {
            let detail =
                "New clusters of the type will not get it, and Nirmata may uninstall it from those that exist.";
            plan.warn("addons", format!("The cluster type loses the add-on {}", name.to_json()), detail);
        }
    }
}
