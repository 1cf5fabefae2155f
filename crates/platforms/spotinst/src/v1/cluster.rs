//! `spotinst_ocean_aks`.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use flotilla_engine::net::Method;
use flotilla_engine::schema::Declaration;
use flotilla_engine::{
    Cause, Change, Context, Error, Id, Json, Object, Progress, Resource, Result, Review, Started, Value, async_trait,
    json,
};

use super::{declaration, extensions, imported};
use crate::client::{Generation, Spot};
use crate::collection::Collection;
use crate::harm;

const CLUSTERS: Collection = Collection::clusters(Generation::V1);

#[derive(Default)]
pub struct Cluster {
    /// What each create has imported, by its token. An identifier is good for one use, and a create may be sent twice.
    imports: Mutex<HashMap<String, Json>>,
}

#[async_trait]
impl Resource<Spot> for Cluster {
    fn declare(&self) -> Declaration {
        let description = "Ocean's autoscaling of an existing AKS cluster with VMs of its own. Spot has retired its \
            routes; the successor is `spotinst_ocean_aks_np`.";
        Declaration::resource("spotinst_ocean_aks", "cluster", description, declaration::cluster())
            .timeouts(60, 20, 20)
            .imported_by("o-<id>")
            .with_nodes(|_| None)
    }

    async fn create(&self, spot: &Spot, context: &Context, new: &Change<'_>) -> Result<Started> {
        let imports = || self.imports.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = imports().get(&context.token()).cloned();
        let mut cluster = match earlier {
            Some(cluster) => cluster,
            None => import(spot, context, &new.wanted).await?,
        };
        imports().insert(context.token(), cluster.clone());
        let mut configured = new.body();
        imported::withhold_secrets(&configured);
        imported::complete_lists(&mut configured, &cluster, &[]);
        json_patch::merge(&mut cluster, &configured);
        CLUSTERS.create(spot, context, cluster).await
    }

    async fn finish(&self, _: &Spot, context: &Context, _: &Object, new: &Change<'_>) -> Result<()> {
        extensions::note_configured(context, new);
        Ok(())
    }

    async fn read(&self, spot: &Spot, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        let Some(mut reply) = CLUSTERS.read(spot, context, &cluster.id).await? else { return Ok(None) };
        imported::withhold_secrets(&reply);
        extensions::disown_protected(context, imported::list(&reply, imported::EXTENSIONS));
        imported::hide_unmanaged(&mut reply, cluster);
        // The API document spells this key in another way than the vendor's client does.
        if let Some(Json::Object(limits)) = reply.pointer_mut("/autoScaler/resourceLimits")
            && let Some(limit) = limits.remove("maxVcpu")
        {
            limits.entry("maxVCpu").or_insert(limit);
        }
        Ok(Some(reply))
    }

    async fn update(&self, spot: &Spot, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        let mut patch = change.body_of(|argument| !imported::is_only_forgotten(change, argument.name));
        imported::withhold_secrets(&patch);
        if imported::replaces_lists(&patch) {
            let gone = || Error::new(format!("Spot no longer knows {}.", cluster.id)).advise("Plan again.");
            let current = CLUSTERS.read(spot, context, &cluster.id).await?.ok_or_else(gone)?;
            imported::withhold_secrets(&current);
            imported::ensure_lists_are_told(&patch, &current)?;
            imported::complete_lists(&mut patch, &current, &extensions::dropped(change));
        }
        CLUSTERS.update(spot, context, &cluster.id, patch).await?;
        extensions::note_configured(context, change);
        Ok(())
    }

    async fn delete(&self, spot: &Spot, context: &Context, cluster: &Object) -> Result<()> {
        CLUSTERS.delete(spot, context, &cluster.id).await
    }

    async fn namesakes(&self, spot: &Spot, context: &Context, values: &Value) -> Result<Vec<Id>> {
        CLUSTERS.matching(spot, context, "name", &values["name"]).await
    }

    async fn list(&self, spot: &Spot, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        CLUSTERS.ids(spot, context, scope).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        extensions::review(plan);
        imported::review(plan);
        harm::review(plan, "cluster");
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        harm::review_cluster_destroy(plan);
    }
}

/// The AKS cluster's own settings, once the connector job inside it has uploaded them.
async fn import(spot: &Spot, context: &Context, values: &Value) -> Result<Json> {
    let identifier = values["acd_identifier"].as_str().unwrap_or_default();
    let aks =
        json!({"name": values["aks_name"].to_json(), "resourceGroupName": values["aks_resource_group_name"].to_json()});
    let request = json!({"cluster": {"name": values["name"].to_json(), "aks": aks}});
    let call = CLUSTERS.call(spot, context, Method::POST, &["aks", "import", identifier]).body(&request).harmless();
    let look = || async {
        match call.item().await {
            Err(error) if error.code().is_some_and(|code| code.contains("FAILED_TO_IMPORT_OCEAN_CLUSTER")) => {
                let status = format!("waiting for the connector job to upload {identifier}: {}", error.message());
                Err(Error::new(status).because(Cause::Busy))
            }
            // Any other failure has had its retries, and ends the wait.
            outcome => Ok(Progress::Done(outcome)),
        }
    };
    let item = context.wait(look).await.and_then(|outcome| outcome).map_err(|error| match error.cause() {
        // The import stores nothing, so its failure leaves no doubt about a cluster.
        Cause::Unclear | Cause::Garbled => error.because(Cause::Final),
        _ => error,
    })?;
    let cluster = Some(&item["cluster"]).filter(|cluster| cluster.is_object());
    let cluster = cluster.ok_or_else(|| call.garbled("holds no cluster").because(Cause::Final))?;
    imported::withhold_secrets(cluster);
    Ok(cluster.clone())
}
