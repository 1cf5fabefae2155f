//! Add-ons. Any name is accepted, so that configurations need no edit.

use serde_json::{Value as Json, json};

use super::api::Field::{Flag, Text};
use super::api::{self, ADDON, Fields, PAIRS, ensure, error, text};
use super::catalogue;
use super::work_requests::{self, Action, Job};
use crate::exchange::{Reply, Request};
use crate::world::World;

const INSTALL: Fields = &[("addonName!", Text), ("isOverrideExisting", Flag)];
const UPDATE: Fields = &[("version", Text), ("configurations", PAIRS)];
/// What the store needs, and the API does not show.
const HIDDEN: [&str; 3] = ["id", "clusterId", "compartmentId"];
/// Name, latest version, and whether every cluster has it.
const OFFERED: [(&str, &str, bool); 5] = [
    ("CertManager", "v1.17.1", false),
    ("ClusterAutoscaler", "v1.33.0", false),
    ("CoreDNS", "v1.12.1", true),
    ("KubeProxy", "v1.33.1", true),
    ("KubernetesMetricsServer", "v0.7.2", false),
];

fn key(cluster: &str, name: &str) -> String {
    format!("{cluster}/{name}")
}

/// A request without a version puts the add-on on automatic updates.
fn changes(body: &Json) -> Json {
    let mut changes = api::without(body, &["addonName", "isOverrideExisting"]);
    changes["version"] = body["version"].clone();
    changes
}

pub fn install(world: &mut World<'_>, request: &Request, cluster_id: &str) -> Result<Reply, Reply> {
    let body = api::body(request, &[INSTALL, UPDATE])?;
    let (cluster, name) = (api::find_usable_cluster(world, cluster_id)?, text(&body, "addonName"));
    ensure(!name.is_empty() && !name.contains('/'), "addonName is invalid.")?;
    let id = key(cluster_id, name);
    if api::find_live(world, ADDON, &id).is_ok() {
        if body["isOverrideExisting"] != true {
            return Err(error(409, "Conflict", &format!("The add-on {name} is already installed.")));
        }
        let addon = api::find_idle(world, request, ADDON, &id)?;
        return Ok(work_requests::begin(world, Action::Update, ADDON, addon, changes(&body)));
    }
    let mut addon = json!({
        "id": id,
        "clusterId": cluster_id,
        "compartmentId": cluster["compartmentId"],
        "name": name,
        "configurations": [],
        "timeCreated": world.now.to_string(),
    });
    api::overlay(&mut addon, &changes(&body), &[]);
    Ok(work_requests::begin(world, Action::Create, ADDON, addon, Json::Null))
}

pub fn get(world: &World<'_>, cluster: &str, name: &str) -> Result<Reply, Reply> {
    api::find_live(world, ADDON, &key(cluster, name))
        .map(|addon| api::with_etag(&addon, &api::without(&addon, &HIDDEN)))
}

pub fn list(world: &World<'_>, request: &Request, cluster: &str) -> Result<Reply, Reply> {
    super::list_parts(world, request, ADDON, cluster, &[&HIDDEN[..], &["configurations"]].concat())
}

pub fn update(world: &mut World<'_>, request: &Request, cluster: &str, name: &str) -> Result<Reply, Reply> {
    let body = api::body(request, &[UPDATE])?;
    let addon = api::find_idle(world, request, ADDON, &key(cluster, name))?;
    Ok(work_requests::begin(world, Action::Update, ADDON, addon, changes(&body)))
}

pub fn disable(world: &mut World<'_>, request: &Request, cluster: &str, name: &str) -> Result<Reply, Reply> {
    let removal = api::required_parameter(request, "isRemoveExistingAddOn")?;
    ensure(["true", "false"].contains(&removal), "isRemoveExistingAddOn is invalid.")?;
    work_requests::delete(world, request, ADDON, &key(cluster, name))
}

pub fn finish(world: &mut World<'_>, job: &Job) -> Result<(), String> {
    work_requests::finish_plainly(world, job, |addon| {
        let latest = OFFERED.iter().find(|(name, ..)| addon["name"] == *name).map_or("v1.0.0", |(_, latest, _)| latest);
        addon["currentInstalledVersion"] = addon["version"].as_str().unwrap_or(latest).into();
    })
}

pub fn options(world: &World<'_>, request: &Request) -> Result<Reply, Reply> {
    catalogue::version(api::required_parameter(request, "kubernetesVersion")?)?;
    let wanted = OFFERED.into_iter().filter(|(name, ..)| api::admits(request, "addonName", &json!(name)));
    api::page(world, request, wanted, |(name, latest, is_essential)| {
        let replicas = json!({
            "key": "numOfReplicas", "value": "1", "isRequired": false,
            "displayName": "Replicas", "description": "How many pods run the add-on.",
        });
        json!({
            "name": name,
            "description": format!("{name}, as the sandbox pretends to run it."),
            "addonGroup": if is_essential { "Essential" } else { "Optional" },
            "addonSchemaVersion": "1",
            "isEssential": is_essential,
            "lifecycleState": "ACTIVE",
            "timeCreated": "2025-01-01T00:00:00Z",
            "versions": [{
                "versionNumber": latest,
                "status": "ACTIVE",
                "description": format!("{name} {latest}"),
                "kubernetesVersionFilters": {"minimalVersion": "1.30"},
                "configurations": [replicas],
            }],
        })
    })
}
