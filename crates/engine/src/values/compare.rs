//! When two values mean the same.

use flotilla_plugin::Value;

use crate::schema::{Attribute, Omitted, Shape};

/// How an unknown compares with anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknowns {
    Differ,
    Match,
}

/// Whether the value is one of the spellings of "not set", of which the vendors' state has several.
pub fn is_unset(attribute: &Attribute, value: &Value) -> bool {
    if let Some(members) = attribute.shape.members().filter(|_| attribute.holds_one_object() && !value.is_unknown()) {
        let is_blank = |object: &Value| members.iter().all(|member| is_unset(member, &object[member.name]));
        return attribute.objects(value).iter().all(is_blank);
    }
    match value {
        Value::Null => true,
        Value::Unknown => false,
        Value::String(text) if text.is_empty() => true,
        Value::List(_) if present_items(attribute, value).is_empty() => true,
        Value::Map(entries) if entries.values().all(Value::is_null) => true,
        _ if attribute.blank.as_ref() == Some(value) || is_equivalent_to_null(attribute, value) => true,
        _ => match &attribute.omitted {
            Omitted::Zero | Omitted::Unmanaged | Omitted::Kept => *value == attribute.shape.zero(),
            Omitted::Default(default) => value == default && *value == attribute.shape.zero(),
            Omitted::Means(meaning) => same_values(attribute, value, meaning, Unknowns::Differ),
            Omitted::Nothing | Omitted::Inherits(_) => false,
        },
    }
}

fn is_equivalent_to_null(attribute: &Attribute, value: &Value) -> bool {
    !attribute.shape.is_collection() && attribute.equivalence.is_some_and(|equivalent| equivalent(value, &Value::Null))
}

/// Whether `held` is only the value that the platform falls back on where `asked` asks for nothing.
pub fn is_inherited(attribute: &Attribute, held: &Value, asked: &Value) -> bool {
    matches!(&attribute.omitted, Omitted::Inherits(inherited) if inherited == held) && is_unset(attribute, asked)
}

/// Whether this is the default that Flotilla sends, and the object that would hold it is yet to come. Only an object
/// that exists can be said to have a default already.
pub fn brings_default(member: &Attribute, old_object: &Value, new_value: &Value) -> bool {
    old_object.is_null() && member.declared_default().is_some() && !is_unset(member, new_value)
}

pub fn same(attribute: &Attribute, a: &Value, b: &Value, unknowns: Unknowns) -> bool {
    if a.is_unknown() || b.is_unknown() {
        return unknowns == Unknowns::Match;
    }
    if let Some(members) = attribute.shape.members().filter(|_| attribute.holds_one_object()) {
        let [a, b] = [a, b].map(|value| attribute.objects(value).first().unwrap_or(&Value::Null));
        // Without the block the platform chooses, and its choice need not be Flotilla's default.
        let is_platforms_choice =
            attribute.is_left_to_platform() && members.iter().any(|member| brings_default(member, a, &b[member.name]));
        return !is_platforms_choice && same_objects(members, a, b, unknowns);
    }
    let is_default = |value: &Value| {
        attribute.declared_default().is_some_and(|default| same_values(attribute, value, default, unknowns))
    };
    match (is_unset(attribute, a), is_unset(attribute, b)) {
        (false, false) => same_values(attribute, a, b, unknowns),
        (true, true) => true,
        (true, false) => is_default(b),
        (false, true) => is_default(a),
    }
}

pub fn same_objects(members: &[Attribute], a: &Value, b: &Value, unknowns: Unknowns) -> bool {
    members.iter().all(|member| member.is_moot(b) || same(member, &a[member.name], &b[member.name], unknowns))
}

fn same_values(attribute: &Attribute, a: &Value, b: &Value, unknowns: Unknowns) -> bool {
    let same_item = |a: &Value, b: &Value| match attribute.shape.members() {
        Some(members) => same_objects(members, a, b, unknowns),
        None if !a.is_wholly_known() || !b.is_wholly_known() => unknowns == Unknowns::Match,
        None => a == b || attribute.equivalence.is_some_and(|equivalent| equivalent(a, b)),
    };
    match attribute.shape {
        Shape::List(_) | Shape::Set(_) => {
            let (a, b) = (present_items(attribute, a), present_items(attribute, b));
            let in_order = || a.iter().zip(&b).all(|(a, b)| same_item(a, b));
            let in_any_order = || pair(a.len(), b.len(), |i, j| same_item(a[i], b[j])).iter().all(Option::is_some);
            a.len() == b.len() && (in_order() || attribute.ignores_order() && in_any_order())
        }
        Shape::Map(_) => same_item(&present_entries(a), &present_entries(b)),
        _ => same_item(a, b),
    }
}

/// The vendors' providers drop null items and entries, and configurations rely on it.
pub fn present_items<'a>(attribute: &Attribute, list: &'a Value) -> Vec<&'a Value> {
    let is_dropped = |item: &Value| item.is_null() || attribute.drops_empty_items && item.as_str() == Some("");
    list.items().iter().filter(|item| !is_dropped(item)).collect()
}

pub fn present_entries(map: &Value) -> Value {
    map.entries().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value.clone())).collect()
}

/// Gives as many of `left` items as possible a partner of their own among `right` items.
///
/// Taking the first that fits is not enough: a block that omits a computed member fits several, and could take the
/// only one that fits another.
pub fn pair(left: usize, right: usize, fits: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    fn place(
        item: usize,
        owners: &mut [Option<usize>],
        tried: &mut [bool],
        fits: &dyn Fn(usize, usize) -> bool,
    ) -> bool {
        let count = owners.len();
        // Starting at the item's own position keeps lists that are already in order quick.
        let mut candidates = (0..count).map(|offset| (item + offset) % count);
        if let Some(free) = candidates.clone().find(|&at| owners[at].is_none() && fits(item, at)) {
            owners[free] = Some(item);
            return true;
        }
        candidates.any(|at| {
            let Some(owner) = owners[at].filter(|_| !tried[at] && fits(item, at)) else { return false };
            tried[at] = true;
            let moved = place(owner, owners, tried, fits);
            if moved {
                owners[at] = Some(item);
            }
            moved
        })
    }
    let mut owners = vec![None; right];
    for item in 0..left {
        place(item, &mut owners, &mut vec![false; right], &fits);
    }
    let mut partners = vec![None; left];
    for (at, owner) in owners.into_iter().enumerate() {
        owner.into_iter().for_each(|owner| partners[owner] = Some(at));
    }
    partners
}

/// For each of `objects`, the one of `others` that it is the same as: at its own position unless order is ignored.
pub fn partners(
    attribute: &Attribute,
    objects: &[Value],
    others: &[Value],
    fits: impl Fn(&Value, &Value) -> bool,
) -> Vec<Option<usize>> {
    if attribute.ignores_order() {
        return pair(objects.len(), others.len(), |i, j| fits(&objects[i], &others[j]));
    }
    let partner = |(at, object)| others.get(at).is_some_and(|other| fits(object, other)).then_some(at);
    objects.iter().enumerate().map(partner).collect()
}
