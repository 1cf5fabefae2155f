//! The rules of a cluster's plan that its declaration cannot express.

use flotilla_engine::schema::ReplaceOnceSet;
use flotilla_engine::{Review, Value};

use super::declaration::BASIC_SPEC;
use super::reading::{KEY_FILES, missing_file_note};

const FIRST_VERSION_WITH_RRSA: [u32; 3] = [1, 22, 3];
/// What the platform chooses, if there is none yet, when the other argument changes.
const CHOSEN_WITH: [(&str, &str); 3] = [
    ("control_plane_log_ttl", "control_plane_log_components"),
    ("control_plane_log_project", "control_plane_log_components"),
    ("audit_log_config.sls_project_name", "audit_log_config.enabled"),
];

pub fn review(plan: &mut Review<'_>) {
    // A default counts as not set, but a cluster that is known to have it cannot take another value.
    for name in ["profile", "ip_stack"] {
        if plan.prior[name].text().is_some() {
            plan.replace(name);
        }
    }
    // An update turns it on before it upgrades.
    let version = if plan.is_in_place() { &plan.prior["version"] } else { &plan.wanted["version"] };
    let gets_rrsa = plan.touches("enable_rrsa") && plan.wanted["enable_rrsa"].as_bool() == Some(true);
    if gets_rrsa && is_older(version, &FIRST_VERSION_WITH_RRSA) {
        plan.refuse("enable_rrsa", "The cluster is too old for RRSA", "Upgrade it to 1.22.3-aliyun.1 or later first.");
    }
    if plan.is_in_place() {
        warn_of_values_on_trust(plan);
        for (argument, _) in KEY_FILES {
            if plan.note(&missing_file_note(argument)).is_some() && plan.wanted[argument].text().is_some() {
                plan.restore_files(argument);
            }
        }
        refuse_ways_back(plan);
        review_version(plan);
        warn_of_new_address(plan);
        plan_results(plan);
    }
}

/// These are fixed when a cluster is created, but not reported for every cluster, so state may lack them.
fn warn_of_values_on_trust(plan: &mut Review<'_>) {
    for argument in plan.changed().into_iter().filter(|argument| argument.effect == Some(ReplaceOnceSet)) {
        let name = argument.name;
        if !plan.config[name].is_null() {
            let detail = "The platform reports no value for it, so the configured one is taken on trust. To rebuild \
                the cluster with it, use -replace.";
            plan.warn(name, format!("Setting {name} does not affect the cluster"), detail);
        }
    }
}

fn refuse_ways_back(plan: &mut Review<'_>) {
    let rrsa = &plan.wanted["enable_rrsa"];
    if plan.touches("enable_rrsa") && rrsa.as_bool() != Some(true) && !rrsa.is_unknown() {
        let detail = "Set enable_rrsa = true. To rebuild the cluster, use -replace.";
        plan.refuse("enable_rrsa", "RRSA cannot be turned off", detail);
    }
    let is_pro = plan.prior["cluster_spec"].text().is_some_and(|spec| spec != BASIC_SPEC);
    if is_pro && plan.wanted["cluster_spec"].text() == Some(BASIC_SPEC) {
        let detail = "Restore cluster_spec. To rebuild the cluster, use -replace.";
        plan.refuse("cluster_spec", "A Pro cluster cannot become basic", detail);
    }
    let key = &plan.wanted["encryption_provider_key"];
    if plan.touches("encryption_provider_key") && key.text().is_none() && !key.is_unknown() {
        let detail = "Restore the key. To stop encrypting secrets, set disable_encryption = true.";
        plan.refuse("encryption_provider_key", "Removing the key does not turn encryption off", detail);
    }
}

fn review_version(plan: &mut Review<'_>) {
    let running = &plan.prior["version"];
    let spares_nodes = plan.wanted.at("upgrade_policy.control_plane_only").as_bool() == Some(true);
    if is_older(&plan.wanted["version"], &version_numbers(running)) {
        let detail = format!("It runs {}. Set version to that or later.", running.as_str().unwrap_or_default());
        plan.refuse("version", "A cluster cannot be downgraded", detail);
    } else if plan.touches("version") && !spares_nodes {
        let detail = "To leave them as they are, set control_plane_only in upgrade_policy.";
        plan.warn("version", "The upgrade also rolls the cluster's nodes", detail);
    }
}

fn warn_of_new_address(plan: &mut Review<'_>) {
    let balancers = "control_plane_endpoints_config.load_balancers_config";
    if plan.touches(&format!("{balancers}.load_balancer_id")) {
        let detail = "It takes the new load balancer's. Kubeconfigs with the old address have to be fetched again.";
        plan.warn(balancers, "The API server's address changes", detail);
    }
}

fn plan_results(plan: &mut Review<'_>) {
    for (path, cause) in CHOSEN_WITH {
        if plan.touches(cause) && plan.wanted.at(path).text().is_none() {
            plan.plan(path, Value::Unknown);
        }
    }
    if plan.touches("skip_set_certificate_authority") {
        plan.plan("certificate_authority", Value::Unknown);
    }
}

/// Whether a version such as `1.32.1-aliyun.1` is below these numbers, as far as both go.
fn is_older(version: &Value, than: &[u32]) -> bool {
    let numbers = version_numbers(version);
    numbers.iter().zip(than).find(|(own, other)| own != other).is_some_and(|(own, other)| own < other)
}

fn version_numbers(version: &Value) -> Vec<u32> {
    let parts = version.as_str().unwrap_or_default().split(|character: char| !character.is_ascii_digit());
    parts.filter_map(|part| part.parse().ok()).collect()
}
