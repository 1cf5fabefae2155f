//! The calls that change a cluster, in the vendor's order. Each can be made again after a dead run.

use flotilla_engine::documents::put;
use flotilla_engine::net::Method;
use flotilla_engine::schema::ReplaceOnceSet;
use flotilla_engine::{Cause, Change, Json, Result, Value, json};

use super::declaration::{BASIC_SPEC, comma_separated};
use crate::client::Call;
use crate::documents::{is_empty, prune, take};
use crate::handle::Handle;
use crate::task;

pub const DEFAULT_LOG_DAYS: &str = "30";
/// The arguments that `ModifyCluster` does not take in the form that a create uses. It gets all others.
const SENT_APART: [&str; 10] = [
    "name",
    "custom_san",
    "tags",
    "control_plane_log_components",
    "control_plane_log_ttl",
    "control_plane_log_project",
    "audit_log_config",
    "cluster_spec",
    "encryption_provider_key",
    "version",
];

pub async fn update(cluster: Handle<'_>, change: &Change<'_>) -> Result<()> {
    let (live, body) = (cluster.idle().await?, modifications(change));
    if !is_empty(&body) {
        cluster.set(modify(cluster, &body)).await?;
    }
    if let Some(tags) = take(&mut change.body(), "tags") {
        cluster.set(cluster.call("ModifyClusterTags", Method::POST, &["tags"]).body(&tags)).await?;
    }
    update_logs(cluster, change).await?;
    if let Some(spec) = change.wanted["cluster_spec"].text().filter(|_| change.touches("cluster_spec")) {
        change_edition(cluster, &live, spec).await?;
    }
    if change.touches("disable_encryption") || change.touches("encryption_provider_key") {
        let body =
            match (change.wanted["disable_encryption"].as_bool(), change.wanted["encryption_provider_key"].text()) {
                (Some(true), _) => json!({"disable_encryption": true}),
                (_, Some(key)) => json!({"disable_encryption": false, "kms_key_id": key}),
                (_, None) => json!({"disable_encryption": false}),
            };
        cluster.set(cluster.call("UpdateKMSEncryption", Method::PUT, &["kms"]).body(&body)).await?;
    }
    match change.wanted["version"].text() {
        Some(version) if change.touches("version") && live["current_version"] != version => {
            upgrade(cluster, version, &change.wanted).await
        }
        _ => Ok(()),
    }
}

pub fn modify<'a>(cluster: Handle<'a>, body: &Json) -> Call<'a> {
    cluster
        .cloud
        .cs(cluster.context, "ModifyCluster", Method::PUT, &["api", "v2", "clusters", cluster.name()])
        .body(body)
}

fn modifications(change: &Change<'_>) -> Json {
    let mut body =
        change.body_of(|argument| argument.effect != Some(ReplaceOnceSet) && !SENT_APART.contains(&argument.name));
    if let Some(name) = take(&mut change.body(), "name") {
        put(&mut body, "cluster_name", name);
    }
    if change.touches("custom_san") {
        let names = comma_separated(&change.wanted["custom_san"]);
        put(
            &mut body,
            "api_server_custom_cert_sans",
            json!({"action": "overwrite", "subject_alternative_names": names}),
        );
    }
    body
}

async fn update_logs(cluster: Handle<'_>, change: &Change<'_>) -> Result<()> {
    let arguments = ["control_plane_log_components", "control_plane_log_ttl", "control_plane_log_project"];
    if arguments.iter().any(|argument| change.touches(argument)) {
        let [components, days, project] = arguments.map(|argument| change.encode(argument));
        let days = days.unwrap_or(DEFAULT_LOG_DAYS.into());
        let mut body = json!({"components": components.unwrap_or(json!([])), "log_ttl": days, "log_project": project});
        prune(&mut body, Json::is_null);
        cluster.set(cluster.call("UpdateControlPlaneLog", Method::PUT, &["controlplanelog"]).body(&body)).await?;
    }
    if change.touches("audit_log_config") {
        let is_off = change.wanted.at("audit_log_config.enabled").as_bool() == Some(false);
        let mut body =
            json!({"disable": is_off, "sls_project_name": change.encode("audit_log_config.sls_project_name")});
        prune(&mut body, Json::is_null);
        cluster.set(cluster.call("UpdateClusterAuditLogConfig", Method::PUT, &["audit_log"]).body(&body)).await?;
    }
    Ok(())
}

/// A migration leads from the basic edition to the smallest Pro one, and a modification from there to any other.
async fn change_edition(cluster: Handle<'_>, live: &Json, spec: &str) -> Result<()> {
    let is_pro = |cluster: &Json| cluster["cluster_spec"].as_str().is_some_and(|spec| spec.starts_with("ack.pro"));
    if spec == BASIC_SPEC {
        return Ok(());
    }
    let migration = cluster.call("MigrateCluster", Method::POST, &["migrate"]).body(&json!({}));
    let live = if is_pro(live) { live.clone() } else { cluster.change(migration, is_pro).await? };
    let is_there = |cluster: &Json| cluster["cluster_spec"] == spec;
    if !is_there(&live) {
        cluster.change(modify(cluster, &json!({"cluster_spec": spec})), is_there).await?;
    }
    Ok(())
}

async fn upgrade(cluster: Handle<'_>, version: &str, wanted: &Value) -> Result<()> {
    let Handle { cloud, context, .. } = cluster;
    let mut body =
        json!({"next_version": version, "master_only": wanted.at("upgrade_policy.control_plane_only").as_bool()});
    prune(&mut body, Json::is_null);
    let call = cloud.cs(context, "UpgradeCluster", Method::POST, &["api", "v2", "clusters", cluster.name(), "upgrade"]);
    let reply = cluster.submit(call.body(&body), |cluster| cluster["current_version"] == version).await?;
    match (cluster.see_through(&reply).await, task::named_in(&reply)) {
        // A failed upgrade keeps its hold on the cluster until it is cancelled.
        (Err(error), Some(task)) if error.cause() == Cause::Final => {
            let cancel = cloud.cs(context, "CancelTask", Method::POST, &["tasks", task.as_str(), "cancel"]).briefly();
            Err(match cancel.send().await {
                Ok(_) => error,
                Err(failure) => error.noting(format!("The task could not be cancelled: {}", failure.message())),
            })
        }
        (outcome, _) => outcome.map(drop),
    }
}
