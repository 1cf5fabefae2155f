//! Merging what the platform reports into what is stored or planned.

use flotilla_plugin::Value;

use super::compare::{Unknowns, is_inherited, is_unset, pair, partners, same, same_objects};
use super::object_of;
use crate::schema::{Attribute, Effect, Mode, Omitted};

/// The reported object, in the stored spelling wherever the meaning is the same.
///
/// An unknown in `reported` is something that the platform does not tell, and an unknown in `stored` is something
/// that it was to choose. The result has none.
pub fn reconcile(members: &[Attribute], stored: &Value, reported: &Value) -> Value {
    merge_object(members, stored, reported, false)
}

fn merge_object(members: &[Attribute], stored: &Value, reported: &Value, is_nested: bool) -> Value {
    // An import cannot tell a default that was filled in from one that was written, so it keeps what is reported.
    let is_import = members
        .iter()
        .any(|member| member.mode == Mode::Required && stored[member.name].is_null() && member.is_read_back());
    let is_new = is_import || stored.is_null();
    object_of(members, |member| {
        let (held, told) = (&stored[member.name], &reported[member.name]);
        let has_value = !held.is_null() && !held.is_unknown();
        let is_unread = reported.is_unknown() || !member.is_read_back();
        let mut merged = if is_unread || has_value && (told.is_unknown() || member.is_moot(reported)) {
            held.clone()
        } else if told.is_unknown() || told.is_null() {
            merge_member(member, held, &no_value(member, is_nested), is_import, is_new)
        } else {
            merge_member(member, held, told, is_import, is_new)
        };
        merged.forget_unknowns();
        if !merged.is_null() {
            return merged;
        }
        stand_in_for_null(member).filter(|_| !is_unread).cloned().unwrap_or_else(|| member.nothing())
    })
}

fn stand_in_for_null(attribute: &Attribute) -> Option<&Value> {
    match attribute.declared_default() {
        // The vendor's provider would replace an object whose state lacks it.
        Some(default) if attribute.effect == Some(Effect::Replace) => Some(default),
        _ => attribute.blank.as_ref(),
    }
}

fn merge_member(attribute: &Attribute, held: &Value, told: &Value, is_import: bool, is_new: bool) -> Value {
    if let Some(members) = attribute.shape.members() {
        return merge_objects(attribute, members, held, told);
    }
    // Null would hide a value such as `true`, which a configuration may well spell out.
    let hides_value = matches!(attribute.omitted, Omitted::Default(_) | Omitted::Means(_) | Omitted::Inherits(_));
    if is_new && held.is_null() && hides_value {
        return told.clone();
    }
    let is_same = !is_import && is_inherited(attribute, told, held) || keeps_spelling(attribute, held, told);
    if is_same { held.clone() } else { told.clone() }
}

/// What the vendors' providers store for a value that a reply lacks.
fn no_value(attribute: &Attribute, is_nested: bool) -> Value {
    if let Some(stand_in) = stand_in_for_null(attribute) {
        return stand_in.clone();
    }
    let zero = attribute.shape.zero();
    let is_spelt_as_zero = attribute.shape.is_collection() || is_nested && is_unset(attribute, &zero);
    if is_spelt_as_zero { zero } else { Value::Null }
}

/// Takes out of `reported` what is not read while `stored` has no value for it.
pub fn pass_over_unset(members: &[Attribute], stored: &Value, reported: &mut Value) {
    for member in members {
        let (stored, Some(reported)) = (&stored[member.name], reported.at_mut(member.name)) else { continue };
        if member.is_unread_while_unset() && is_unset(member, stored) {
            *reported = Value::Unknown;
        } else if let (Some(inner), Value::List(blocks)) =
            (member.shape.members().filter(|_| member.is_single), reported)
        {
            blocks.iter_mut().for_each(|block| pass_over_unset(inner, &stored[0], block));
        }
    }
}

fn keeps_spelling(attribute: &Attribute, stored: &Value, reported: &Value) -> bool {
    // A null that stands for "the platform's choice" gives way, so that references see `{}` as with the vendors.
    // So does one that stands for a default, without which the vendor's provider may replace the object.
    let gives_way = attribute.is_computed() || attribute.declared_default().is_some();
    let has_spelling = attribute.is_argument() && !(stored.is_null() && gives_way);
    has_spelling && stored.is_wholly_known() && same(attribute, stored, reported, Unknowns::Match)
}

fn merge_objects(attribute: &Attribute, members: &[Attribute], stored: &Value, reported: &Value) -> Value {
    let (old, new) = (attribute.objects(stored), attribute.objects(reported));
    // One side has a blank block where the other has none.
    let is_platforms_choice = old.is_empty() && attribute.is_computed();
    if old.len() != new.len() && !is_platforms_choice && keeps_spelling(attribute, stored, reported) {
        return stored.clone();
    }
    if reported.is_null() {
        return Value::Null;
    }
    let has_ids = !attribute.is_argument() && new.iter().all(|object| object["id"].text().is_some());
    let agree = |new: &Value, old: &Value| same_objects(members, old, new, Unknowns::Match);
    let found = if has_ids {
        pair(new.len(), old.len(), |i, j| new[i]["id"] == old[j]["id"])
    } else {
        partners(attribute, new, old, |new, old| !attribute.ignores_order() || agree(new, old))
    };
    let mut merged = Vec::new();
    for (new, partner) in new.iter().zip(found) {
        let old = partner.map_or(&Value::Null, |at| &old[at]);
        // Another object may have moved into this position, and must not take on what its predecessor had.
        let object = if has_ids || attribute.holds_one_object() || old.is_null() || agree(new, old) {
            merge_object(members, old, new, true)
        } else {
            merge_object(members, old, &with_untold_cleared(members, new), true)
        };
        merged.push((partner, object));
    }
    // Results come in the platform's order, unless a plan has promised the places of some of them.
    if !has_ids || !stored.is_wholly_known() {
        merged.sort_by_key(|(partner, _)| partner.unwrap_or(usize::MAX));
    }
    attribute.value_of(merged.into_iter().map(|(_, object)| object).collect())
}

fn with_untold_cleared(members: &[Attribute], reported: &Value) -> Value {
    object_of(members, |member| match &reported[member.name] {
        Value::Unknown if !member.is_fixed() => Value::Null,
        told => told.clone(),
    })
}
