//! The ephemeral resource `dynamix_k8s_kubeconfig`.

use flotilla_engine::schema::*;
use flotilla_engine::{ClusterAccess, Context, Lookup, Proof, Query, Result, Value, async_trait, json};

use super::cluster_argument;
use crate::client::Dynamix;
use crate::cluster::Cluster;

pub struct Kubeconfig;

#[async_trait]
impl Lookup<Dynamix> for Kubeconfig {
    fn declare(&self) -> Declaration {
        let own = vec![cluster_argument(), computed("kubeconfig", Text, "The whole kubeconfig.").sensitive()];
        let attributes = [own, ClusterAccess::attributes(&[Proof::Certificate, Proof::Token])].concat();
        let description = "The administrator's access to a running cluster, which neither state nor a plan holds.";
        Declaration::ephemeral("dynamix_k8s_kubeconfig", "kubeconfig", description, attributes)
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, query: &Query<'_>) -> Result<Value> {
        let text = Cluster::named_in(dynamix, context, &query.arguments)?.kubeconfig_call().text().await?;
        let text = text.unwrap_or_default();
        query.answer("", &ClusterAccess::from_kubeconfig(&text)?.reply(json!({"kubeconfig": text})))
    }
}
