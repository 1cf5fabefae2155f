//! Merging what the platform reports into what is stored or planned.

use flotilla_plugin::Value;

use super::compare::{Unknowns, is_filled_in, is_unset, partners, same, same_objects};
use super::object_of;
use crate::schema::{Attribute, Mode};

/// The reported object, in the stored spelling wherever the meaning is the same.
///
/// An unknown in `reported` is something that the platform does not tell, and an unknown in `stored` is something
/// that it was to choose. The result has none.
pub fn reconcile(members: &[Attribute], stored: &Value, reported: &Value) -> Value {
    // An import cannot tell a default that was filled in from one that was written, so it keeps what is reported.
    let is_import = members
        .iter()
        .any(|member| member.mode == Mode::Required && stored[member.name].is_null() && member.is_read_back());
    object_of(members, |member| {
        let (stored_value, reported_value) = (&stored[member.name], &reported[member.name]);
        let is_untold = reported_value.is_unknown() || member.is_moot(reported) && !stored_value.is_unknown();
        let mut merged = match member.shape.members() {
            _ if is_untold && !stored_value.is_null() => stored_value.clone(),
            _ if reported_value.is_unknown() => Value::Null,
            Some(inner) => merge_objects(member, inner, stored_value, reported_value),
            // Null would hide a value such as `true` or a marker, which a configuration may well spell out.
            None if (is_import || stored.is_null()) && stored_value.is_null() && member.unset_means.is_some() => {
                reported_value.clone()
            }
            None if !is_import && is_filled_in(member, reported_value, stored_value) => stored_value.clone(),
            None if keeps_spelling(member, stored_value, reported_value) => stored_value.clone(),
            None => reported_value.clone(),
        };
        merged.forget_unknowns();
        if merged.is_null() { member.nothing() } else { merged }
    })
}

/// Takes out of `reported` what is not read while `stored` has no value for it.
pub fn pass_over_unset(members: &[Attribute], stored: &Value, reported: &mut Value) {
    for member in members {
        let (stored, Some(reported)) = (&stored[member.name], reported.at_mut(member.name)) else { continue };
        if member.is_unread_while_unset && is_unset(member, stored) {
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
    let has_spelling = attribute.is_argument() && !(stored.is_null() && attribute.is_computed());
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
    let agrees =
        |new: &Value, old: &Value| !attribute.ignores_order() || same_objects(members, old, new, Unknowns::Match);
    let mut merged: Vec<_> = new
        .iter()
        .zip(partners(attribute, new, old, agrees))
        .map(|(new, partner)| (partner, reconcile(members, partner.map_or(&Value::Null, |at| &old[at]), new)))
        .collect();
    merged.sort_by_key(|(partner, _)| partner.unwrap_or(usize::MAX));
    attribute.value_of(merged.into_iter().map(|(_, object)| object).collect())
}
