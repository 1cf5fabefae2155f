//! What a plan does about a cluster's status, and about edits that the platform takes only in part.

use flotilla_engine::schema::Update;
use flotilla_engine::{Review, Value};

use super::{edits, is_on, scaffold, sysctl};
use crate::results;
use crate::status::Status;

/// The results that deleting a cluster changes, and restoring it changes again.
const RESTORED: [&str; 7] =
    ["tech_status", "deleted_by", "deleted_time", "detailed_info", "lb_id", "lb_ip", "kubeconfig"];

pub fn review(plan: &mut Review<'_>) {
    check_balancer(plan);
    if plan.is_in_place() {
        answer_status(plan);
    }
    if plan.is_in_place() {
        check_masters(plan);
        sysctl::warn_of_dropped(plan);
        review_power(plan);
        edits::warn_of_dropped_description(plan);
        ["disk", "extnet_id", "vins_id"].into_iter().for_each(|name| results::warn_if_zeroed(plan, name));
    }
    if plan.is_replacement() {
        let detail = "That includes any that this configuration does not manage, and all that runs on their nodes.";
        plan.warn(
            "",
            format!("Every worker group of the cluster {} goes with it", plan.prior["name"].to_json()),
            detail,
        );
    }
    if !is_on(plan.wanted, "store_kubeconfig") {
        plan.plan("kubeconfig", Value::Null);
    } else if changes_kubeconfig(plan) {
        plan.plan("kubeconfig", Value::Unknown);
    }
}

/// Providers are configured from the kubeconfig, so it is unknown only where it has to be.
fn changes_kubeconfig(plan: &Review<'_>) -> bool {
    let comes_up = ["enabled", "start"].iter().any(|switch| plan.touches(switch))
        && ["enabled", "start"].iter().all(|switch| is_on(plan.wanted, switch));
    let is_first_read = comes_up && plan.prior["kubeconfig"].text().is_none();
    // Without a load balancer, its address may be that of a master that goes.
    let may_lose_address = plan.touches("num") && !is_on(plan.wanted, "with_lb");
    plan.touches("store_kubeconfig") || is_first_read || may_lose_address
}

fn review_power(plan: &mut Review<'_>) {
    let cluster = format!("The cluster {}", plan.prior["name"].to_json());
    if plan.touches("start") && !is_on(plan.wanted, "start") {
        let detail = "Its masters and all its workers shut down, and nothing runs on it until it is started.";
        plan.warn("start", format!("{cluster} will be stopped"), detail);
    }
    if plan.touches("enabled") && !is_on(plan.wanted, "enabled") {
        let detail = "The platform may stop its nodes, and may refuse changes to its groups until it is enabled.";
        plan.warn("enabled", format!("{cluster} will be disabled"), detail);
    }
    // It is enabled on the way.
    if plan.touches("start") && Status::named(plan.prior["status"].as_str()) == Status::Created {
        plan.plan("status", Value::Unknown);
    }
}

fn answer_status(plan: &mut Review<'_>) {
    let name = plan.prior["status"].as_str().unwrap_or_default();
    let cluster = format!("The cluster {}", plan.prior["name"].to_json());
    let advice = match Status::named(Some(name)) {
        Status::Deleting | Status::Deleted if is_on(plan.wanted, "restore") => return plan_restore(plan, &cluster),
        // Refresh still went by the earlier `restore`, and so kept it in state.
        Status::Deleted if plan.touches("restore") => return plan.replace("restore"),
        Status::Modeled => "The platform has not built it. If that lasts, use -replace, or destroy it.",
        Status::Deleting | Status::Deleted | Status::Destroying => "Once it is gone, the next plan creates a new one.",
        _ => return scaffold::plan_removal(plan),
    };
    let mut waiting = Vec::new();
    for argument in plan.changed().into_iter().filter(|argument| argument.effect == Some(Update)) {
        plan.retain(argument.name);
        waiting.push(argument.name);
    }
    let mut detail = advice.to_owned();
    if !waiting.is_empty() {
        detail += &format!(" It cannot be changed now, so this plan leaves out the edit of {}.", waiting.join(" and "));
    }
    plan.warn("", format!("{cluster} is {name}"), detail);
}

fn plan_restore(plan: &mut Review<'_>, cluster: &str) {
    let detail = "It was deleted outside this configuration. To create a new one instead, set restore = false.";
    plan.warn("", format!("{cluster} will be restored from the recycle bin"), detail);
    plan.update_anyway();
    RESTORED.into_iter().for_each(|name| plan.plan(name, Value::Unknown));
    match &plan.wanted["enabled"] {
        Value::Unknown => plan.plan("status", Value::Unknown),
        _ => plan.plan("status", if is_on(plan.wanted, "enabled") { "ENABLED" } else { "DISABLED" }),
    }
}

fn check_masters(plan: &mut Review<'_>) {
    if let (Some(from), Some(to)) = (plan.prior["num"].as_i64(), plan.wanted["num"].as_i64())
        && to > from
        && plan.touches("num")
    {
        let detail = format!("The platform has no call that adds a master. Keep num at {from}, or use -replace.");
        plan.refuse("num", format!("The masters cannot grow from {from} to {to}"), detail);
    }
}

fn check_balancer(plan: &mut Review<'_>) {
    if is_on(plan.wanted, "with_lb") {
        return;
    }
    let uses = [
        ("lb_sysctl_params", !plan.wanted["lb_sysctl_params"].items().is_empty()),
        ("ha_mode", plan.wanted["ha_mode"].as_bool() == Some(true)),
    ];
    for (name, is_set) in uses {
        if is_set && plan.touches(name) {
            plan.refuse(name, format!("{name} needs a load balancer"), "Remove either it or with_lb = false.");
        }
    }
}
