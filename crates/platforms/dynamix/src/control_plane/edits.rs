//! The changes that a cluster takes in place, apart from its power.

use flotilla_engine::{Change, Context, Error, Json, Result, json};

use super::scaffold;
use crate::client::is_not_found;
use crate::cluster::{Cluster, balancer_id};
use crate::nodes;

/// The note that holds a description which the platform would not clear.
const UNCLEARED: &str = "uncleared_desc";

pub async fn apply(cluster: Cluster<'_>, record: &Json, change: &Change<'_>) -> Result<()> {
    let body = change.body_of(|argument| !["num", "lb_sysctl_params"].contains(&argument.name));
    if body != json!({}) {
        modify(cluster, body).await?;
    }
    if let Some(wanted) = change.wanted["num"].as_i64().filter(|_| change.touches("num")) {
        remove_masters(cluster, record, wanted.try_into().unwrap_or(usize::MAX)).await?;
    }
    if change.touches("lb_sysctl_params") && !change.wanted["lb_sysctl_params"].items().is_empty() {
        tune_balancer(cluster, record, change.encode("lb_sysctl_params")).await?;
    }
    scaffold::remove_if_left(cluster, record).await
}

async fn modify(cluster: Cluster<'_>, body: Json) -> Result<()> {
    cluster.call("k8s/update", body.clone()).set().await?;
    if body["desc"].is_null() {
        return Ok(());
    }
    let item = if body["desc"] == "" { cluster.item().await?.unwrap_or_default() } else { Json::Null };
    let kept = item["desc"].as_str().filter(|text| !text.is_empty());
    cluster.context.set_note(UNCLEARED, kept.into());
    if let Some(text) = kept {
        let detail = format!("It takes an empty text for no change, so {text:?} stays. Plans will pass over it.");
        cluster.context.warn("The platform kept the cluster's description", detail);
    }
    Ok(())
}

/// The description as state is to have it.
pub fn description(context: &Context, reported: &Json) -> Json {
    if context.note(UNCLEARED).as_ref() == Some(reported) { "".into() } else { reported.clone() }
}

async fn remove_masters(cluster: Cluster<'_>, record: &Json, wanted: usize) -> Result<()> {
    let masters = nodes::masters(record);
    let count = |record: &Json| nodes::of(nodes::masters(record)).len();
    if count(record) < wanted {
        let problem = format!("The cluster has only {} masters by now, and no call adds one.", count(record));
        return Err(Error::new(problem).advise("Plan again."));
    }
    let surplus = nodes::surplus(masters, wanted);
    if !surplus.is_empty() {
        cluster.context.report(format!("removing {} masters", surplus.len()));
        let call =
            cluster.call("k8s/deleteMasterFromGroup", json!({"masterGroupId": masters["id"], "masterIds": surplus}));
        cluster.change(call, |record| count(record) <= wanted).await?;
    }
    Ok(())
}

async fn tune_balancer(cluster: Cluster<'_>, record: &Json, parameters: Option<Json>) -> Result<()> {
    let no_balancer = || Error::new("The cluster has no load balancer.").advise("Remove lb_sysctl_params.");
    let parameters = json!({"lbId": balancer_id(record).ok_or_else(no_balancer)?, "sysctlParams": parameters});
    let send = |path| cluster.dynamix.call(cluster.context, path, &parameters).set();
    match send("lb/updateSysctlParams").await {
        // Older releases spell the method without its `l`.
        Err(error) if is_not_found(&error) => send("lb/updateSysctParams").await,
        outcome => outcome,
    }
}
