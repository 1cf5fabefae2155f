//! `oci_containerengine_cluster_workload_mapping`.

use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{Change, Context, Id, Json, Object, Readiness, Resource, Result, Started, Value, async_trait};

use crate::client::Oci;
use crate::cluster_part::Parts;
use crate::formats::time;
use crate::lifecycle_state;
use crate::tags::{defined_tags, freeform_tags};

const MAPPINGS: Parts =
    Parts { collection: "workloadMappings", key: "id", id_form: "clusters/<cluster OCID>/workloadMappings/<OCID>" };

pub struct WorkloadMapping;

#[async_trait]
impl Resource<Oci> for WorkloadMapping {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            required("cluster_id", Text, Replace, "The cluster that has the namespace.").not_in_body(),
            required("namespace", Text, Replace, "The Kubernetes namespace."),
            required("mapped_compartment_id", Text, Update, "The compartment that its workloads count as being in."),
            freeform_tags("Free-form tags of the mapping."),
            defined_tags("Defined tags of the mapping, keyed `Namespace.Key`."),
            computed("mapped_tenancy_id", Text, "The tenancy of that compartment.").follows(&["mapped_compartment_id"]),
            lifecycle_state::attribute(),
            time("time_created", "When the mapping was created."),
        ];
        let description = "Maps a namespace to a compartment, for workload identity.";
        Declaration::resource(
            "oci_containerengine_cluster_workload_mapping",
            "workload mapping",
            description,
            attributes,
        )
        .timeouts(20, 20, 20)
        .imported_by(MAPPINGS.id_form)
        .labelled_by("namespace")
        .created_with_token()
    }

    async fn create(&self, oci: &Oci, context: &Context, new: &Change<'_>) -> Result<Started> {
        let cluster = new.wanted["cluster_id"].as_str().unwrap_or_default();
        let response = MAPPINGS.creation(oci, context, cluster, &new.body()).send().await?;
        let id = Id::from_json(&response.json()?["id"]).ok_or_else(|| response.garbled("has no id"))?;
        Ok(MAPPINGS.id(cluster, id.as_str()).into())
    }

    fn readiness(&self, reply: &Json) -> Result<Readiness> {
        lifecycle_state::readiness(reply)
    }

    async fn read(&self, oci: &Oci, context: &Context, mapping: &Object) -> Result<Option<Json>> {
        MAPPINGS.read(oci, context, &mapping.id).await
    }

    async fn update(&self, oci: &Oci, context: &Context, mapping: &Object, change: &Change<'_>) -> Result<()> {
        let target = MAPPINGS.at(oci, context, &mapping.id)?;
        if target.put(target.call(Method::PUT), &change.body()).await?.json()?["lifecycleState"] != "ACTIVE" {
            lifecycle_state::readiness(&target.await_rest().await?)?;
        }
        Ok(())
    }

    async fn delete(&self, oci: &Oci, context: &Context, mapping: &Object) -> Result<()> {
        MAPPINGS.at(oci, context, &mapping.id)?.delete(mapping).await
    }

    async fn namesakes(&self, oci: &Oci, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let known = values["cluster_id"].text().zip(values["namespace"].text());
        let Some((cluster, namespace)) = known else { return Ok(Vec::new()) };
        MAPPINGS.within(oci, context, cluster, |mapping| mapping["namespace"] == namespace).await
    }

    async fn list(&self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        MAPPINGS.all(oci, context, scope).await
    }
}
