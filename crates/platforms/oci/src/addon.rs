//! `oci_containerengine_addon`.

use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{
    Change, Client, Context, Id, Json, Object, OperationId, Outcome, Progress, Resource, Result, Started, Value,
    async_trait, json,
};

use crate::client::Oci;
use crate::cluster_part::Parts;
use crate::formats::time;
use crate::node_pool::pairs;
use crate::work_request::{describe_error, error_shape};

const ADDONS: Parts = Parts { collection: "addons", key: "name", id_form: "clusters/<cluster OCID>/addons/<name>" };

pub struct Addon;

fn id_of(values: &Value) -> Option<Id> {
    Some(ADDONS.id(values["cluster_id"].text()?, values["addon_name"].text()?))
}

fn overrides(values: &Value) -> bool {
    values["override_existing"].as_bool() == Some(true)
}

#[async_trait]
impl Resource<Oci> for Addon {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            required("cluster_id", Text, Replace, "The cluster, which must be an enhanced one.").not_in_body(),
            required("addon_name", Text, Replace, "The add-on, such as `CertManager`.")
                .read_from("name")
                .ignoring_case(),
            optional("version", Text, Update, "The version to stay on. Without it, the service updates the add-on."),
            pairs("configurations", "A setting of the add-on. One empty block removes all settings.", [])
                .unordered()
                .warn_when_omitted("To remove every setting, write one empty block: configurations {}."),
            optional("override_existing", Bool, StateOnly, "Whether to take over an add-on that is already installed.")
                .default(false)
                .sent_to("isOverrideExisting"),
            required(
                "remove_addon_resources_on_delete",
                Bool,
                StateOnly,
                "Whether destroying it also removes its Kubernetes objects.",
            ),
            computed("current_installed_version", Text, "The version that runs.").follows(ANY_UPDATE),
            computed("addon_error", error_shape(), "What went wrong with the add-on.").single().follows(ANY_UPDATE),
            crate::lifecycle_state::attribute(),
            time("time_created", "When it was installed."),
        ];
        Declaration::resource("oci_containerengine_addon", "add-on", "An add-on that the service manages.", attributes)
            .timeouts(20, 20, 20)
            .imported_by(ADDONS.id_form)
            .labelled_by("addon_name")
            .names(Names::Unique)
            .created_with_token()
    }

    async fn create(&self, oci: &Oci, context: &Context, new: &Change<'_>) -> Result<Started> {
        let cluster = new.wanted["cluster_id"].as_str().unwrap_or_default();
        let id = ADDONS.id(cluster, new.wanted["addon_name"].as_str().unwrap_or_default());
        let is_takeover = overrides(&new.wanted) && ADDONS.read(oci, context, &id).await?.is_some();
        let operation = ADDONS.creation(oci, context, cluster, &new.body()).start().await?;
        if is_takeover {
            await_takeover(oci, context, &operation).await?;
            return Ok(id.into());
        }
        Ok(Started { id: Some(id), operation: Some(operation) })
    }

    async fn finish(&self, oci: &Oci, context: &Context, addon: &Object, _: &Change<'_>) -> Result<()> {
        ADDONS.at(oci, context, &addon.id)?.await_usable_or_warn("add-on", |addon| self.explain(addon)).await
    }

    async fn read(&self, oci: &Oci, context: &Context, addon: &Object) -> Result<Option<Json>> {
        ADDONS.read(oci, context, &addon.id).await
    }

    /// A request without a version unpins the add-on, so both arguments are stated whether they changed or not.
    async fn update(&self, oci: &Oci, context: &Context, addon: &Object, change: &Change<'_>) -> Result<()> {
        let cleared = change.touches("configurations").then(|| json!([]));
        let fields =
            [("version", change.encode("version")), ("configurations", change.encode("configurations").or(cleared))];
        let body = fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        ADDONS.at(oci, context, &addon.id)?.call(Method::PUT).body(&body).complete().await
    }

    async fn delete(&self, oci: &Oci, context: &Context, addon: &Object) -> Result<()> {
        let target = ADDONS.at(oci, context, &addon.id)?;
        let removes = addon.values["remove_addon_resources_on_delete"].as_bool().unwrap_or(false);
        target.delete_with(target.call(Method::DELETE).query("isRemoveExistingAddOn", removes.to_string()), addon).await
    }

    async fn namesakes(&self, oci: &Oci, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let Some(id) = id_of(values).filter(|_| !overrides(values)) else { return Ok(Vec::new()) };
        Ok(ADDONS.read(oci, context, &id).await?.map(|_| id).into_iter().collect())
    }

    async fn list(&self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        ADDONS.all(oci, context, scope).await
    }

    fn explain(&self, addon: &Json) -> Vec<String> {
        Some(&addon["addonError"]).filter(|error| error.is_object()).map(describe_error).into_iter().collect()
    }
}

/// An add-on that was there before enters state only once taking it over has succeeded. Were it tainted, the next
/// apply would remove it, and it may be the cluster's DNS.
async fn await_takeover(oci: &Oci, context: &Context, operation: &OperationId) -> Result<()> {
    let look = || async {
        match oci.poll(context, operation).await?.outcome {
            Outcome::Running(stage) => Ok(Progress::Pending(stage)),
            Outcome::Succeeded => Ok(Progress::Done(())),
            Outcome::Failed(error) => Err(error.advise("The add-on that was installed before is still there.")),
        }
    };
    context.wait(look).await
}
