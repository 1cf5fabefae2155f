//! The stock catalogue, and the objects around a cluster, for which any id will do.

use serde_json::{Value as Json, json};

use super::parameters::Parameters;
use super::{Answer, views};
use crate::documents::items;
use crate::world::World;

const DRIVER: &str = "KVM_X86";

pub fn stock() -> Vec<Json> {
    let item = |id: u64, version: &str, status: &str, plugins: &[&str]| {
        json!({
            "id": id, "name": format!("k8s-{version}"), "desc": format!("Kubernetes {version}"), "version": version,
            "networkPlugins": plugins, "status": status, "lbImageId": 1, "createdTime": 1_700_000_000 + id * 10_000_000,
        })
    };
    vec![
        item(1, "1.28.15", "DISABLED", &["flannel"]),
        item(2, "1.30.14", "ENABLED", &["flannel"]),
        item(3, "1.31.10", "ENABLED", &["flannel", "calico", "weawenet"]),
        item(4, "1.32.6", "ENABLED", &["flannel", "calico"]),
    ]
}

pub fn offers(item: &Json, plugin: &str) -> bool {
    items(&item["networkPlugins"]).contains(&plugin.to_lowercase().into())
}

pub fn list(world: &World<'_>, given: &Parameters) -> Answer {
    let includes_disabled = given.flag("includeDisabled")? == Some(true);
    let has_drivers =
        ["workerDriver", "masterDriver"].iter().all(|name| given.text(name).is_none_or(|name| name == DRIVER));
    let mut found = stock();
    found.retain(|item| {
        has_drivers
            && (includes_disabled || item["status"] == "ENABLED")
            && given.all("netPlugins").iter().all(|plugin| offers(item, plugin))
    });
    views::page(world, given, found, &[("id", "id"), ("by_id", "id"), ("name", "name"), ("status", "status")])
}

pub fn surroundings(world: &World<'_>, given: &Parameters) -> Answer {
    let id = given.number("by_id")?.unwrap_or(1);
    views::page(world, given, vec![json!({"id": id, "name": format!("sandbox-{id}"), "status": "ENABLED"})], &[])
}
