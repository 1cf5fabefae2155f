//! Add-ons. The catalogue has every name, and takes any version.

use serde_json::{Value as Json, json};

use super::api::{self, ADDON, Answer, CLUSTER, error, merged, require, text};
use super::tasks;
use crate::documents::pick;
use crate::exchange::{Reply, Request};
use crate::world::World;

/// Every cluster has these, and cannot do without them.
const REQUIRED: [&str; 2] = ["coredns", "kube-proxy"];
const DEFAULT_VERSION: &str = "v1.0.0";
const LATEST_VERSION: &str = "v1.1.0";
/// The service reports a setting of its own beside those that it was given.
const DEFAULT_SETTINGS: &str = "alicloud-addon-defaults";

fn new_addon(cluster: &str, order: &Json) -> (String, Json) {
    let id = format!("{cluster}:{}", text(&order["name"]));
    let version = Some(text(&order["version"])).filter(|version| !version.is_empty()).unwrap_or(DEFAULT_VERSION);
    let addon = json!({"_id": id, "name": order["name"], "version": version, "config": text(&order["config"]), "state": "active"});
    (id, addon)
}

pub fn install_with_cluster(world: &mut World<'_>, cluster: &str, chosen: &[Json]) {
    let required = REQUIRED.map(|name| json!({"name": name}));
    for order in required.iter().chain(chosen).filter(|order| order["disabled"] != true) {
        let (id, addon) = new_addon(cluster, order);
        tasks::save(world, ADDON, &id, merged(addon, &json!({"_is_stock": true})));
    }
}

fn category(name: &str) -> &'static str {
    let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if has_any(&["terway", "flannel", "dns", "kube-proxy", "ingress"]) {
        "network"
    } else if has_any(&["csi", "storage"]) {
        "storage"
    } else {
        "application"
    }
}

pub fn describe_offer(request: &Request, name: &str) -> Answer {
    let version = request.parameter("version").filter(|version| !version.is_empty()).unwrap_or(LATEST_VERSION);
    if version.starts_with("v0.") {
        return Err(error(404, "AddonNotFound", "This version is no longer in the catalogue."));
    }
    let is_required = REQUIRED.contains(&name);
    let actions = ["Install", "Upgrade", "Modify"].into_iter().chain((!is_required).then_some("Uninstall"));
    let newer = (version == DEFAULT_VERSION).then(|| json!({"version": LATEST_VERSION, "upgradable": true}));
    let offer = json!({
        "name": name, "version": version, "category": category(name), "install_by_default": is_required,
        "supported_actions": actions.collect::<Json>(), "newer_versions": Vec::from_iter(newer),
    });
    Ok(Reply::json(200, &offer))
}

fn settings(order: &Json) -> Answer<Json> {
    let config = Some(text(&order["config"])).filter(|config| !config.is_empty()).unwrap_or("{}");
    serde_json::from_str(config)
        .ok()
        .filter(Json::is_object)
        .ok_or_else(|| api::invalid("config must be a JSON object in a string."))
}

fn describe(world: &World<'_>, addon: Json) -> Json {
    match settings(&addon) {
        Ok(given) if world.has_variant(DEFAULT_SETTINGS) => {
            merged(api::public(addon), &json!({"config": merged(json!({"LogLevel": "info"}), &given).to_string()}))
        }
        _ => api::public(addon),
    }
}

/// The one add-on that a call is about.
fn sole_order(request: &Request) -> Answer<Json> {
    let [order] = <[Json; 1]>::try_from(api::array_body(request)?)
        .map_err(|_| api::invalid("The sandbox takes one add-on a call."))?;
    settings(&order).map(|_| order)
}

pub fn route(world: &mut World<'_>, request: &Request, cluster: &str, rest: &[&str]) -> Answer {
    api::find(world, CLUSTER, cluster)?;
    let id_of = |name: &str| format!("{cluster}:{name}");
    match (request.method.as_str(), rest) {
        ("GET", ["addon_instances"]) => {
            let addons = tasks::parts(world, ADDON, cluster).map(|addon| pick(addon, "name version state"));
            Ok(Reply::json(200, &json!({"addons": addons.collect::<Json>()})))
        }
        ("GET", ["addon_instances", name]) => {
            Ok(Reply::json(200, &describe(world, api::find(world, ADDON, &id_of(name))?)))
        }
        ("GET", ["components", "upgradestatus"]) => {
            let names: Vec<String> =
                serde_json::from_str(request.parameter("componentIds").unwrap_or_default()).unwrap_or_default();
            let statuses = names.iter().map(|name| Ok((name, rollout(&api::find(world, ADDON, &id_of(name))?))));
            Ok(Reply::json(200, &statuses.collect::<Answer<Json>>()?))
        }
        ("POST", ["components", "install"]) => {
            let (id, addon) = new_addon(cluster, &sole_order(request)?);
            require(!text(&addon["name"]).is_empty(), "name is required.")?;
            require(world.get(ADDON, &id).is_none(), "The add-on is installed already.")?;
            tasks::start(world, ADDON, &id, "installing", addon)
        }
        ("POST", ["components", "upgrade"]) => {
            let order = sole_order(request)?;
            let id = id_of(text(&order["component_name"]));
            let addon = api::find_idle(world, ADDON, &id)?;
            require(
                order["next_version"].is_string() && order["next_version"] != addon["version"],
                "next_version must be another version.",
            )?;
            let changes = json!({"version": order["next_version"], "config": text(&order["config"])});
            tasks::start(world, ADDON, &id, "upgrading", merged(addon, &changes))
        }
        ("POST", ["components", "uninstall"]) => {
            let order = sole_order(request)?;
            let id = id_of(text(&order["name"]));
            api::find_idle(world, ADDON, &id)?;
            require(!REQUIRED.contains(&text(&order["name"])), "The cluster needs this add-on.")?;
            tasks::start(world, ADDON, &id, "deleting", Json::Null)
        }
        ("POST", ["components", name, "config"]) => {
            let (addon, settings) = (api::find_idle(world, ADDON, &id_of(name))?, settings(&api::body(request)?)?);
            tasks::begin(
                world,
                ADDON,
                &id_of(name),
                "updating",
                merged(addon, &json!({"config": settings.to_string()})),
            );
            Ok(Reply::empty(200))
        }
        _ => Err(api::not_simulated(request)),
    }
}

fn rollout(addon: &Json) -> Json {
    let task = match (addon["_is_busy"] == true, addon["_has_failed"] == true) {
        (true, _) => json!({"status": "Running"}),
        (_, true) => json!({"status": "Failed", "message": "The sandbox was told to fail this operation."}),
        _ => json!({"status": "Success"}),
    };
    json!({"addon_info": {"version": addon["version"]}, "tasks": task})
}
