//! `alicloud_cs_cluster_credential`, as a data source and as an ephemeral resource.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flotilla_engine::documents::{put, text};
use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{
    ClusterAccess, Context, Error, Json, Lookup, Proof, Query, Result, Secret, Value, async_trait, json, write_private,
};

use crate::client::{Alicloud, Call};
use crate::handle::{Handle, Place};

const NAME: &str = "alicloud_cs_cluster_credential";
const NOUN: &str = "credential of cluster";

pub struct StoredCredential;
pub struct EphemeralCredential;

pub fn kubeconfig_call<'a>(cluster: Handle<'a>, is_private: bool) -> Call<'a> {
    let path = ["k8s", cluster.cluster_id(), "user_config"];
    cluster
        .cloud
        .cs(cluster.context, "DescribeClusterUserKubeconfig", Method::GET, &path)
        .query("PrivateIpAddress", is_private)
}

pub fn access(reply: &Json) -> Result<ClusterAccess> {
    let kubeconfig = text(&reply["config"]).ok_or_else(|| Error::new("The platform's reply holds no kubeconfig."))?;
    ClusterAccess::from_kubeconfig(Secret::new(kubeconfig).expose())
}

/// The certificates and the key in base64, as the vendor stores them. What the kubeconfig lacks is `""`.
pub fn certificate_authority(access: &ClusterAccess) -> Json {
    let encode = |pem: Option<&str>| BASE64_STANDARD.encode(pem.unwrap_or_default());
    json!({
        "cluster_cert": encode(access.cluster_ca_certificate.as_deref()),
        "client_cert": encode(access.client_certificate.as_ref().map(Secret::expose)),
        "client_key": encode(access.client_key.as_ref().map(Secret::expose)),
    })
}

fn attributes(minutes: Attribute) -> Vec<Attribute> {
    let is_lifetime = |minutes: &Value| minutes.as_i64().is_some_and(|minutes| matches!(minutes, 0 | 15..=4320));
    vec![
        setting("cluster_id", Text, "The cluster's id.").required(),
        minutes.check(rule("be from 15 to 4320, or 0 for a long-lived credential", is_lifetime)),
        setting("private_ip_address", Bool, "Gives the API server's address inside the VPC, not its public one."),
        computed("cluster_name", Text, "The cluster's name."),
        computed("expiration", Text, "When the credential expires."),
        computed("kube_config", Text, "The kubeconfig.").read_from("config").sensitive(),
    ]
}

/// The service's reply with the cluster's name added, and what the kubeconfig in it holds.
async fn fetch(cloud: &Alicloud, context: &Context, arguments: &Value) -> Result<(Json, ClusterAccess)> {
    let cluster = Handle::new(cloud, context, Place::Cluster(arguments["cluster_id"].as_str().unwrap_or_default()));
    let minutes = arguments["temporary_duration_minutes"].as_i64().filter(|minutes| *minutes > 0);
    let call = kubeconfig_call(cluster, arguments["private_ip_address"].as_bool() == Some(true));
    let call = call.query_if("TemporaryDurationMinutes", minutes);
    let (found, reply) = tokio::join!(cluster.describe(), call.json());
    let missing =
        || Error::new(format!("There is no cluster {}.", cluster.name())).advise("Check cluster_id and the region.");
    let (found, mut reply) = (found?.ok_or_else(missing)?, reply?);
    put(&mut reply, "cluster_name", found["name"].clone());
    let access = access(&reply)?;
    Ok((reply, access))
}

#[async_trait]
impl Lookup<Alicloud> for StoredCredential {
    fn declare(&self) -> Declaration {
        let lifetime = "Minutes for which the credential is valid. Without it, the credential is long-lived.";
        let mut attributes = attributes(setting("temporary_duration_minutes", Integer, lifetime));
        attributes.extend([
            setting("output_file", Text, "A file to write the kubeconfig to, which only this user can read."),
            computed("certificate_authority", map(Text), "`cluster_cert`, `client_cert` and `client_key`, in base64.")
                .sensitive(),
        ]);
        let description = "A cluster's kubeconfig. State holds it; the ephemeral resource of this name avoids that.";
        Declaration::resource(NAME, NOUN, description, attributes).labelled_by("cluster_id")
    }

    async fn read(&self, cloud: &Alicloud, context: &Context, query: &Query<'_>) -> Result<Value> {
        let (mut reply, access) = fetch(cloud, context, &query.arguments).await?;
        if let Some(file) = query.arguments["output_file"].text() {
            write_private(&cloud.environment.path(file), text(&reply["config"]).unwrap_or_default().as_bytes())?;
        }
        put(&mut reply, "certificate_authority", certificate_authority(&access));
        let id = crc32fast::hash(format!("{}-", query.arguments["cluster_id"].as_str().unwrap_or_default()).as_bytes());
        query.answer(&id.to_string(), &reply)
    }
}

#[async_trait]
impl Lookup<Alicloud> for EphemeralCredential {
    fn declare(&self) -> Declaration {
        let lifetime = "Minutes for which the credential is valid; 60 by default. With 0, it is long-lived.";
        let mut attributes =
            attributes(setting("temporary_duration_minutes", Integer, lifetime).computed().default(60));
        attributes.extend(ClusterAccess::attributes(&[Proof::Certificate]));
        let description = "Access to a cluster for the kubernetes and helm providers. No state or plan holds it.";
        Declaration::ephemeral(NAME, NOUN, description, attributes).labelled_by("cluster_id")
    }

    async fn read(&self, cloud: &Alicloud, context: &Context, query: &Query<'_>) -> Result<Value> {
        let (reply, access) = fetch(cloud, context, &query.arguments).await?;
        query.answer("", &access.reply(reply))
    }
}
