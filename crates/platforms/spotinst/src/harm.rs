//! Warnings for the changes that cost a cluster nodes or pods without being a roll or a replacement.

use flotilla_engine::{Review, Value};

/// The caps on growth that the types have between them.
const LIMITS: [&str; 4] = [
    "max_count",
    "resource_limits.max_instance_count",
    "autoscaler.resource_limits.max_vcpu",
    "autoscaler.resource_limits.max_memory_gib",
];

/// Each block of shutdown hours, with whose nodes it stops if not those of the object itself.
const SHUTDOWNS: [(&str, Option<&str>); 2] =
    [("scheduling.shutdown_hours", None), ("vng_template_scheduling.vng_template_shutdown_hours", Some("template"))];

/// `noun` is "cluster" or "group".
pub fn review(plan: &mut Review<'_>, noun: &str) {
    if !plan.is_in_place() {
        return;
    }
    let subject = subject(plan.prior, noun);
    for path in LIMITS {
        review_limit(plan, path, &subject);
    }
    for (path, owner) in SHUTDOWNS {
        review_shutdown(plan, path, owner.unwrap_or(noun), &subject);
    }
    review_tasks(plan, &subject);
    review_taints(plan, &subject);
    review_autoscaler(plan, &subject);
}

pub fn review_cluster_destroy(plan: &mut Review<'_>) {
    let summary = format!("Ocean stops managing the {}", subject(plan.prior, "cluster"));
    plan.warn("", summary, "The AKS cluster stays, but Ocean no longer launches or replaces its nodes, in any group.");
}

pub fn review_group_destroy(plan: &mut Review<'_>) {
    let summary = format!("The {} will be deleted", subject(plan.prior, "group"));
    plan.warn("", summary, "Ocean launches no more of its nodes, so pods that fit no other group lose their place.");
}

pub fn subject(values: &Value, noun: &str) -> String {
    match values["name"].text() {
        Some(name) => format!("{noun} {name:?}"),
        None => noun.to_owned(),
    }
}

fn is_on(value: &Value) -> bool {
    value.as_bool() == Some(true)
}

fn review_limit(plan: &mut Review<'_>, path: &str, subject: &str) {
    // -1 is no limit, and so is 0 except for a count of the current generation.
    let least = i64::from(path != "max_count");
    let limit = |values: &Value| values.at(path).as_i64().filter(|limit| *limit >= least);
    let Some(to) = limit(plan.wanted).filter(|_| plan.touches(path)) else { return };
    let change = match limit(plan.prior) {
        Some(from) if from <= to => return,
        Some(from) => format!("{path} drops from {from} to {to}."),
        None => format!("{path} was not set, and becomes {to}."),
    };
    let detail = format!("{change} Ocean launches no node beyond that, so pods may be left without one.");
    plan.warn(path, format!("The {subject} gets a lower limit"), detail);
}

/// The windows that are in force.
fn windows<'a>(values: &'a Value, path: &str) -> Vec<&'a str> {
    let hours = &values.at(path)[0];
    let windows = hours["time_windows"].items().iter().filter_map(Value::text);
    if is_on(&hours["is_enabled"]) { windows.collect() } else { Vec::new() }
}

fn review_shutdown(plan: &mut Review<'_>, path: &str, owner: &str, subject: &str) {
    let before = windows(plan.prior, path);
    let mut added = windows(plan.wanted, path);
    added.retain(|window| !before.contains(window));
    if !added.is_empty() {
        let detail = format!("Every node of the {owner} goes down during {} (UTC).", added.join(", "));
        plan.warn(path, format!("The {subject} gets new shutdown hours"), detail);
    }
}

/// The cron expressions of the enabled tasks that replace nodes.
fn scheduled_rolls(values: &Value) -> Vec<&str> {
    let rolls = |task: &&Value| {
        let is_roll = task["task_type"].text().is_some_and(|kind| kind.eq_ignore_ascii_case("clusterRoll"));
        is_on(&task["is_enabled"]) && (is_roll || is_on(task.at("parameters.parameters_upgrade_config.apply_roll")))
    };
    values
        .at("scheduling.tasks")
        .items()
        .iter()
        .filter(rolls)
        .filter_map(|task| task["cron_expression"].text())
        .collect()
}

fn review_tasks(plan: &mut Review<'_>, subject: &str) {
    let before = scheduled_rolls(plan.prior);
    for cron in scheduled_rolls(plan.wanted) {
        if !before.contains(&cron) {
            let detail = format!("A task replaces its nodes, in batches, at {cron:?} (UTC).");
            plan.warn("scheduling.tasks", format!("The {subject} gets a scheduled roll"), detail);
        }
    }
}

/// In the current generation, a changed taint reaches the nodes that are running.
fn review_taints(plan: &mut Review<'_>, subject: &str) {
    let (before, after) = (plan.prior["taints"].items(), plan.wanted["taints"].items());
    for taint in after.iter().filter(|taint| !before.contains(taint)) {
        if taint["effect"].text().is_some_and(|effect| effect.eq_ignore_ascii_case("NoExecute")) {
            let key = taint["key"].text().unwrap_or("that is added");
            let detail = format!("The taint {key} reaches the running nodes. Pods that do not tolerate it must leave.");
            plan.warn("taints", format!("A new taint of the {subject} evicts pods"), detail);
        }
    }
}

/// The vendor's provider switches the autoscaler off where the switch is omitted, so nobody may have asked for this.
fn review_autoscaler(plan: &mut Review<'_>, subject: &str) {
    const SWITCH: &str = "autoscaler.autoscale_is_enabled";
    let was_off = plan.prior.at(SWITCH).as_bool() == Some(false);
    if was_off && plan.touches(SWITCH) && plan.config.at(SWITCH).is_null() {
        let detail = "It is off, and runs unless autoscale_is_enabled is false. It can then add and remove nodes.";
        plan.warn(SWITCH, format!("The autoscaler of the {subject} will be switched on"), detail);
    }
}
