//! The node pools of a cluster that Nirmata builds. Blocks and pools correspond by position.

use flotilla_engine::schema::{Attribute, Bool, Integer, Update, between, block, optional, required};
use flotilla_engine::{Change, Error, Json, Object, Result, Review, Value, json};

use crate::api::{Api, Reference};
use crate::model::{CLUSTER, CLUSTER_TYPE, NODE_POOL, check_named, id_of, text, with};

pub const POOLS: &str = "nodepools";
/// The note in which release 0.1.0 kept the number of blocks that it first saw. Its state has no other record of drift.
const FIRST_COUNT: &str = "first_pool_count";

pub fn declare() -> Attribute {
    let bound = |name, description| {
        optional(name, Integer, Update, description)
            .check(between(0, 1000))
            .moot_when(|pool| !is_autoscaled(pool) && !pool["enable_auto_scaling"].is_unknown())
    };
    let members = [
        required("node_count", Integer, Update, "The number of nodes; with autoscaling, the number to start from.")
            .moves_by_itself(is_autoscaled)
            .check(between(0, 1000)),
        optional("enable_auto_scaling", Bool, Update, "Whether the pool grows and shrinks by itself.").default(false),
        bound("min_count", "With autoscaling, the fewest nodes.").default(1),
        bound("max_count", "With autoscaling, the most nodes.").blank_as_zero(),
    ];
    let description = "A pool of nodes. The first block uses the cluster type's first node pool type, and so on.";
    block(POOLS, description, members).required().not_in_body().read_from("nodePools")
}

fn is_autoscaled(pool: &Value) -> bool {
    pool["enable_auto_scaling"].as_bool() == Some(true)
}

pub fn node_count(values: &Value) -> Option<i64> {
    let pools = Some(&values[POOLS]).filter(|pools| !pools.is_unknown())?;
    pools.items().iter().map(|pool| pool["node_count"].as_i64()).sum()
}

fn size(pool: &Value) -> Json {
    let [nodes, min, max] = ["node_count", "min_count", "max_count"].map(|name| pool[name].as_i64().unwrap_or(0));
    let (min, max) = if is_autoscaled(pool) { (min, max) } else { (1, nodes) };
    json!({"nodeCount": nodes, "enableAutoScaling": is_autoscaled(pool), "minCount": min, "maxCount": max})
}

/// The `nodePools` of a new cluster of this type.
pub async fn request(api: Api<'_>, kind: &Reference, wanted: &Value) -> Result<Json> {
    let (pools, pool_types) = (wanted[POOLS].items(), api.below(CLUSTER_TYPE, &kind.id, "NodePoolType").await?);
    if pools.len() > pool_types.len() {
        let (blocks, limit) = (pools.len(), pool_types.len());
        let message =
            format!("There are {blocks} {POOLS} blocks, but the cluster type {:?} allows {limit}.", kind.name);
        return Err(Error::new(message).advise("Remove blocks, or add node pool types to the cluster type."));
    }
    let pool = |(index, (pool, pool_type)): (usize, (&Value, &Json))| {
        let name = format!("node-pool-{index}");
        with(size(pool), json!({"modelIndex": NODE_POOL.name, "name": name, "typeSelector": pool_type["name"]}))
    };
    Ok(pools.iter().zip(&pool_types).enumerate().map(pool).collect())
}

/// By the number in their names. Pools that were made elsewhere come last.
fn in_order(mut pools: Vec<Json>) -> Result<Vec<Json>> {
    if pools.len() > 1 {
        check_named(&pools, "a node pool")?;
    }
    pools.sort_by_cached_key(|pool| {
        let name = text(pool, "name");
        let index = name.strip_prefix("node-pool-").and_then(|index| index.parse().ok());
        (index.unwrap_or(usize::MAX), name.to_owned())
    });
    Ok(pools)
}

/// The pools as the declaration sees them. What the autoscaler does to a count is no drift, and a pool without one
/// has the bounds that state holds for "not set".
pub fn shown(cluster: &Object, pools: Vec<Json>) -> Json {
    let Ok(pools) = in_order(pools) else { return Json::Null };
    let shown = |(index, pool): (usize, Json)| {
        let stored = &cluster.values[POOLS][index];
        let scales_itself = pool["enableAutoScaling"].as_bool().unwrap_or(is_autoscaled(stored));
        match stored["node_count"].as_i64() {
            _ if !scales_itself => with(pool, json!({"minCount": 1, "maxCount": 0})),
            Some(count) => with(pool, json!({"nodeCount": count})),
            None => pool,
        }
    };
    pools.into_iter().enumerate().map(shown).collect()
}

pub async fn update(api: Api<'_>, cluster: &Object, change: &Change<'_>) -> Result<()> {
    if !change.touches(POOLS) {
        return Ok(());
    }
    let existing = in_order(api.below(CLUSTER, cluster.id.as_str(), NODE_POOL.name).await?)?;
    for (index, wanted) in change.wanted[POOLS].items().iter().enumerate() {
        let (old, new) = (size(&change.prior[POOLS][index]), size(wanted));
        // State follows neither the count of a pool that autoscales nor the bounds of one that does not.
        let switches = is_autoscaled(&change.prior[POOLS][index]) != is_autoscaled(wanted);
        let changed = new.as_object().into_iter().flatten();
        let changed = changed.filter(|(field, value)| switches || old[field] != **value);
        let fields: Json = changed.map(|(field, value)| (field, value.clone())).collect();
        if fields != json!({}) {
            let pool =
                existing.get(index).ok_or_else(|| Error::new(format!("The cluster has no node pool {index}.")))?;
            api.put(NODE_POOL, &id_of(pool)?, &fields).await?;
        }
    }
    Ok(())
}

pub fn review(plan: &mut Review<'_>) {
    let (stored, wanted) = (plan.prior[POOLS].items(), plan.wanted[POOLS].items());
    if !plan.touches(POOLS) || plan.wanted[POOLS].is_unknown() {
        return;
    }
    if !plan.is_create() && stored.len() != wanted.len() {
        return review_number(plan, stored.len(), wanted.len());
    }
    for (index, (before, after)) in stored.iter().zip(wanted).enumerate() {
        warn_of_loss(plan, index, before, after);
    }
    for (index, pool) in wanted.iter().enumerate().filter(|(_, pool)| pool.is_wholly_known() && is_autoscaled(pool)) {
        if pool["max_count"].as_i64().unwrap_or(0) < pool["min_count"].as_i64().unwrap_or(0) {
            let detail = format!("With autoscaling, {POOLS}[{index}] needs a max_count of at least its min_count.");
            plan.refuse(POOLS, "Invalid autoscaling range", detail);
        }
    }
}

/// The losses that the sum of the counts does not show, which is all that the engine looks at.
fn warn_of_loss(plan: &mut Review<'_>, index: usize, before: &Value, after: &Value) {
    let most = |pool: &Value| pool[if is_autoscaled(pool) { "max_count" } else { "node_count" }].as_i64();
    let (Some(from), Some(to)) = (most(before), most(after)) else { return };
    let is_in_sum = !is_autoscaled(before) && !is_autoscaled(after) && node_count(plan.wanted) < node_count(plan.prior);
    if to >= from || is_in_sum {
        return;
    }
    let summary = if is_autoscaled(before) {
        format!("{POOLS}[{index}] loses any nodes beyond {to}")
    } else {
        format!("{POOLS}[{index}] shrinks from {from} to {to} nodes")
    };
    plan.warn(POOLS, summary, "Whatever runs on the nodes that go has to move.");
}

fn review_number(plan: &mut Review<'_>, existing: usize, wanted: usize) {
    let detail = format!(
        "The cluster has {existing}, and the configuration has {wanted}. Add or remove pools in Nirmata, and give each \
         a block. To rebuild the cluster, use -replace."
    );
    // The number of blocks has not been edited since Flotilla first saw it, so the plan must not be blocked.
    if plan.note(FIRST_COUNT).is_some_and(|count| count == wanted) {
        plan.retain(POOLS);
        plan.warn(POOLS, format!("The configured {POOLS} are not in effect"), detail);
    } else {
        plan.refuse(POOLS, "Node pools cannot be added or removed", detail);
    }
}
