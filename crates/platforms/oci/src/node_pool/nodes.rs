//! What an update does to a pool's existing nodes.

use flotilla_engine::{Review, Value};

use super::is_cycling;

const PLACEMENTS: &str = "node_config_details.placement_configs";
const SIZE: &str = "node_config_details.size";
/// What adds or removes nodes, whether cycling is on or not.
pub const SIZING: &[&str] = &[SIZE, "subnet_ids", "quantity_per_subnet"];
/// What an existing node takes on only by being cycled.
pub const SETTINGS: &[&str] = &[
    "kubernetes_version",
    "node_shape",
    "node_shape_config",
    "node_source_details",
    "node_metadata",
    "ssh_public_key",
    "initial_node_labels",
    "network_launch_type",
    "primary_vnic",
    "secondary_vnics",
];
const TAGS: [&str; 2] = ["node_config_details.freeform_tags", "node_config_details.defined_tags"];

/// Warns of the nodes that go, and plans `nodes` as unknown just as far as the update changes it.
pub fn review(plan: &mut Review<'_>) {
    let are_cycled = warn_of_cycling(plan);
    warn_of_moves(plan);
    let is_switch_unknown = plan.wanted.at("node_pool_cycling_details.is_node_cycling_enabled").is_unknown();
    if is_switch_unknown {
        let detail = "Whether node cycling is on is not known until apply.";
        plan.warn("node_pool_cycling_details", "The pool's nodes may be cycled", detail);
    }
    let may_be_cycled =
        is_switch_unknown || is_cycling(plan.wanted) && plan.touches("node_config_details") && !changes_only_size(plan);
    if are_cycled || may_be_cycled || are_moved(plan) || plan.wanted["node_config_details"].is_unknown() {
        plan.plan("nodes", Value::Unknown);
    } else if let (Some(from), Some(to)) = (plan.prior.at(SIZE).as_i64(), plan.wanted.at(SIZE).as_i64())
        && to > from
        && plan.prior["nodes"].items().iter().all(|node| node["state"].as_str() == Some("ACTIVE"))
    {
        plan.plan_resized("nodes", from, to);
    }
}

fn changes_only_size(plan: &Review<'_>) -> bool {
    let members =
        plan.wanted["node_config_details"][0].entries().map(|(name, _)| format!("node_config_details.{name}"));
    members.filter(|member| plan.touches(member)).all(|member| member == SIZE || TAGS.contains(&member.as_str()))
}

fn warn_of_cycling(plan: &mut Review<'_>) -> bool {
    if !is_cycling(plan.wanted) {
        return false;
    }
    if let Some(cause) = SETTINGS.iter().find(|setting| plan.touches(setting)) {
        let detail = format!("Node cycling is on and {cause} changes, so each node is drained and rebuilt.");
        plan.warn(cause, "The pool's nodes will be cycled", detail);
        return true;
    }
    if !is_cycling(plan.prior) {
        let detail = "Node cycling is switched on, so any node that was made with earlier settings is rebuilt.";
        plan.warn("node_pool_cycling_details", "The pool's nodes may be cycled", detail);
    }
    plan.touches("node_pool_cycling_details")
}

/// Whether the places change among which the service spreads the nodes.
fn are_moved(plan: &Review<'_>) -> bool {
    let members = ["availability_domain", "subnet_id", "fault_domains"];
    plan.wanted.at(PLACEMENTS).is_unknown() || members.iter().any(|name| plan.touches(&format!("{PLACEMENTS}.{name}")))
}

fn is_live(node: &Value) -> bool {
    !matches!(node["state"].as_str(), Some("DELETING" | "DELETED"))
}

/// The service deletes each node whose place the pool no longer has.
fn warn_of_moves(plan: &mut Review<'_>) {
    let (argument, stays): (_, fn(&Value, &Value) -> bool) = if plan.touches("subnet_ids") {
        ("subnet_ids", is_in_listed_subnet)
    } else if are_moved(plan) {
        (PLACEMENTS, has_placement)
    } else {
        return;
    };
    let places = plan.wanted.at(argument);
    let nodes: Vec<_> = plan.prior["nodes"].items().iter().filter(|node| is_live(node)).collect();
    let going = nodes.iter().filter(|node| !stays(node, places)).count();
    if going > 0 {
        let verb = if places.is_wholly_known() { "will" } else { "may" };
        let summary = format!("{going} of the pool's {} nodes {verb} be deleted", nodes.len());
        let detail = "They are in an availability domain, fault domain or subnet that the pool leaves. New nodes take \
            their place. To move workloads at your own pace, add a new pool and then remove this one.";
        plan.warn(argument, summary, detail);
    }
}

fn is_in_listed_subnet(node: &Value, subnets: &Value) -> bool {
    subnets.items().contains(&node["subnet_id"])
}

fn has_placement(node: &Value, placements: &Value) -> bool {
    let domain = |values: &Value| values["availability_domain"].as_str().map(str::to_lowercase);
    placements.items().iter().any(|place| {
        let fault_domains = place["fault_domains"].items();
        let has_fault_domain = fault_domains.is_empty() || fault_domains.contains(&node["fault_domain"]);
        domain(place) == domain(node) && place["subnet_id"] == node["subnet_id"] && has_fault_domain
    })
}
