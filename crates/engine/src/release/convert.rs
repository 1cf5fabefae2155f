//! Converting values between the layout that the CLI is shown and Flotilla's own.

use flotilla_plugin::{Diagnostic, RawState, Stored, Value};

use super::Fit;
use super::fit::{Gap, as_shape};
use crate::schema::{Attribute, Effect, Mode};
use crate::values::compare::is_unset;
use crate::values::upgrade::{as_json, conform};

/// What a value that comes from the CLI is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Stored or planned.
    State,
    /// A configuration, as it is written.
    Written,
    /// The configuration of an object that is to be created, or that exists.
    Wanted { is_new: bool },
}

/// The values from the CLI that a result answers.
#[derive(Clone, Copy)]
struct Origin<'a> {
    /// It has what is carried along.
    held: &'a Value,
    /// It shows which arguments are omitted. Unknown if that cannot be told.
    asked: &'a Value,
}

impl Fit {
    pub(crate) fn own_state(&self, shown: Value) -> Value {
        self.widened(shown, Role::State)
    }

    pub(crate) fn own_stored(&self, shown: Stored) -> Stored {
        let mut state = self.own_state(shown.state);
        self.recall(&mut state, &shown.private);
        Stored { state, private: shown.private }
    }

    pub(crate) fn own_config(&self, shown: Value) -> Value {
        self.widened(shown, Role::Written)
    }

    /// Like [`Fit::own_config`], with the release's defaults, which it would otherwise plan to restore.
    pub(crate) fn own_wish(&self, shown: Value, is_new: bool) -> Value {
        self.widened(shown, Role::Wanted { is_new })
    }

    fn widened(&self, mut value: Value, role: Role) -> Value {
        widen(&self.gaps, &mut value, role);
        value
    }

    /// A result in the CLI's layout. `held` is the state that it succeeds, and `asked` shows which arguments are omitted.
    pub(crate) fn shown_state(&self, mut own: Value, held: &Value, asked: &Value) -> Value {
        narrow(&self.gaps, &mut own, Origin { held, asked });
        own
    }

    pub(crate) fn shown_stored(&self, mut own: Stored, held: &Value, asked: &Value) -> Stored {
        self.remember(&mut own);
        Stored { state: self.shown_state(own.state, held, asked), private: own.private }
    }

    /// What stored state holds of the attributes that are carried along.
    pub(crate) fn carried_in(&self, stored: &RawState) -> Value {
        if !self.gaps.iter().any(carries) {
            return Value::Null;
        }
        conform(&self.shown, &as_json(&self.shown, stored)).unwrap_or_default()
    }

    /// An error for each argument that the configuration sets and Flotilla would pass over. Reading the configuration
    /// leaves such a type with the vendor, so this is for whatever that reading has missed.
    pub(crate) fn refuse_carried(&self, config: &Value) -> Vec<Diagnostic> {
        let mut names = Vec::new();
        find_set(&self.gaps, config, &mut names);
        let detail = "Run this command without Flotilla, and please report it.";
        let refuse = |name| Diagnostic::error(format!("Flotilla lacks the argument {name}"), detail);
        names.into_iter().map(refuse).collect()
    }
}

fn carries(gap: &Gap) -> bool {
    match gap {
        Gap::Hidden(_) => false,
        Gap::Carried { .. } => true,
        Gap::Unlike { inner, .. } => inner.iter().any(carries),
    }
}

fn find_set(gaps: &[Gap], config: &Value, names: &mut Vec<&'static str>) {
    for gap in gaps {
        match gap {
            Gap::Carried { shown, .. } if !config[shown.name].is_null() && config[shown.name] != shown.nothing() => {
                names.push(shown.name);
            }
            Gap::Unlike { shown, inner, .. } => {
                for object in shown.objects(&config[shown.name]) {
                    find_set(inner, object, names);
                }
            }
            _ => {}
        }
    }
}

pub(super) fn objects_mut(value: &mut Value) -> &mut [Value] {
    match value {
        Value::List(items) => items,
        Value::Map(_) => std::slice::from_mut(value),
        _ => &mut [],
    }
}

fn or_nothing(value: Value, attribute: &Attribute) -> Value {
    if value.is_null() { attribute.nothing() } else { value }
}

fn widen(gaps: &[Gap], object: &mut Value, role: Role) {
    let Value::Map(members) = object else { return };
    for gap in gaps {
        match gap {
            // State has the default, so that no plan tries to set it.
            Gap::Hidden(own) if role == Role::State => {
                members.insert(own.name.to_owned(), or_nothing(own.default.clone(), own));
            }
            Gap::Hidden(own) => {
                members.insert(own.name.to_owned(), own.nothing());
            }
            Gap::Carried { removed: Some(own), .. } => {
                members.insert(own.name.to_owned(), own.nothing());
            }
            Gap::Carried { shown, .. } => {
                members.remove(shown.name);
            }
            Gap::Unlike { own, shown, inner } => {
                let Some(value) = members.get_mut(own.name) else { continue };
                for object in objects_mut(value) {
                    widen(inner, object, role);
                }
                if value.is_null() {
                    *value = value_when_omitted(own, shown, role);
                }
                *value = or_nothing(as_shape(std::mem::take(value), &own.shape), own);
            }
        }
    }
}

fn value_when_omitted(own: &Attribute, shown: &Attribute, role: Role) -> Value {
    match role {
        // Flotilla's default was left out of state, since the release has none.
        Role::State if shown.mode == Mode::Optional && shown.default.is_null() => own.default.clone(),
        // A release's default is no reason to replace what exists.
        Role::Wanted { is_new } if shown.default != own.default => match own.effect {
            Some(Effect::Replace | Effect::ReplaceOnceSet | Effect::Refuse(_)) if !is_new => Value::Null,
            _ => shown.default.clone(),
        },
        _ => Value::Null,
    }
}

fn narrow(gaps: &[Gap], object: &mut Value, origin: Origin<'_>) {
    let Value::Map(members) = object else { return };
    for gap in gaps {
        match gap {
            Gap::Hidden(own) => {
                members.remove(own.name);
            }
            Gap::Carried { shown, .. } => {
                let held = &origin.held[shown.name];
                let value = if held.is_null() || held.is_unknown() { value_when_missing(shown) } else { held.clone() };
                members.insert(shown.name.to_owned(), value);
            }
            Gap::Unlike { own, shown, inner } => {
                let Some(value) = members.get_mut(own.name) else { continue };
                let (held, asked) = (&origin.held[own.name], &origin.asked[own.name]);
                if would_be_planned_away(own, shown, value, asked) {
                    *value = or_nothing(asked.clone(), shown);
                    continue;
                }
                narrow_each(inner, shown, value, Origin { held, asked });
                *value = or_nothing(as_shape(std::mem::take(value), &shown.shape), shown);
            }
        }
    }
}

/// What a release's attribute must hold for the release to plan nothing.
fn value_when_missing(shown: &Attribute) -> Value {
    if shown.is_computed() && shown.shape.is_collection() {
        return shown.shape.zero();
    }
    or_nothing(shown.default.clone(), shown)
}

/// Objects correspond by position, unless their number has changed.
fn narrow_each(gaps: &[Gap], shown: &Attribute, value: &mut Value, origin: Origin<'_>) {
    let objects = objects_mut(value);
    let (held, asked) = (shown.objects(origin.held), shown.objects(origin.asked));
    let count = objects.len();
    for (position, object) in objects.iter_mut().enumerate() {
        let held = if held.len() == count { &held[position] } else { &Value::Null };
        let asked = if asked.len() == count { &asked[position] } else { &Value::Unknown };
        narrow(gaps, object, Origin { held, asked });
    }
}

/// Whether Flotilla has filled in an omitted argument, for which the release allows no value.
fn would_be_planned_away(own: &Attribute, shown: &Attribute, value: &Value, asked: &Value) -> bool {
    let is_omitted = shown.mode == Mode::Optional && shown.default.is_null() && is_omitted(shown, asked);
    is_omitted && (own.is_computed() || !own.default.is_null() && *value == own.default)
}

/// A block that is written is not omitted, even if it is empty.
fn is_omitted(shown: &Attribute, asked: &Value) -> bool {
    !asked.is_unknown() && shown.objects(asked).is_empty() && is_unset(shown, asked)
}
