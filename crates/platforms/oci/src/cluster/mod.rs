//! `oci_containerengine_cluster`.

mod declaration;

use flotilla_engine::net::Method;
use flotilla_engine::schema::Declaration;
use flotilla_engine::{
    Change, Context, Id, Json, Object, Readiness, Resource, Result, Review, Started, Value, async_trait, json,
};

use crate::client::Oci;
use crate::collection::Collection;
use crate::lifecycle_state;

pub const CLUSTERS: Collection = Collection("clusters");

const SECURITY_ATTRIBUTES: &str = "endpoint_config.security_attributes";

pub struct Cluster;

#[async_trait]
impl Resource<Oci> for Cluster {
    fn declare(&self) -> Declaration {
        let description = "The control plane of a Kubernetes cluster.";
        Declaration::resource("oci_containerengine_cluster", "cluster", description, declaration::attributes())
            .timeouts(60, 60, 60)
            .imported_by("<OCID>")
            .created_with_token()
            .with_nodes(|_| None)
    }

    async fn create(&self, oci: &Oci, context: &Context, new: &Change<'_>) -> Result<Started> {
        CLUSTERS.create(oci, context, &new.body()).await
    }

    fn readiness(&self, reply: &Json) -> Result<Readiness> {
        lifecycle_state::readiness(reply)
    }

    /// The OIDC configuration file is left out of a reply unless it is asked for.
    async fn read(&self, oci: &Oci, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        let call = oci.get(context, &[CLUSTERS.0, cluster.id.as_str()]);
        let enabled =
            cluster.values.at("options.open_id_connect_token_authentication_config.is_open_id_connect_auth_enabled");
        if enabled.is_null() {
            let found = call.object().await?;
            if found
                .as_ref()
                .is_none_or(|found| !found["options"]["openIdConnectTokenAuthenticationConfig"].is_object())
            {
                return Ok(found);
            }
        }
        call.query("shouldIncludeOidcConfigFile", "true").object().await
    }

    async fn update(&self, oci: &Oci, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        let (id, target) = (cluster.id.as_str(), CLUSTERS.at(oci, context, &cluster.id));
        let mut body = change.body();
        if let Some(endpoint) = body.as_object_mut().and_then(|body| body.remove("endpointConfig")) {
            let is_migration = change.prior.at("endpoint_config.subnet_id").text().is_none();
            let (action, details) = if is_migration {
                ("migrateToNativeVcn", json!({"endpointConfig": endpoint}))
            } else {
                let is_public = change.wanted.at("endpoint_config.is_public_ip_enabled").as_bool().unwrap_or(false);
                let groups = change.encode("endpoint_config.nsg_ids").unwrap_or(json!([]));
                let mut details = json!({"isPublicIpEnabled": is_public, "nsgIds": groups});
                let cleared = change.touches(SECURITY_ATTRIBUTES).then(|| json!({}));
                if let Some(attributes) = change.encode(SECURITY_ATTRIBUTES).or(cleared) {
                    details["securityAttributes"] = attributes;
                }
                ("updateEndpointConfig", details)
            };
            let call =
                oci.call(context, Method::POST, &[CLUSTERS.0, id, "actions", action]).body(&details).unrepeated();
            let has_migrated = |found: &Json| is_migration && found["endpointConfig"]["subnetId"].is_string();
            target.change(|| call.send(), has_migrated).await?;
        }
        target.update(&body).await
    }

    async fn delete(&self, oci: &Oci, context: &Context, cluster: &Object) -> Result<()> {
        CLUSTERS.at(oci, context, &cluster.id).delete(cluster).await
    }

    async fn namesakes(&self, oci: &Oci, context: &Context, values: &Value) -> Result<Vec<Id>> {
        CLUSTERS.namesakes(oci, context, values, "name").await
    }

    async fn list(&self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        CLUSTERS.all(oci, context, scope).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        let is =
            |values: &Value, kind: &str| values["type"].as_str().is_some_and(|text| text.eq_ignore_ascii_case(kind));
        if is(plan.prior, "ENHANCED_CLUSTER") && is(plan.wanted, "BASIC_CLUSTER") && !plan.is_replacement() {
            plan.refuse(
                "type",
                "An enhanced cluster cannot become basic",
                "Restore type. To rebuild the cluster, use -replace.",
            );
        }
        if let (Some(from), Some(to)) = (version_of(plan.prior), version_of(plan.wanted))
            && to < from
            && !plan.is_replacement()
        {
            let detail = "Restore kubernetes_version. To rebuild the cluster, use -replace.";
            plan.refuse("kubernetes_version", "A cluster cannot be downgraded", detail);
        }
    }

    fn explain(&self, cluster: &Json) -> Vec<String> {
        lifecycle_state::details(cluster).into_iter().collect()
    }
}

/// The three numbers of a version such as `v1.33.1`.
fn version_of(cluster: &Value) -> Option<[u32; 3]> {
    let numbers = cluster["kubernetes_version"].as_str()?.trim_start_matches('v').split('.');
    numbers.map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}
