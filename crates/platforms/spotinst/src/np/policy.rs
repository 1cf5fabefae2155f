//! `update_policy`: which changes call for a roll, and the request that starts it.

use flotilla_engine::schema::*;
use flotilla_engine::{Change, Id, Json, Review, Value, json, lower_camel_case};

use crate::harm::subject;

/// True in state while a roll is owed. A plan clears it, which is also what makes the CLI apply that plan.
pub const PENDING: &str = "pending_roll";

const SCOPES: [&str; 3] = ["vng_ids", "node_pool_names", "node_names"];

/// With `conditioned_roll`, only a change to one of these calls for a roll.
const CONDITIONS: [&str; 12] = [
    "availability_zones",
    "max_pods_per_node",
    "enable_node_public_ip",
    "os_disk_size_gb",
    "os_disk_type",
    "os_sku",
    "kubernetes_version",
    "vnet_subnet_ids",
    "pod_subnet_ids",
    "labels",
    "taints",
    "tags",
];

/// What a roll takes, whether an update or a timetable starts it.
pub fn roll_parameters(effect: Effect) -> [Attribute; 5] {
    let is_short =
        rule("be at most 256 characters long", |value| value.as_str().is_some_and(|text| text.chars().count() <= 256));
    [
        optional("batch_size_percentage", Integer, effect, "The share of nodes in each batch. Spot's default is 20."),
        optional(
            "batch_min_healthy_percentage",
            Integer,
            effect,
            "The share of a batch that must turn healthy. Spot's default is 50.",
        ),
        optional("comment", Text, effect, "A remark that is shown with the roll.").check(is_short),
        optional("respect_pdb", Bool, effect, "Whether pod disruption budgets hold. They do unless this is `false`."),
        optional("respect_restrict_scale_down", Bool, effect, "Whether nodes that may not be scaled down are spared."),
    ]
}

pub fn attributes() -> Vec<Attribute> {
    let [size, healthy, comment, budgets, restrictions] = roll_parameters(StateOnly);
    let scope = |name, description| setting(name, list(Text), description).dropping_empty_items();
    let roll = [
        size.blank(-1).check(between(0, 100)),
        healthy.check(between(-1, 100)),
        comment,
        budgets,
        restrictions,
        scope("vng_ids", "The groups to roll. Without a scope, a cluster rolls all its nodes and a group its own."),
        scope("node_pool_names", "The node pools to roll."),
        scope("node_names", "The nodes to roll."),
    ];
    let policy = [
        required("should_roll", Bool, StateOnly, "Whether an update replaces the nodes."),
        setting("conditioned_roll", Bool, "Roll only for a change that shapes nodes, such as their version or disk."),
        setting("wait_for_roll", Bool, "Wait for the roll to end, and fail if it does. Only Flotilla has this."),
        block("roll_config", "How the nodes are rolled.", roll).single(),
    ];
    vec![
        block("update_policy", "Whether and how nodes are replaced after an update. It is kept in state only.", policy)
            .single()
            .local(),
        computed(PENDING, Bool, "True while a roll is owed, which the next apply starts. Only Flotilla has this.")
            .shown_by("update_policy.should_roll")
            .local(),
    ]
}

fn is_on(values: &Value, path: &str) -> bool {
    values.at(path).as_bool() == Some(true)
}

pub fn is_pending(values: &Value) -> bool {
    is_on(values, PENDING)
}

pub fn waits(values: &Value) -> bool {
    is_on(values, "update_policy.wait_for_roll")
}

pub fn rolls_on_update(values: &Value) -> bool {
    is_on(values, "update_policy.should_roll")
}

/// The arguments among those that pass `changes` for which the policy asks for a roll.
fn causes(wanted: &Value, changes: impl Fn(&str) -> bool) -> Vec<&str> {
    let is_conditioned = is_on(wanted, "update_policy.conditioned_roll");
    let counts = |name: &str| {
        if is_conditioned { CONDITIONS.contains(&name) } else { !matches!(name, "update_policy" | "timeouts") }
    };
    wanted.entries().map(|(name, _)| name).filter(|name| changes(name) && counts(name)).collect()
}

/// Whether the update from `prior` to `wanted` ends in a roll. Only an edit does: undoing drift, which may be no more
/// than a reply that lacked a field, leaves the nodes alone.
pub fn calls_for_roll(prior: &Value, wanted: &Value, is_edited: impl Fn(&str) -> bool) -> bool {
    rolls_on_update(wanted) && (is_pending(prior) || !causes(wanted, is_edited).is_empty())
}

/// The scopes that `roll_config` gives, each with its names.
fn scopes(values: &Value) -> Vec<(&'static str, Vec<&str>)> {
    let names = |scope| {
        values.at("update_policy.roll_config").at(scope).items().iter().filter_map(Value::text).collect::<Vec<_>>()
    };
    SCOPES.into_iter().map(|scope| (scope, names(scope))).filter(|(_, names)| !names.is_empty()).collect()
}

pub fn review(plan: &mut Review<'_>, noun: &str) {
    let scopes = scopes(plan.wanted);
    if scopes.len() > 1 {
        let detail = format!("Keep only one of {}.", SCOPES.join(", "));
        plan.refuse("update_policy.roll_config", "A roll can have only one scope", detail);
    }
    if plan.is_create() || is_pending(plan.prior) {
        plan.plan(PENDING, Value::Null);
    }
    if !plan.is_in_place() {
        return;
    }
    // Calling a roll off takes an update too, which discards its intent.
    if is_pending(plan.prior) {
        plan.update_anyway();
    }
    let subject = subject(plan.wanted, noun);
    if !calls_for_roll(plan.prior, plan.wanted, |name| plan.is_edited(name)) {
        return warn_of_no_roll(plan, &subject);
    }
    let extent = scopes
        .first()
        .map_or(format!("every node of the {noun}"), |(_, names)| format!("the nodes of {}", names.join(", ")));
    let cause = if is_pending(plan.prior) {
        "An earlier roll was not started or has failed."
    } else {
        "update_policy asks for a roll after this change."
    };
    let detail = format!("{cause} It replaces {extent}, in batches. To do without it, set should_roll = false.");
    plan.warn("update_policy", format!("Updating the {subject} rolls nodes"), detail);
}

/// Says so where the policy would roll for a change, were that an edit.
fn warn_of_no_roll(plan: &mut Review<'_>, subject: &str) {
    let unedited = causes(plan.wanted, |name| plan.touches(name));
    if rolls_on_update(plan.wanted) && !unedited.is_empty() {
        let detail = format!(
            "The change of {} undoes drift, or follows an import or the move from Spot's provider. Only an edit starts \
            a roll. To replace the running nodes, start one in Spot's console.",
            unedited.join(", ")
        );
        plan.warn("update_policy", format!("Updating the {subject} starts no roll"), detail);
    }
}

/// The request that starts the roll. What is not written is left to Spot, whatever blank the state holds for it.
pub fn request(change: &Change<'_>, group: Option<&Id>) -> Json {
    let mut request = serde_json::Map::new();
    for parameter in roll_parameters(StateOnly) {
        let path = format!("update_policy.roll_config.{}", parameter.name);
        let least = i64::from(parameter.name == "batch_min_healthy_percentage");
        let value = match (parameter.shape, change.wanted.at(&path)) {
            _ if !change.is_configured(&path) => None,
            (Bool, flag) => Some(json!(flag.as_bool().unwrap_or(false))),
            (Integer, number) => number.as_i64().filter(|number| *number >= least).map(Json::from),
            (_, text) => text.text().map(Json::from),
        };
        request.extend(value.map(|value| (lower_camel_case(parameter.name), value)));
    }
    let scope = scopes(&change.wanted).into_iter().next().or(group.map(|id| ("vng_ids", vec![id.as_str()])));
    request.extend(scope.map(|(name, names)| (lower_camel_case(name), json!(names))));
    request.into()
}
