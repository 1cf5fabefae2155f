//! The changes that a cluster takes in place, apart from its power.

use flotilla_engine::{Change, Context, Error, Json, Result, Review, json};

use super::{scaffold, sysctl};
use crate::cluster::Cluster;
use crate::nodes;

/// The note that holds a description which the platform would not clear.
const UNCLEARED: &str = "uncleared_desc";

pub async fn apply(cluster: Cluster<'_>, record: &Json, change: &Change<'_>) -> Result<()> {
    let body = change.body_of(|argument| !["num", sysctl::PARAMETERS].contains(&argument.name));
    if body != json!({}) {
        modify(cluster, body).await?;
    }
    if let Some(wanted) = change.wanted["num"].as_i64().filter(|_| change.touches("num")) {
        remove_masters(cluster, record, wanted.try_into().unwrap_or(usize::MAX)).await?;
    }
    if sysctl::is_to_be_sent(change) {
        sysctl::send(cluster, record, change).await?;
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

pub fn warn_of_dropped_description(plan: &mut Review<'_>) {
    let wanted = &plan.wanted["desc"];
    if plan.touches("desc") && wanted.text().is_none() && !wanted.is_unknown() {
        let detail = "Some releases take an empty text for no change. To be rid of the old text, give another.";
        plan.warn("desc", "Removing desc may not clear it", detail);
    }
}

/// The description as state is to have it.
pub fn description(context: &Context, reported: &Json) -> Json {
    if context.note(UNCLEARED).as_ref() == Some(reported) { "".into() } else { reported.clone() }
}

async fn remove_masters(cluster: Cluster<'_>, record: &Json, wanted: usize) -> Result<()> {
    let masters = nodes::masters(record);
    let present = nodes::all_of(masters)?.len();
    if present < wanted {
        let problem = format!("The cluster has only {present} masters by now, and no call adds one.");
        return Err(Error::new(problem).advise("Plan again."));
    }
    let surplus = nodes::surplus(masters, wanted);
    if !surplus.is_empty() {
        cluster.context.report(format!("removing {} masters", surplus.len()));
        let call =
            cluster.call("k8s/deleteMasterFromGroup", json!({"masterGroupId": masters["id"], "masterIds": surplus}));
        let is_done = |record: &Json| nodes::all_of(nodes::masters(record)).is_ok_and(|left| left.len() <= wanted);
        cluster.change(call, is_done).await?;
    }
    Ok(())
}
