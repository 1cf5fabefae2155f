//! What a plan does about a cluster's status, and about edits that the platform takes only in part.

use flotilla_engine::schema::Update;
use flotilla_engine::{Review, Value};

use super::{is_on, scaffold};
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
        warn_of_dropped_parameters(plan);
    }
    if !is_on(plan.wanted, "store_kubeconfig") {
        plan.plan("kubeconfig", Value::Null);
    } else if plan.touches("store_kubeconfig") {
        plan.plan("kubeconfig", Value::Unknown);
    }
}

fn answer_status(plan: &mut Review<'_>) {
    let name = plan.prior["status"].as_str().unwrap_or_default();
    let cluster = format!("The cluster {}", plan.prior["name"].to_json());
    let advice = match Status::named(Some(name)) {
        Status::Deleting | Status::Deleted if is_on(plan.wanted, "restore") => return plan_restore(plan, &cluster),
        // Refresh still went by the earlier `restore`, and so kept it in state.
        Status::Deleted if plan.touches("restore") => return plan.replace("restore"),
        Status::Modeled => "The platform has not built it. If that lasts, taint it to have it replaced, or destroy it.",
        Status::Deleting | Status::Deleted | Status::Destroying => "Once it is gone, the next plan creates a new one.",
        _ => return scaffold::plan_removal(plan),
    };
    if plan.changed().iter().any(|argument| argument.effect == Some(Update)) {
        plan.refuse("", format!("{cluster} is {name}, and cannot be changed"), advice);
    } else {
        plan.warn("", format!("{cluster} is {name}"), advice);
    }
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
    {
        let detail = format!("The platform has no call that adds a master. Keep num at {from}, or taint the cluster.");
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

fn warn_of_dropped_parameters(plan: &mut Review<'_>) {
    let (before, after) = (&plan.prior["lb_sysctl_params"], &plan.wanted["lb_sysctl_params"]);
    let is_dropped = |entry: &&Value| after.items().iter().all(|kept| kept["key"] != entry["key"]);
    let dropped: Vec<_> = before.items().iter().filter(is_dropped).filter_map(|entry| entry["key"].text()).collect();
    if !dropped.is_empty() && after.is_wholly_known() {
        let detail = format!("The load balancer keeps its {}. To undo a value, set another.", dropped.join(" and "));
        plan.warn("lb_sysctl_params", "Removing a sysctl parameter resets nothing", detail);
    }
}
