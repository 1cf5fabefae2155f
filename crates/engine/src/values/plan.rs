//! From a configuration and the prior state to the planned state.

use flotilla_plugin::Value;

use super::compare::{Unknowns, is_inherited, partners, same, same_objects};
use super::diff::Difference;
use super::object_of;
use crate::schema::{ANY_UPDATE, Attribute, Effect, Mode, Omitted, Shape};

/// Says whether an entry, given by its map's name and its key, belongs to somebody else and must be left alone.
pub type ForeignEntries<'a> = &'a (dyn Fn(&str, &str) -> bool + Sync);

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub is_foreign: ForeignEntries<'a>,
    /// With `Some`, what the platform will choose, or will change because of these, is unknown. With `None` it is
    /// null or stays as it was, so that every unknown in the result comes from the configuration.
    pub foreseen: Option<&'a [Difference]>,
    /// Flotilla created the object, so its state holds a platform's default only where that was written.
    pub is_own: bool,
}

impl Planner<'_> {
    pub const PLAIN: Planner<'static> = Planner { is_foreign: &|_, _| false, foreseen: None, is_own: false };

    /// Plans an object. `prior` is null for a new one.
    pub fn object(self, members: &[Attribute], prior: &Value, config: &Value) -> Value {
        let mut planned = object_of(members, |member| {
            self.member(member, &prior[member.name], &config[member.name], prior.is_null())
        });
        for member in members.iter().filter(|_| !prior.is_null()) {
            if member.is_moot(&planned) {
                planned.at_mut(member.name).into_iter().for_each(|value| *value = prior[member.name].clone());
            }
        }
        planned
    }

    fn member(self, attribute: &Attribute, prior: &Value, config: &Value, is_new: bool) -> Value {
        let is_omitted = is_omitted(attribute, config);
        if is_omitted && attribute.is_left_to_platform() {
            return match self.foreseen {
                Some(changes) if is_new || is_affected(attribute, prior, changes) => Value::Unknown,
                None if is_new => attribute.nothing(),
                _ => self.kept(attribute, prior),
            };
        }
        // A default cannot say what an imported object was created with.
        let is_unreported = !attribute.is_read_back() || attribute.is_fixed() && attribute.declared_default().is_some();
        if is_omitted && !is_new && prior.is_null() && is_unreported && !attribute.is_block {
            return Value::Null;
        }
        if !self.is_own && is_inherited(attribute, prior, config) {
            return prior.clone();
        }
        let is_empty_default = is_omitted && attribute.declared_default().is_some();
        let config = if config.is_null() || is_empty_default { attribute.planned_default() } else { config };
        let wanted = match (&attribute.shape, attribute.shape.members()) {
            _ if config.is_null() || config.is_unknown() => config.clone(),
            (_, Some(members)) => self.objects(attribute, members, prior, config),
            (Shape::Map(_), _) => self.with_foreign_entries(attribute, prior, config),
            _ => config.clone(),
        };
        let is_as_stored = !is_new && !prior.is_null() && same(attribute, prior, &wanted, Unknowns::Differ);
        if is_as_stored { prior.clone() } else { wanted }
    }

    /// The prior value of something that the configuration omits, less whatever the update will change inside it.
    fn kept(self, attribute: &Attribute, prior: &Value) -> Value {
        let (Some(changes), Some(members), false) = (self.foreseen, attribute.shape.members(), prior.is_null()) else {
            return prior.clone();
        };
        let keep = |object: &Value| {
            object_of(members, |member| {
                let held = &object[member.name];
                if is_affected(member, held, changes) { Value::Unknown } else { self.kept(member, held) }
            })
        };
        attribute.value_of(attribute.objects(prior).iter().map(keep).collect())
    }

    fn objects(self, attribute: &Attribute, members: &[Attribute], prior: &Value, config: &Value) -> Value {
        let (prior, config) = (attribute.objects(prior), attribute.objects(config));
        let is_blank = |object: &Value| members.iter().all(|member| is_omitted(member, &object[member.name]));
        if attribute.is_cleared_by_empty_block && matches!(config, [only] if is_blank(only)) {
            return attribute.nothing();
        }
        // One of several blocks inherits computed members only from a block that it leaves as it is. Otherwise
        // removing a block would hand its values to the next.
        let plainly = Planner { foreseen: None, ..self };
        let inherits = |config: &Value, prior: &Value| {
            attribute.holds_one_object()
                || same_objects(members, prior, &plainly.object(members, prior, config), Unknowns::Differ)
        };
        let planned = config.iter().zip(partners(attribute, config, prior, inherits)).map(|(config, partner)| {
            let is_opaque = config.is_null() || config.is_unknown();
            if is_opaque {
                config.clone()
            } else {
                self.object(members, partner.map_or(&Value::Null, |at| &prior[at]), config)
            }
        });
        attribute.value_of(planned.collect())
    }

    fn with_foreign_entries(self, attribute: &Attribute, prior: &Value, config: &Value) -> Value {
        let is_foreign = |key| (self.is_foreign)(attribute.name, key);
        let foreign: Vec<_> = prior.entries().filter(|(key, _)| is_foreign(key)).collect();
        let is_held = |key: &str| foreign.iter().any(|(held, _)| held.eq_ignore_ascii_case(key));
        let own = config.entries().filter(|(key, _)| !is_held(key));
        own.chain(foreign.iter().copied()).map(|(key, value)| (key.to_owned(), value.clone())).collect()
    }
}

/// The vendors' providers read `""` for a computed argument as "leave it to the platform". For an argument with a
/// default, it is the default. An empty list is omitted where the platform cannot be without items.
pub fn is_omitted(attribute: &Attribute, config: &Value) -> bool {
    match config {
        Value::Null => true,
        Value::List(items) if items.is_empty() => {
            attribute.is_block || attribute.mode == Mode::OptionalComputed && attribute.omitted == Omitted::Kept
        }
        Value::String(text) if text.is_empty() => {
            attribute.mode == Mode::OptionalComputed || attribute.declared_default().is_some()
        }
        _ => false,
    }
}

fn is_affected(attribute: &Attribute, held: &Value, changes: &[Difference]) -> bool {
    let is_there_already = attribute.ends_as.as_ref().is_some_and(|end| same(attribute, held, end, Unknowns::Differ));
    let affects = |update: &Difference| {
        let is_followed =
            attribute.follows == ANY_UPDATE || attribute.follows.iter().any(|path| update.may_change(path));
        // Work that no argument shows needs an unknown, or the CLI would not apply it.
        is_followed && (!is_there_already || update.name.is_empty())
    };
    changes.iter().filter(|change| change.effect == Effect::Update).any(affects)
}

/// The planned values with each unknown, which only the platform can fill, as it was before.
pub fn without_unknowns(members: &[Attribute], prior: &Value, planned: &Value) -> Value {
    object_of(members, |member| {
        let (prior, planned) = (&prior[member.name], &planned[member.name]);
        match member.shape.members() {
            _ if planned.is_wholly_known() => planned.clone(),
            Some(inner) if !planned.is_unknown() => {
                let (prior, planned) = (member.objects(prior), member.objects(planned));
                let agrees = |planned: &Value, prior: &Value| {
                    member.holds_one_object() || same_objects(inner, prior, planned, Unknowns::Match)
                };
                let settled = planned.iter().zip(partners(member, planned, prior, agrees)).map(|(planned, partner)| {
                    without_unknowns(inner, partner.map_or(&Value::Null, |at| &prior[at]), planned)
                });
                member.value_of(settled.collect())
            }
            _ if prior.is_null() => member.nothing(),
            _ => prior.clone(),
        }
    })
}
