//! Adding particular nodes to a pool, and taking them out.

use flotilla_engine::documents::text;
use flotilla_engine::net::Method;
use flotilla_engine::{Change, Client, Json, Result, Secret, Value, json};

use super::password;
use crate::client::Call;
use crate::documents::prune;
use crate::handle::Handle;

/// The most nodes that one `ScaleClusterNodePool` adds.
const LARGEST_GROWTH: usize = 500;

fn list_call(pool: Handle<'_>) -> Call<'_> {
    pool.cluster_call("DescribeClusterNodes", Method::GET, &["nodes"]).query("nodepool_id", pool.name())
}

async fn all_pages(call: Call<'_>) -> Result<Vec<Json>> {
    call.pages(["pageNumber", "pageSize"], "nodes", "page").await
}

async fn list(pool: Handle<'_>) -> Result<Vec<Json>> {
    all_pages(list_call(pool)).await
}

pub async fn list_briefly(pool: Handle<'_>) -> Result<Vec<Json>> {
    all_pages(list_call(pool).briefly()).await
}

pub fn listed_instances(pool: &Value) -> Vec<&str> {
    pool["instances"].items().iter().filter_map(Value::text).collect()
}

pub fn has(nodes: &[Json], instance: &str) -> bool {
    nodes.iter().any(|node| node["instance_id"] == instance)
}

/// Sends a call that must not take effect twice, where only the list of nodes can show whether it did.
async fn change_members(pool: Handle<'_>, call: Call<'_>, shows: impl Fn(&[Json]) -> bool) -> Result<()> {
    let call = call.harmful();
    let look = || async {
        pool.idle().await?;
        Ok(shows(&list(pool).await?).then_some(Json::Null))
    };
    let reply = pool.cloud.retry_policy().run_unless_done(pool.context, || call.json(), look).await?;
    pool.see_through(&reply).await.map(drop)
}

async fn remove(pool: Handle<'_>, instances: &[&str], releases: bool) -> Result<()> {
    if instances.is_empty() {
        return Ok(());
    }
    let call = pool.call("RemoveNodePoolNodes", Method::DELETE, &["nodes"]).query("instance_ids", json!(instances));
    let call = call.query("drain_node", true).query("release_node", releases);
    change_members(pool, call, |nodes| !instances.iter().any(|instance| has(nodes, instance))).await
}

/// Attaches the instances that were added to the list, and detaches those that were dropped from it.
pub async fn update_attached(pool: Handle<'_>, change: &Change<'_>) -> Result<()> {
    if !change.touches("instances") {
        return Ok(());
    }
    let (nodes, wanted) = (list(pool).await?, listed_instances(&change.wanted));
    let earlier = listed_instances(change.prior);
    // One that was detached elsewhere may be in other use by now, and attaching erases it.
    let is_new = |instance: &str| !earlier.contains(&instance);
    let missing: Vec<_> = wanted.iter().filter(|instance| is_new(instance) && !has(&nodes, instance)).collect();
    if !missing.is_empty() {
        let mut body = json!({
            "instances": missing,
            "format_disk": change.wanted["format_disk"].as_bool().unwrap_or(false),
            "keep_instance_name": change.wanted["keep_instance_name"].as_bool().unwrap_or(true),
            "password": password(pool.cloud, pool.context, &change.wanted).await?.as_ref().map(Secret::expose),
        });
        prune(&mut body, Json::is_null);
        let attach = pool.call("AttachInstancesToNodePool", Method::POST, &["attach"]).body(&body);
        change_members(pool, attach, |nodes| missing.iter().all(|instance| has(nodes, instance))).await?;
    }
    let mut dropped = earlier.clone();
    dropped.retain(|instance| !wanted.contains(instance) && has(&nodes, instance));
    remove(pool, &dropped, false).await
}

/// Brings the pool to a number of nodes, counting from those that it has now.
pub async fn update_count(pool: Handle<'_>, wanted: usize) -> Result<()> {
    let mut nodes = list(pool).await?;
    for present in (nodes.len()..wanted).step_by(LARGEST_GROWTH) {
        let body = json!({"count": LARGEST_GROWTH.min(wanted - present)});
        let grow = pool.call("ScaleClusterNodePool", Method::POST, &[]).body(&body);
        change_members(pool, grow, |now| now.len() > present).await?;
    }
    // The pool's own machines go first, the newest of them first. One that somebody attached is never released.
    let is_own = |node: &Json| node["source"] == "ess";
    nodes.sort_by_cached_key(|node| (is_own(node), text(&node["creation_time"]).map(str::to_owned)));
    for releases in [true, false] {
        let surplus = nodes.iter().skip(wanted).filter(|node| is_own(node) == releases);
        remove(pool, &surplus.filter_map(|node| text(&node["instance_id"])).collect::<Vec<_>>(), releases).await?;
    }
    Ok(())
}
