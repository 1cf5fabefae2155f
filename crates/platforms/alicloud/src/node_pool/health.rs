//! What is wrong with a pool, in the platform's words.

use flotilla_engine::documents::{items, put, text};
use flotilla_engine::{Json, Result, Value};

use super::nodes;
use crate::client::tolerated;
use crate::documents::reason_in;
use crate::handle::{Handle, state, unwell_state};

/// Where a pool's description gets what only the list of its nodes can tell.
const FINDINGS: &str = "findings_in_nodes";

fn count(pool: &Json, field: &str) -> u64 {
    pool["status"][field].as_u64().unwrap_or(0)
}

/// The nodes are listed only if some have failed, or if state names some that should be there.
pub async fn add_findings(description: &mut Json, pool: Handle<'_>, stored: &Value) -> Result<()> {
    let attached = nodes::listed_instances(stored);
    if attached.is_empty() && count(description, "failed_nodes") == 0 {
        return Ok(());
    }
    // It only serves a warning.
    let Ok(all) = tolerated(nodes::list_briefly(pool).await)? else { return Ok(()) };
    let mut findings = Vec::new();
    for node in &all {
        if let Some(error) = text(&node["error_message"]) {
            findings.push(format!("Node {}: {error}", text(&node["instance_id"]).unwrap_or("without an instance")));
        }
    }
    // Attaching it again would erase it, so that takes an edit.
    for instance in attached.iter().filter(|instance| !nodes::has(&all, instance)) {
        findings
            .push(format!("{instance} is not in it. To attach it, apply without it in instances, and then with it."));
    }
    put(description, FINDINGS, findings);
    Ok(())
}

pub fn ailments(pool: &Json) -> Vec<String> {
    let mut found = Vec::from_iter(unwell_state(pool));
    let is_fixed_and_at_rest = state(pool) == "active" && pool["auto_scaling"]["enable"] != true;
    if is_fixed_and_at_rest
        && let Some(wanted) = pool["scaling_group"]["desired_size"].as_u64()
        && pool["status"]["total_nodes"].as_u64().is_some_and(|total| total < wanted)
    {
        found.push(format!("It is short of the {wanted} nodes that it should have."));
    }
    if count(pool, "offline_nodes") > 0 {
        found.push(format!("Nodes that are offline: {}.", count(pool, "offline_nodes")));
    }
    if !found.is_empty() || count(pool, "failed_nodes") > 0 || !items(&pool[FINDINGS]).is_empty() {
        found.extend(explain(pool));
    }
    found
}

pub fn explain(pool: &Json) -> Vec<String> {
    let mut lines = vec![format!(
        "Of its {} nodes, {} are healthy and {} have failed.",
        count(pool, "total_nodes"),
        count(pool, "healthy_nodes"),
        count(pool, "failed_nodes")
    )];
    lines.extend(items(&pool["status"]["conditions"]).iter().filter_map(reason_in));
    lines.extend(items(&pool[FINDINGS]).iter().filter_map(text).map(str::to_owned));
    lines
}
