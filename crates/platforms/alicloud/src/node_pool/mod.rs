//! `alicloud_cs_kubernetes_node_pool`.

mod declaration;
mod health;
mod node_config;
mod nodes;
mod review;
mod updating;

use flotilla_engine::documents::{items, put, text};
use flotilla_engine::net::Method;
use flotilla_engine::schema::{Declaration, Names};
use flotilla_engine::{
    Change, Context, Id, Json, Object, Resource, Result, Review, Secret, Started, Value, async_trait, json,
};
use node_config::CONTAINERD;

use crate::client::Alicloud;
use crate::documents::{ids, prune, take};
use crate::endpoints::Service;
use crate::handle::{Handle, Place, split_id};
use crate::task;

const ID_FORM: &str = "<cluster id>:<node pool id>";
/// The blocks that turn a feature on, with their names on the wire. Beside a locked release that does not compute them,
/// state loses such a block once it is not written, so a note of the same name says that the feature is on.
const FEATURES: [(&str, &str); 2] = [("scaling_config", "auto_scaling"), ("management", "management")];

pub struct NodePool;

fn handle<'a>(cloud: &'a Alicloud, context: &'a Context, id: &'a Id) -> Result<Handle<'a>> {
    let (cluster, pool) = split_id(id, ID_FORM)?;
    Ok(Handle::new(cloud, context, Place::Pool(cluster, pool)))
}

/// The string `"0"` is not blank: it is how a configuration says zero.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("") || value.as_i64() == Some(0)
}

/// The nodes' password, decrypted if need be.
async fn password(cloud: &Alicloud, context: &Context, pool: &Value) -> Result<Option<Secret>> {
    let Some(ciphertext) = pool["kms_encrypted_password"].text() else {
        return Ok(pool["password"].text().map(Secret::new));
    };
    let encryption_context =
        Some(pool["kms_encryption_context"].to_json()).filter(Json::is_object).unwrap_or(json!({}));
    let call = cloud.rpc(context, Service::Kms, "Decrypt").query("CiphertextBlob", ciphertext);
    let response = call.query("EncryptionContext", encryption_context).send().await?;
    text(&response.json()?["Plaintext"])
        .map(|plain| Some(Secret::new(plain)))
        .ok_or_else(|| response.garbled("holds no text"))
}

/// The ids of a cluster's pools, or of those with this name.
async fn pools(cloud: &Alicloud, context: &Context, cluster: &str, name: Option<&str>) -> Result<Vec<Id>> {
    let call = cloud.cs(context, "DescribeClusterNodePools", Method::GET, &["clusters", cluster, "nodepools"]);
    // The SDK says neither how the name is matched nor how a miss is answered.
    let reply = match call.query_if("NodepoolName", name).json().await {
        Err(error) if error.code() == Some("ErrorNodePoolNotFound") => return Ok(Vec::new()),
        reply => reply?,
    };
    let all = items(&reply["nodepools"]).iter().map(|pool| &pool["nodepool_info"]);
    let found = ids(all.filter(|pool| name.is_none_or(|name| pool["name"] == name)), "nodepool_id");
    Ok(found.iter().map(|pool| Id::new(format!("{cluster}:{pool}"))).collect())
}

fn node_count(pool: &Value) -> Option<i64> {
    match pool["desired_size"].text() {
        Some(size) => size.parse().ok(),
        None if !pool["instances"].items().is_empty() => pool["instances"].items().len().try_into().ok(),
        None => Some(within_limits(pool["node_count"].as_i64()?, &pool["scaling_config"][0])),
    }
}

fn within_limits(count: i64, autoscaling: &Value) -> i64 {
    if autoscaling["enable"].as_bool() != Some(true) {
        return count;
    }
    let fewest = autoscaling["min_size"].as_i64().unwrap_or(0);
    let most = autoscaling["max_size"].as_i64().unwrap_or(i64::MAX);
    count.min(most).max(fewest)
}

#[async_trait]
impl Resource<Alicloud> for NodePool {
    fn declare(&self) -> Declaration {
        let description = "A pool of worker nodes in an ACK cluster.";
        Declaration::resource("alicloud_cs_kubernetes_node_pool", "node pool", description, declaration::attributes())
            .timeouts(90, 60, 60)
            .imported_by(ID_FORM)
            .exactly_one_of(&["node_pool_name", "name"])
            .labelled_by("node_pool_name")
            .names(Names::Unique)
            .named_within("cluster_id")
            .with_nodes(node_count)
    }

    async fn create(&self, cloud: &Alicloud, context: &Context, new: &Change<'_>) -> Result<Started> {
        let mut body = new.body();
        take(&mut body, CONTAINERD);
        if let Some(password) = password(cloud, context, &new.wanted).await? {
            put(&mut body, "scaling_group.login_password", password.expose());
        }
        prune(&mut body, Json::is_null);
        let cluster = new.wanted["cluster_id"].as_str().unwrap_or_default();
        let call = cloud.cs(context, "CreateClusterNodePool", Method::POST, &["clusters", cluster, "nodepools"]);
        let response = call.body(&body).harmful().send().await?;
        let reply = response.json()?;
        let pool = text(&reply["nodepool_id"]).ok_or_else(|| response.garbled("names no node pool"))?;
        Ok(Started { id: Some(Id::new(format!("{cluster}:{pool}"))), operation: task::named_in(&reply) })
    }

    async fn finish(&self, cloud: &Alicloud, context: &Context, object: &Object, new: &Change<'_>) -> Result<()> {
        let pool = handle(cloud, context, &object.id)?;
        pool.reach(|_| true).await?;
        updating::configure_nodes(pool, [("containerd_config", new.encode("containerd_config"))], &new.wanted).await?;
        nodes::update_attached(pool, new).await
    }

    async fn read(&self, cloud: &Alicloud, context: &Context, object: &Object) -> Result<Option<Json>> {
        let pool = handle(cloud, context, &object.id)?;
        let Some(mut found) = pool.describe().await? else { return Ok(None) };
        put(&mut found, "cluster_id", pool.cluster_id());
        // The vendor's provider would plan to remove a blank block.
        if ["cluster_id", "group_id"].iter().all(|field| text(&found["eflo_node_group"][field]).is_none()) {
            take(&mut found, "eflo_node_group");
        }
        for (block, field) in FEATURES {
            if let Some(is_on) = found[field]["enable"].as_bool() {
                context.set_note(block, is_on.then_some(true).into());
            }
        }
        health::add_findings(&mut found, pool, &object.values).await?;
        Ok(Some(found))
    }

    async fn update(&self, cloud: &Alicloud, context: &Context, pool: &Object, change: &Change<'_>) -> Result<()> {
        updating::update(handle(cloud, context, &pool.id)?, change).await
    }

    async fn delete(&self, cloud: &Alicloud, context: &Context, object: &Object) -> Result<()> {
        let pool = handle(cloud, context, &object.id)?;
        let is_forced = object.values["force_delete"].as_bool().unwrap_or(true);
        pool.delete(pool.call("DeleteClusterNodepool", Method::DELETE, &[]).query("force", is_forced)).await
    }

    async fn namesakes(&self, cloud: &Alicloud, context: &Context, values: &Value) -> Result<Vec<Id>> {
        match (values["cluster_id"].text(), values["node_pool_name"].text().or(values["name"].text())) {
            (Some(cluster), name @ Some(_)) => pools(cloud, context, cluster, name).await,
            _ => Ok(Vec::new()),
        }
    }

    async fn list(&self, cloud: &Alicloud, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        let mut all = Vec::new();
        for cluster in ids(&cloud.managed_clusters(context, None).await?, "cluster_id") {
            all.extend(pools(cloud, context, cluster.as_str(), None).await?);
        }
        Ok(all)
    }

    fn review(&self, plan: &mut Review<'_>) {
        review::review(plan);
    }

    fn ready_nodes(&self, pool: &Json) -> Option<i64> {
        pool["status"]["healthy_nodes"].as_i64()
    }

    fn ailments(&self, pool: &Json) -> Vec<String> {
        health::ailments(pool)
    }

    fn explain(&self, pool: &Json) -> Vec<String> {
        health::explain(pool)
    }
}
