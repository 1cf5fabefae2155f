//! The rules of a pool's plan that its declaration cannot express.

use flotilla_engine::{Review, Value};

use super::nodes::listed_instances;
use super::{FEATURES, is_blank, node_count, updating};

pub fn review(plan: &mut Review<'_>) {
    refuse_two_public_addresses(plan);
    warn_of_attachments(plan);
    if !plan.is_in_place() {
        return;
    }
    review_features(plan);
    plan_node_count(plan);
    // Declared to follow them, it would count as their older name, and removing one of the three would not warn.
    let is_image_changed = plan.touches("image_id") || plan.touches("image_type");
    if is_image_changed && plan.config["platform"].text().is_none() && !plan.config["platform"].is_unknown() {
        plan.plan("platform", Value::Unknown);
    }
    warn_of_evictions(plan);
    if plan.touches("upgrade_policy") && updating::asks_for_upgrade(plan.wanted) {
        review_upgrade(plan);
    }
    for block in ["kubelet_configuration", "containerd_config"] {
        if plan.touches(block) {
            let detail = "The platform changes the existing nodes in batches, as rolling_policy says.";
            plan.warn(block, format!("The change of {block} rolls through the pool's nodes"), detail);
        }
    }
}

fn refuse_two_public_addresses(plan: &mut Review<'_>) {
    let elastic_ip = ["is_bond_eip", "eip_bandwidth", "eip_internet_charge_type"];
    let is_set = |value: &Value| !is_blank(value) && !value.is_unknown() && value.as_bool() != Some(false);
    let has_elastic_ip = elastic_ip.iter().any(|name| is_set(&plan.config["scaling_config"][0][*name]));
    if has_elastic_ip && plan.config["internet_charge_type"].text().is_some() {
        let detail = "It cannot be set together with the elastic IP arguments of scaling_config. Remove one side.";
        plan.refuse("internet_charge_type", "Conflicting arguments", detail);
    }
}

fn warn_of_attachments(plan: &mut Review<'_>) {
    if !plan.touches("instances") || !plan.wanted["instances"].is_wholly_known() {
        return;
    }
    let before = listed_instances(plan.prior);
    let after = listed_instances(plan.wanted);
    let only_in = |list: &[&str], other: &[&str]| {
        list.iter().copied().filter(|instance| !other.contains(instance)).collect::<Vec<_>>().join(", ")
    };
    let dropped = only_in(&before, &after);
    if !dropped.is_empty() {
        let detail = format!("Each of {dropped} is drained and leaves the cluster. The machines are not released.");
        plan.warn("instances", "Instances are detached from the pool", detail);
    }
    let added = only_in(&after, &before);
    if !added.is_empty() {
        let formats = plan.wanted["format_disk"].as_bool() == Some(true);
        let data_disk = if formats { ", and formats the last data disk of each" } else { "" };
        let detail = format!("The platform replaces the system disk of {added}{data_disk}.");
        plan.warn("instances", "Attaching an instance erases it", detail);
    }
}

fn review_features(plan: &mut Review<'_>) {
    for (block, _) in FEATURES {
        let is_written = !plan.config[block].items().is_empty() || plan.config[block].is_unknown();
        let is_noted = plan.note(block).is_some();
        if block == "scaling_config" && updating::ends_autoscaling(plan.prior, plan.wanted, is_written, is_noted) {
            // A size that is not known yet may turn out to be none.
            let is_certain = !plan.wanted["desired_size"].is_unknown();
            plan.plan("scaling_config.enable", if is_certain { false.into() } else { Value::Unknown });
            let detail = "desired_size takes the place of scaling_config. To keep the autoscaler, write that block.";
            plan.warn("desired_size", "The pool's autoscaler is turned off", detail);
        } else if is_noted && !is_written && plan.prior[block].items().is_empty() {
            let detail = "It stays on. To turn it off, write the block with enable = false.";
            plan.warn(block, format!("Omitting {block} does not clear it"), detail);
        }
    }
}

/// New limits for the autoscaler change the number of nodes only if it lies outside them.
fn plan_node_count(plan: &mut Review<'_>) {
    let sizes = ["desired_size", "scaling_config"];
    if !plan.config["node_count"].is_null() || !sizes.iter().any(|size| plan.touches(size)) {
        return;
    }
    let deciders = ["desired_size", "scaling_config.enable", "scaling_config.min_size", "scaling_config.max_size"];
    let is_open = sizes.iter().chain(&deciders).any(|path| plan.wanted.at(path).is_unknown());
    if is_open || node_count(plan.wanted) != plan.prior["node_count"].as_i64() {
        plan.plan("node_count", Value::Unknown);
    }
}

fn warn_of_evictions(plan: &mut Review<'_>) {
    let is_new_eviction =
        |taint: &Value| taint["effect"].text() == Some("NoExecute") && !plan.prior["taints"].items().contains(taint);
    let reaches_nodes = plan.wanted["update_nodes"].as_bool() == Some(true) && plan.touches("taints");
    if reaches_nodes && plan.wanted["taints"].items().iter().any(is_new_eviction) {
        let detail = "With update_nodes it reaches the existing nodes. Pods that do not tolerate it have to move.";
        plan.warn("taints", "A new NoExecute taint evicts pods", detail);
    }
}

fn review_upgrade(plan: &mut Review<'_>) {
    for (target, own) in [("image_id", "image_id"), ("runtime", "runtime_name"), ("runtime_version", "runtime_version")]
    {
        let pair = plan.wanted["upgrade_policy"][0][target].text().zip(plan.wanted[own].text());
        if let Some((asked, _)) = pair.filter(|(asked, pools)| asked != pools) {
            let detail = format!("New nodes would differ from upgraded ones. Set {own} = {asked:?} too.");
            plan.refuse("upgrade_policy", format!("upgrade_policy.{target} differs from the pool's {own}"), detail);
        }
    }
    let replaces_disks = plan.wanted.at("upgrade_policy.use_replace").as_bool() == Some(true);
    let harm = if replaces_disks { "drains them, and replaces their system disks" } else { "and may drain them" };
    let detail = format!("The platform upgrades the existing nodes in batches, as rolling_policy says, {harm}.");
    plan.warn("upgrade_policy", "The change of upgrade_policy rolls the pool's nodes", detail);
}
