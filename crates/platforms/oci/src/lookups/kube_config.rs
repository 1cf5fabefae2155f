//! `oci_containerengine_cluster_kube_config`, and the ephemeral `oci_containerengine_cluster_auth`.

use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{
    ClusterAccess, Context, Json, Lookup, Proof, Query, Result, Value, async_trait, json, lower_camel_case,
};

use super::source::{advise_if_missing, argument, cluster_id, id_of, text};
use crate::client::Oci;
use crate::cluster::CLUSTERS;

pub struct KubeConfig;

/// The arguments that say which cluster is meant, and which of its addresses.
fn arguments() -> Vec<Attribute> {
    const ENDPOINTS: &[&str] = &["PUBLIC_ENDPOINT", "PRIVATE_ENDPOINT", "VCN_HOSTNAME", "LEGACY_KUBERNETES"];
    let description = "`PUBLIC_ENDPOINT`, `PRIVATE_ENDPOINT`, `VCN_HOSTNAME` or `LEGACY_KUBERNETES`.";
    vec![cluster_id(), argument("endpoint", description).check(one_of_any_case(ENDPOINTS).as_warning())]
}

/// The kubeconfig as the service writes it. It holds no credential, only the command that makes one.
async fn fetch(oci: &Oci, context: &Context, arguments: &Value) -> Result<String> {
    let given = ["endpoint", "expiration", "token_version"].into_iter().filter_map(|name| match &arguments[name] {
        Value::Number(_) => Some((lower_camel_case(name), arguments[name].to_json())),
        other => Some((lower_camel_case(name), other.text()?.to_uppercase().into())),
    });
    let path = [CLUSTERS.0, arguments["cluster_id"].as_str().unwrap_or_default(), "kubeconfig", "content"];
    let call = oci.call(context, Method::POST, &path).body(&given.collect::<Json>());
    Ok(call.send().await.map_err(advise_if_missing)?.text())
}

#[async_trait]
impl Lookup<Oci> for KubeConfig {
    fn declare(&self) -> Declaration {
        let more = vec![
            argument("token_version", "The version of the token command: `2.0.0`."),
            setting("expiration", Integer, "Sent for the vendor's sake. The service no longer uses it."),
            text("content", "The kubeconfig in YAML. It runs the `oci` CLI for a token, and holds no credential."),
        ];
        let attributes = [arguments(), more].concat();
        Declaration::resource(
            "oci_containerengine_cluster_kube_config",
            "kubeconfig",
            "A cluster's kubeconfig.",
            attributes,
        )
    }

    async fn read(&self, oci: &Oci, context: &Context, query: &Query<'_>) -> Result<Value> {
        let content = fetch(oci, context, &query.arguments).await?;
        // Anything else would go on to overwrite the user's kubeconfig.
        ClusterAccess::from_kubeconfig(&content)?;
        query.answer(&id_of(query), &json!({"content": content}))
    }
}

pub struct ClusterAuth;

#[async_trait]
impl Lookup<Oci> for ClusterAuth {
    fn declare(&self) -> Declaration {
        let expiry = text("expiration", "When the token stops being fit for use, four minutes after it was made.");
        let attributes = [arguments(), ClusterAccess::attributes(&[Proof::Token]), vec![expiry]].concat();
        let description =
            "Access to a cluster for the `kubernetes` and `helm` providers, which no state or plan holds.";
        Declaration::ephemeral("oci_containerengine_cluster_auth", "access to the cluster", description, attributes)
            .labelled_by("cluster_id")
    }

    async fn read(&self, oci: &Oci, context: &Context, query: &Query<'_>) -> Result<Value> {
        let access = ClusterAccess::from_kubeconfig(&fetch(oci, context, &query.arguments).await?)?;
        let made = oci.cluster_token(context, query.arguments["cluster_id"].as_str().unwrap_or_default()).await?;
        let access = ClusterAccess { token: Some(made.token), ..access };
        query.answer("", &access.reply(json!({"expiration": made.expiry})))
    }
}
