//! Agreeing with a saved plan that the vendor's provider has made, or is going to apply.
//!
//! During an apply the CLI has each object planned again, and fails if a value that the saved plan knew has changed or
//! has become unknown. So where the two providers differ, the first plan must know less, and the second more.

use flotilla_plugin::{Kind, Value, decode};

use super::convert::objects_mut;
use super::{Fit, Release};
use crate::schema::{Attribute, Shape};
use crate::values::plan::is_omitted;

impl Release {
    /// What the saved plan that is being applied has for this object, if it updates it.
    pub(super) fn approved_state(&self, type_name: &str, prior: &Value) -> Option<Value> {
        let id = prior["id"].text()?;
        let is_of_type = |address: &str| address.split('.').any(|step| step == type_name);
        let mut updates = self.approved.iter().filter(|update| update.id == id && is_of_type(&update.address));
        // A provider is not told the address, so it cannot choose between two that have the same object.
        let (Some(update), None) = (updates.next(), updates.next()) else { return None };
        decode(&update.planned, &self.fit(Kind::Resource, type_name)?.value_type).ok()
    }
}

impl Fit {
    /// Takes the approved value for whatever is the provider's to choose. A vendor plans the old value for a result
    /// that the update changes, where Flotilla plans an unknown one.
    pub(super) fn keep_to_approved(&self, planned: &mut Value, approved: &Value, config: &Value) {
        keep_to_approved(&self.shown, planned, approved, config);
    }

    /// Spells a plan as the vendors' plugin SDK does, where that means the same.
    pub(super) fn plan_as_vendor(&self, planned: &mut Value, prior: &Value, config: &Value) {
        plan_as_vendor(&self.shown, planned, prior, config, prior.is_null());
    }
}

fn keep_to_approved(members: &[Attribute], planned: &mut Value, approved: &Value, config: &Value) {
    for member in members {
        let Some(value) = planned.at_mut(member.name) else { continue };
        let (approved, config) = (&approved[member.name], &config[member.name]);
        let is_providers_choice = is_omitted(member, config) || config == approved;
        if is_providers_choice && !approved.is_unknown() {
            *value = approved.clone();
        } else if let Some(inner) = member.shape.members() {
            // The items of a set have no position by which to pair them.
            if matches!(member.shape, Shape::Set(_)) && member.objects(approved).len() > 1 {
                continue;
            }
            let others = member.objects(approved).iter().zip(member.objects(config));
            for (object, (approved, config)) in objects_mut(value).iter_mut().zip(others) {
                keep_to_approved(inner, object, approved, config);
            }
        }
    }
}

fn plan_as_vendor(members: &[Attribute], planned: &mut Value, prior: &Value, config: &Value, is_new: bool) {
    for member in members {
        let Some(value) = planned.at_mut(member.name) else { continue };
        let (prior, config) = (&prior[member.name], &config[member.name]);
        let is_empty = is_empty_collection(member, config);
        // An empty list counts as written, whereas an empty set or map counts as omitted.
        let is_written_list = is_empty && matches!(member.shape, Shape::List(_));
        if is_new && member.is_computed() && (is_omitted(member, config) || is_empty && !is_written_list) {
            *value = Value::Unknown;
        } else if is_new && is_written_list {
            *value = config.clone();
        } else if let (Value::List(items), false) = (&mut *value, member.is_argument()) {
            // A vendor foresees no new items in a result, and the CLI would miss them.
            items.retain(|item| !item.is_unknown());
        } else if let Some(inner) = member.shape.members() {
            for (position, (object, config)) in objects_mut(value).iter_mut().zip(member.objects(config)).enumerate() {
                let prior = member.objects(prior).get(position).unwrap_or(&Value::Null);
                plan_as_vendor(inner, object, prior, config, is_new);
            }
        } else if member.shape.is_collection() {
            if let Value::Map(entries) = value {
                entries.retain(|_, entry| !entry.is_null());
            }
            if value.is_null() || is_empty_collection(member, value) {
                // A collection that exists is emptied, and never becomes null.
                *value = if prior.is_null() && !is_written_list { Value::Null } else { member.shape.zero() };
            }
        }
    }
}

fn is_empty_collection(member: &Attribute, value: &Value) -> bool {
    !member.is_block && member.shape.is_collection() && *value == member.shape.zero()
}

/// Undoes [`Fit::plan_as_vendor`], so that the requests are the same with a saved plan and without.
pub(super) fn plan_as_own(own: &[Attribute], planned: &mut Value, config: &Value) {
    for member in own {
        let Some(value) = planned.at_mut(member.name) else { continue };
        let config = &config[member.name];
        if is_empty_collection(member, config) && (value.is_null() || value.is_unknown()) {
            *value = config.clone();
        } else if value.is_unknown() && !member.planned_default().is_null() {
            *value = member.planned_default().clone();
        } else if value.is_unknown() && !member.is_computed() {
            *value = member.nothing();
        } else if let Some(inner) = member.shape.members() {
            for (object, config) in objects_mut(value).iter_mut().zip(member.objects(config)) {
                plan_as_own(inner, object, config);
            }
        }
    }
}
