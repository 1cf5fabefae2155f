//! Moving a pool between its two ways of being sized.
//!
//! A pool is sized either by `subnet_ids` and `quantity_per_subnet`, or by `node_config_details`. The service lets it
//! change sides only while it has no nodes.

use flotilla_engine::{Json, Review, Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    ToNodeConfig,
    ToSubnets,
}

const SIZE: &str = "node_config_details.size";

fn count(values: &Value, path: &str) -> i64 {
    values.at(path).as_i64().unwrap_or(0)
}

pub fn node_count(values: &Value) -> Option<i64> {
    match values["quantity_per_subnet"].as_i64() {
        Some(each @ 1..) if !values["subnet_ids"].is_unknown() => {
            each.checked_mul(values["subnet_ids"].items().len() as i64)
        }
        _ => values.at(SIZE).as_i64(),
    }
}

impl Move {
    /// The move that an update amounts to, if the pool has nodes that are in its way.
    pub fn of(prior: &Value, touches: impl Fn(&str) -> bool) -> Option<Self> {
        if count(prior, "quantity_per_subnet") > 0 {
            return touches("node_config_details").then_some(Self::ToNodeConfig);
        }
        (count(prior, SIZE) > 0 && (touches("quantity_per_subnet") || touches("subnet_ids"))).then_some(Self::ToSubnets)
    }

    /// Emptying the pool on the way is acceptable only if the change leaves no node in place anyway.
    pub fn review(self, plan: &mut Review<'_>) {
        let placed = |values: &Value| -> Vec<Value> {
            values
                .at("node_config_details.placement_configs")
                .items()
                .iter()
                .map(|place| place["subnet_id"].clone())
                .collect()
        };
        let listed = |values: &Value| values["subnet_ids"].items().to_vec();
        let (argument, old_count, new_count, old, new) = match self {
            Self::ToNodeConfig => {
                ("node_config_details", "quantity_per_subnet", SIZE, listed(plan.prior), placed(plan.wanted))
            }
            Self::ToSubnets => ("subnet_ids", SIZE, "quantity_per_subnet", placed(plan.prior), listed(plan.wanted)),
        };
        let rule = format!("The service accepts {argument} for this pool only while the pool has no nodes.");
        // An unknown subnet counts as one that may stay: this plan must not hide the emptying of the pool.
        let may_stay = new.is_empty() || new.iter().any(|subnet| subnet.is_unknown() || old.contains(subnet));
        if may_stay || self == Self::ToSubnets && count(plan.wanted, new_count) == 0 {
            let detail = format!("{rule} Apply {old_count} = 0 first, or add a new pool and remove this one.");
            return plan.refuse(argument, "This change needs an empty node pool", detail);
        }
        let detail = format!(
            "{rule} All its nodes are in subnets that it leaves, so they are drained before the new ones start."
        );
        plan.warn(argument, "The node pool is emptied during this update", detail);
        if self == Self::ToNodeConfig {
            plan.plan("quantity_per_subnet", Value::Unknown);
        }
    }

    /// The request that empties the pool.
    pub fn emptying(self) -> Json {
        match self {
            Self::ToNodeConfig => json!({"quantityPerSubnet": 0}),
            Self::ToSubnets => json!({"nodeConfigDetails": {"size": 0}}),
        }
    }

    /// The new sizing, all of which is sent, since nothing of the old carries over.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::ToNodeConfig => &["node_config_details"],
            Self::ToSubnets => &["subnet_ids", "quantity_per_subnet"],
        }
    }
}
