//! The calls that change a pool, in the vendor's order. Each can be made again after a dead run.

use flotilla_engine::documents::put;
use flotilla_engine::net::Method;
use flotilla_engine::{Change, Json, Result, Secret, Value, json};

use super::node_config::{CONTAINERD, KUBELET};
use super::{is_blank, nodes, password};
use crate::documents::{is_empty, prune, take};
use crate::handle::{Handle, is_busy};

/// Arguments that count only while another has a certain value. They were not sent before, so they go with its change.
const DEPENDANTS: [(&str, &[&str]); 3] = [
    ("instance_charge_type", &["period", "period_unit", "auto_renew", "auto_renew_period"]),
    ("scaling_config.enable", &["scaling_policy"]),
    ("system_disk_category", &["system_disk_performance_level"]),
];

pub async fn update(pool: Handle<'_>, change: &Change<'_>) -> Result<()> {
    pool.idle().await?;
    let mut body = changes(change);
    let is_noted = pool.context.note("scaling_config").is_some();
    // The planned values cannot say so where a locked release lacks the block or its switch.
    if ends_autoscaling(change.prior, &change.wanted, change.is_configured("scaling_config"), is_noted) {
        put(&mut body, "auto_scaling.enable", false);
    }
    let node_config =
        [("kubelet_config", take(&mut body, KUBELET)), ("containerd_config", take(&mut body, CONTAINERD))];
    if ["kms_encrypted_password", "kms_encryption_context"].iter().any(|argument| change.touches(argument)) {
        let password = password(pool.cloud, pool.context, &change.wanted).await?;
        put(&mut body, "scaling_group.login_password", password.as_ref().map_or("", Secret::expose));
    }
    if change.wanted["update_nodes"].as_bool() == Some(true) && !body["kubernetes_config"].is_null() {
        put(&mut body, "update_nodes", true);
    }
    if !is_empty(&body) {
        pool.set(pool.call("ModifyClusterNodePool", Method::PUT, &[]).body(&body)).await?;
    }
    configure_nodes(pool, node_config, &change.wanted).await?;
    if change.touches("upgrade_policy") && asks_for_upgrade(&change.wanted) {
        upgrade(pool, change).await?;
    }
    nodes::update_attached(pool, change).await?;
    match change.wanted["node_count"].as_i64().and_then(|count| usize::try_from(count).ok()) {
        Some(count) if change.touches("node_count") => nodes::update_count(pool, count).await,
        _ => Ok(()),
    }
}

fn changes(change: &Change<'_>) -> Json {
    let restated = DEPENDANTS.iter().filter(|(cause, _)| change.touches(cause)).flat_map(|(_, dependants)| *dependants);
    let mut body = change.body_with(&restated.copied().collect::<Vec<_>>());
    take(&mut body, "count");
    prune(&mut body, Json::is_null);
    body
}

/// Whether a fixed size takes the place of autoscaling, in a pool whose state does not say that the block was written.
pub fn ends_autoscaling(prior: &Value, wanted: &Value, has_block: bool, is_noted: bool) -> bool {
    let gets_size = is_blank(&prior["desired_size"]) && !is_blank(&wanted["desired_size"]);
    let stays_on = wanted.at("scaling_config.enable").as_bool().unwrap_or(is_noted);
    gets_size && !has_block && stays_on
}

/// Sends those of the named settings that are given.
pub async fn configure_nodes<const N: usize>(
    pool: Handle<'_>,
    settings: [(&str, Option<Json>); N],
    wanted: &Value,
) -> Result<()> {
    let mut body: Json = settings.into_iter().filter_map(|(name, settings)| Some((name, settings?))).collect();
    if is_empty(&body) {
        return Ok(());
    }
    if let Some(most) = wanted.at("rolling_policy.max_parallelism").as_i64().filter(|most| *most > 0) {
        put(&mut body, "rolling_policy.max_parallelism", most);
    }
    prune(&mut body, |setting| setting.is_null() || setting == "");
    pool.change(pool.call("ModifyNodePoolNodeConfig", Method::PUT, &["node_config"]).body(&body), is_busy)
        .await
        .map(drop)
}

pub fn asks_for_upgrade(wanted: &Value) -> bool {
    let targets = ["kubernetes_version", "image_id", "runtime", "runtime_version"];
    targets.iter().any(|target| !is_blank(&wanted["upgrade_policy"][0][*target]))
}

async fn upgrade(pool: Handle<'_>, change: &Change<'_>) -> Result<()> {
    let (mut body, rolling) =
        (change.encode("upgrade_policy").unwrap_or_default(), &change.wanted["rolling_policy"][0]);
    let pace = json!({
        "max_parallelism": rolling["max_parallelism"].as_i64().filter(|most| *most > 0),
        "batch_interval": rolling["batch_interval"].text().and_then(|minutes| minutes.parse::<i64>().ok()),
        "pause_policy": rolling["pause_policy"].text(),
    });
    put(&mut body, "rolling_policy", Some(pace).filter(|_| !rolling.is_null()));
    put(&mut body, "node_names", change.encode("rolling_policy.node_names"));
    prune(&mut body, Json::is_null);
    // The pool was at rest, so that it is at work shows that the request has arrived.
    pool.change(pool.call("UpgradeClusterNodepool", Method::POST, &["upgrade"]).body(&body), is_busy).await.map(drop)
}
