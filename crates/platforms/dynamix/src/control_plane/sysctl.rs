//! The kernel parameters of a cluster's load balancer. A call can set one, but none resets it.

use std::collections::BTreeMap;

use flotilla_engine::documents::items;
use flotilla_engine::schema::*;
use flotilla_engine::{Change, Context, Error, Json, Object, Result, Review, Value, json};

use crate::client::is_not_found;
use crate::cluster::{Cluster, balancer_id};
use crate::form::spell;

pub const PARAMETERS: &str = "lb_sysctl_params";
/// The note with the keys that the balancer has been seen to report. It is not known to report all that it is given.
const REPORTED_KEYS: &str = "reported_sysctl_keys";

pub fn declare() -> Attribute {
    let parameter = [
        required("key", Text, Update, "The parameter, such as `net.core.somaxconn`."),
        required("value", Text, Update, "Its value."),
    ];
    let is_complete = |entry: &Value| entry["key"].text().is_some() && entry["value"].text().is_some();
    let as_single_key_maps = |entries: &Value| {
        let single = |entry: &Value| Json::from_iter([(entry["key"].as_str().unwrap_or(""), entry["value"].to_json())]);
        entries.items().iter().map(single).collect()
    };
    optional(PARAMETERS, objects(parameter), Update, "Kernel parameters of the load balancer.")
        .check(rule("have a key and a value in each item", move |all| all.items().iter().all(is_complete)).of_whole())
        .unordered()
        .encoded(as_single_key_maps)
}

/// The parameters of a balancer's record. The SDK leaves their form open, so any but a map or a list of maps is `None`.
fn parse(reported: &Json) -> Option<BTreeMap<&str, &Json>> {
    let maps = reported.as_array().map_or(std::slice::from_ref(reported), Vec::as_slice);
    let mut parameters = BTreeMap::new();
    for map in maps {
        let entries = map.as_object()?.iter().filter(|(_, value)| !value.is_null());
        parameters.extend(entries.map(|(key, value)| (key.as_str(), value)));
    }
    Some(parameters)
}

/// The parameters as state is to have them. Others may be the platform's own, so only an import takes them all.
pub fn shown(context: &Context, cluster: &Object, reported: &Json) -> Json {
    let Some(parameters) = parse(reported) else { return Json::Null };
    let entry = |key: &str, value: &Json| json!({"key": key, "value": spell(value)});
    if cluster.is_import {
        return parameters.into_iter().map(|(key, value)| entry(key, value)).collect();
    }
    let mut seen = items(&context.note(REPORTED_KEYS).unwrap_or_default()).to_vec();
    let mut shown = Vec::new();
    for held in cluster.values[PARAMETERS].items() {
        let key = held["key"].as_str().unwrap_or_default();
        let was_seen = seen.contains(&key.into());
        match parameters.get(key) {
            Some(value) => {
                shown.push(entry(key, value));
                seen.extend((!was_seen).then(|| key.into()));
            }
            None if was_seen => {}
            None => shown.push(held.to_json()),
        }
    }
    if !seen.is_empty() {
        context.set_note(REPORTED_KEYS, seen.into());
    }
    shown.into()
}

/// Whether the change has a parameter or a value that the balancer lacks.
pub fn is_to_be_sent(change: &Change<'_>) -> bool {
    let held = change.prior[PARAMETERS].items();
    change.wanted[PARAMETERS].items().iter().any(|entry| !held.contains(entry))
}

pub async fn send(cluster: Cluster<'_>, record: &Json, change: &Change<'_>) -> Result<()> {
    let no_balancer = || Error::new("The cluster has no load balancer.").advise("Remove lb_sysctl_params.");
    let balancer = balancer_id(record).ok_or_else(no_balancer)?;
    let parameters = json!({"lbId": balancer, "sysctlParams": change.encode(PARAMETERS)});
    let send = |path| cluster.dynamix.call(cluster.context, path, &parameters).set();
    match send("lb/updateSysctlParams").await {
        // Older releases spell the method without its `l`.
        Err(error) if is_not_found(&error) => send("lb/updateSysctParams").await,
        outcome => outcome,
    }
}

pub fn warn_of_dropped(plan: &mut Review<'_>) {
    let (before, after) = (&plan.prior[PARAMETERS], &plan.wanted[PARAMETERS]);
    let is_dropped = |entry: &&Value| after.items().iter().all(|kept| kept["key"] != entry["key"]);
    let dropped: Vec<_> = before.items().iter().filter(is_dropped).filter_map(|entry| entry["key"].text()).collect();
    if !dropped.is_empty() && after.is_wholly_known() {
        let detail = format!("The load balancer keeps its {}. To undo a value, set another.", dropped.join(" and "));
        plan.warn(PARAMETERS, "Removing a sysctl parameter resets nothing", detail);
    }
}
