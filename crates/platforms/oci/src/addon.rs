//! `oci_containerengine_addon`.

use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{
    Change, Context, Id, Json, Object, Readiness, Resource, Result, Review, Started, Value, async_trait,
};

use crate::client::Oci;
use crate::cluster_part::Parts;
use crate::formats::time;
use crate::lifecycle_state;
use crate::node_pool::pairs;
use crate::work_request::{describe_error, error_shape};

const ADDONS: Parts = Parts { collection: "addons", key: "name", id_form: "clusters/<cluster OCID>/addons/<name>" };

/// The add-ons that carry a cluster's network and DNS.
const ESSENTIAL: [&str; 4] = ["CoreDNS", "KubeProxy", "Flannel", "OciVcnIpNative"];

pub struct Addon;

fn id_of(values: &Value) -> Option<Id> {
    Some(ADDONS.id(values["cluster_id"].text()?, values["addon_name"].text()?))
}

fn overrides(values: &Value) -> bool {
    values["override_existing"].as_bool() == Some(true)
}

fn asks_for_removal(values: &Value) -> bool {
    values["remove_addon_resources_on_delete"].as_bool() == Some(true)
}

fn is_essential(values: &Value) -> bool {
    let name = values["addon_name"].as_str().unwrap_or_default();
    ESSENTIAL.iter().any(|essential| essential.eq_ignore_ascii_case(name))
}

#[async_trait]
impl Resource<Oci> for Addon {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            required("cluster_id", Text, Replace, "The cluster, which must be an enhanced one.").not_in_body(),
            required("addon_name", Text, Replace, "The add-on, such as `CertManager`.")
                .read_from("name")
                .ignoring_case(),
            optional("version", Text, Update, "The version to stay on. Without it, the service updates the add-on.")
                .absent(Absent::Cleared),
            pairs("configurations", "A setting of the add-on. One empty block removes all settings.", []).unordered(),
            optional("override_existing", Bool, StateOnly, "Whether to take over an add-on that is already installed.")
                .default(false)
                .sent_to("isOverrideExisting"),
            required(
                "remove_addon_resources_on_delete",
                Bool,
                StateOnly,
                "Whether destroying it also removes its Kubernetes objects. Those of the network and of DNS always stay.",
            ),
            computed("current_installed_version", Text, "The version that runs.").follows(&["version"]),
            computed("addon_error", error_shape(), "What went wrong with the add-on.")
                .single()
                .absent(Absent::Cleared)
                .follows(ANY_UPDATE)
                .ends_as(Value::Null),
            lifecycle_state::attribute(),
            time("time_created", "When it was installed."),
        ];
        Declaration::resource("oci_containerengine_addon", "add-on", "An add-on that the service manages.", attributes)
            .timeouts(20, 20, 20)
            .imported_by(ADDONS.id_form)
            .labelled_by("addon_name")
            .names(Names::Unique)
            .when_taken("To take it over with this configuration, set override_existing = true.")
            .created_with_token()
    }

    async fn create(&self, oci: &Oci, context: &Context, new: &Change<'_>) -> Result<Started> {
        let cluster = new.wanted["cluster_id"].as_str().unwrap_or_default();
        let id = ADDONS.id(cluster, new.wanted["addon_name"].as_str().unwrap_or_default());
        let is_takeover = overrides(&new.wanted) && ADDONS.read(oci, context, &id).await?.is_some();
        let operation = ADDONS.creation(oci, context, cluster, &new.body()).start().await?;
        if is_takeover {
            // An add-on that was there before enters state only once taking it over has succeeded. Were it tainted,
            // the next apply would remove it, and it may be the cluster's DNS.
            let outcome = context.outcome_of(oci, &operation, drop).await?;
            outcome.map_err(|error| error.advise("The add-on that was installed before is still there."))?;
            return Ok(id.into());
        }
        Ok(Started { id: Some(id), operation: Some(operation) })
    }

    fn readiness(&self, reply: &Json) -> Result<Readiness> {
        lifecycle_state::readiness(reply)
    }

    async fn read(&self, oci: &Oci, context: &Context, addon: &Object) -> Result<Option<Json>> {
        ADDONS.read(oci, context, &addon.id).await
    }

    /// A request without a version unpins the add-on, so both arguments are stated whether they changed or not.
    async fn update(&self, oci: &Oci, context: &Context, addon: &Object, change: &Change<'_>) -> Result<()> {
        let mut body = change.body_with(&["version", "configurations"]);
        body.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| value != ""));
        let target = ADDONS.at(oci, context, &addon.id)?;
        let call = target.call(Method::PUT).body(&body).unrepeated();
        target.change(|| call.send(), |_| false).await
    }

    async fn delete(&self, oci: &Oci, context: &Context, addon: &Object) -> Result<()> {
        let target = ADDONS.at(oci, context, &addon.id)?;
        let removes = asks_for_removal(&addon.values) && !is_essential(&addon.values);
        target.delete_with(target.call(Method::DELETE).query("isRemoveExistingAddOn", removes.to_string()), addon).await
    }

    async fn namesakes(&self, oci: &Oci, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let Some(id) = id_of(values).filter(|_| !overrides(values)) else { return Ok(Vec::new()) };
        Ok(ADDONS.read(oci, context, &id).await?.map(|_| id).into_iter().collect())
    }

    async fn list(&self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        ADDONS.all(oci, context, scope).await
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        let name = plan.prior["addon_name"].as_str().unwrap_or_default();
        if is_essential(plan.prior) {
            let detail = "The cluster's network or DNS depends on it, so its Kubernetes objects stay. The service \
                stops updating them.";
            plan.warn("", format!("The add-on {name:?} keeps running, unmanaged"), detail);
        } else if asks_for_removal(plan.prior) {
            let detail = "Its Kubernetes objects are deleted. To keep them, first apply \
                remove_addon_resources_on_delete = false.";
            plan.warn("", format!("The add-on {name:?} will be uninstalled"), detail);
        }
    }

    fn explain(&self, addon: &Json) -> Vec<String> {
        Some(&addon["addonError"]).filter(|error| error.is_object()).map(describe_error).into_iter().collect()
    }
}
