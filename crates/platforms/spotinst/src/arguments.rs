//! Forms of argument that both generations use.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value, json};

pub const FIXED: Effect = Refuse("Spot takes it only when the object is created.");

/// An integer for which the vendor's state holds -1 when it is not set.
pub fn number(name: &'static str, description: &'static str) -> Attribute {
    optional(name, Integer, Update, description).blank(-1)
}

pub fn flag(name: &'static str, description: &'static str) -> Attribute {
    optional(name, Bool, Update, description)
}

/// A flag inside a block, where the vendor's state holds `false` when it is not set, and that means the same.
pub fn switch(name: &'static str, description: &'static str) -> Attribute {
    flag(name, description).blank_as_zero()
}

pub fn text(name: &'static str, description: &'static str) -> Attribute {
    optional(name, Text, Update, description).blank_as_zero()
}

pub fn texts(name: &'static str, description: &'static str) -> Attribute {
    optional(name, list(Text), Update, description).dropping_empty_items().blank_as_zero()
}

/// Spot adds to its lists of values, so an unknown one only draws a warning.
pub fn known(choices: &'static [&'static str]) -> Check {
    one_of_any_case(choices).as_warning()
}

pub fn at_most_entries(most: usize) -> Check {
    rule(format!("have at most {most} entries"), move |value| value.items().len() + value.entries().count() <= most)
        .of_whole()
}

fn is_no_amount(value: &Value) -> bool {
    value.is_null() || value.as_f64().is_some_and(|number| number <= 0.0)
}

/// A number from `min` to `max`, where 0 and -1 both stand for "not set".
pub fn amount(attribute: Attribute, min: f64, max: f64) -> Attribute {
    let range = if max.is_finite() { format!("be from {min} to {max}") } else { format!("be at least {min}") };
    attribute
        .check(rule(range, move |value| {
            is_no_amount(value) || value.as_f64().is_some_and(|number| (min..=max).contains(&number))
        }))
        .same_when(|a, b| is_no_amount(a) && is_no_amount(b))
        .encoded(encode_amount)
}

pub fn encode_amount(value: &Value) -> Json {
    if is_no_amount(value) { Json::Null } else { value.to_json() }
}

pub fn ocean_id() -> Attribute {
    required("ocean_id", Text, Replace, "The Ocean cluster that the group belongs to.")
}

/// Writes blocks whose members have the same names on the wire, where Spot wants `""` rather than no value.
pub fn with_empty_strings(blocks: &Value) -> Json {
    let object = |block: &Value| {
        Json::from_iter(block.entries().map(|(name, value)| (name, json!(value.as_str().unwrap_or_default()))))
    };
    blocks.items().iter().map(object).collect()
}

pub fn taints(name: &'static str) -> Attribute {
    let is_allowed = |key: &Value| key.as_str() != Some("kubernetes.azure.com/scalesetpriority");
    let members = [
        required("key", Text, Update, "The taint's key.")
            .check(rule("not be the key that AKS keeps for spot nodes", is_allowed)),
        required("value", Text, Update, "The taint's value."),
        required("effect", Text, Update, "What it does to pods that do not tolerate it, such as `NoSchedule`.")
            .check(known(&["NoSchedule", "PreferNoSchedule", "NoExecute", "PreferNoExecute"])),
    ];
    block(name, "A Kubernetes taint of the nodes.", members).as_set().encoded(with_empty_strings)
}

/// The size of one unit of spare capacity, each member made by `size`, and then `count`.
pub fn headrooms(name: &'static str, size: fn(&'static str, &'static str) -> Attribute, count: Attribute) -> Attribute {
    let members = [
        size("cpu_per_unit", "Millicores in each unit."),
        size("memory_per_unit", "MiB of memory in each unit."),
        size("gpu_per_unit", "GPUs in each unit."),
        count,
    ];
    block(name, "Spare capacity that is kept ready for new pods.", members.map(|member| member.check(at_least(0))))
        .as_set()
}

pub fn auto_headroom_percentage() -> Attribute {
    number("auto_headroom_percentage", "Spare capacity as a percentage of what the workloads request.")
        .check(between(0, 200))
}

pub fn spot_percentage() -> Attribute {
    number("spot_percentage", "The share of nodes that are spot VMs.").check(between(0, 100))
}

pub fn fallback_to_ondemand() -> Attribute {
    flag("fallback_to_ondemand", "Whether regular VMs are launched when no spot VM is to be had.")
}

/// The blocks of the autoscaler, around the arguments that a generation has in them.
pub fn autoscaler(
    limits: [Attribute; 2],
    scale_down: Attribute,
    automatic: [Attribute; 2],
    switches: Vec<Attribute>,
) -> Attribute {
    let automatic = block("automatic", "Spare capacity that follows the workloads.", automatic).single();
    let mut members = vec![
        block("resource_limits", "The most that the cluster may grow to.", limits).single(),
        block("autoscale_down", "How fast the cluster may shrink.", [scale_down]).single().wire("down"),
        block("autoscale_headroom", "Spare capacity of the whole cluster.", [automatic]).single().wire("headroom"),
    ];
    members.extend(switches);
    block("autoscaler", "Ocean's autoscaler.", members).single().wire("autoScaler")
}

pub fn autoscale_is_enabled() -> Attribute {
    flag("autoscale_is_enabled", "Whether the autoscaler runs. It does unless this is `false`.")
        .omitted(Omitted::Means(true.into()))
        .wire("isEnabled")
}
