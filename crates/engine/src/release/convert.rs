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
    Configuration,
}

/// What a value that goes to the CLI is, which decides what is left unset in it.
#[derive(Clone, Copy)]
pub(crate) enum Answer<'a> {
    /// An import, a look-up or an upgraded state. It has all that Flotilla knows.
    Whole,
    Refresh,
    Plan {
        config: &'a Value,
    },
    /// The result of an apply.
    Applied,
}

impl Fit {
    pub(crate) fn own_state(&self, mut shown: Value) -> Value {
        widen(&self.gaps, &mut shown, Role::State);
        shown
    }

    pub(crate) fn own_stored(&self, shown: Stored) -> Stored {
        let mut state = self.own_state(shown.state);
        self.recall(&mut state, &shown.private);
        Stored { state, private: shown.private }
    }

    pub(crate) fn own_config(&self, mut shown: Value) -> Value {
        widen(&self.gaps, &mut shown, Role::Configuration);
        shown
    }

    /// Like [`Fit::own_config`], with the release's defaults. `prior` is in the CLI's layout too.
    pub(crate) fn own_config_with_defaults(&self, mut shown: Value, prior: &Value) -> Value {
        fill_defaults(&self.gaps, &mut shown, prior);
        self.own_config(shown)
    }

    /// An answer in the CLI's layout. `held` is the state or the plan that it succeeds, in that layout.
    pub(crate) fn shown_state(&self, mut own: Value, held: &Value, answer: Answer<'_>) -> Value {
        narrow(&self.gaps, &mut own, held, answer);
        own
    }

    pub(crate) fn shown_stored(&self, mut own: Stored, held: &Value, answer: Answer<'_>) -> Stored {
        self.remember(&mut own);
        Stored { state: self.shown_state(own.state, held, answer), private: own.private }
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
                members.insert(own.name.to_owned(), or_nothing(own.planned_default().clone(), own));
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
            Gap::Unlike { own, shown, inner, .. } => {
                let Some(value) = members.get_mut(own.name) else { continue };
                for object in objects_mut(value) {
                    widen(inner, object, role);
                }
                // No blocks at all are an omitted argument, whereas an empty list is a value.
                if role == Role::Configuration && shown.is_block && *value == shown.nothing() {
                    *value = Value::Null;
                }
                // Flotilla's default was left out of state, since the release has none.
                if role == Role::State && value.is_null() && has_no_value_when_omitted(shown) {
                    *value = own.planned_default().clone();
                }
                *value = or_nothing(as_shape(std::mem::take(value), &own.shape), own);
            }
        }
    }
}

/// A new object gets the release's defaults, and keeps them. They never change an object that has other values.
fn fill_defaults(gaps: &[Gap], config: &mut Value, prior: &Value) {
    for gap in gaps {
        let Gap::Unlike { own, shown, inner, .. } = gap else { continue };
        let Some(value) = config.at_mut(shown.name) else { continue };
        let held = &prior[shown.name];
        if value.is_null()
            && shown.planned_default() != own.planned_default()
            && (prior.is_null() || held == shown.planned_default())
        {
            *value = shown.planned_default().clone();
        }
        for (position, object) in objects_mut(value).iter_mut().enumerate() {
            fill_defaults(inner, object, shown.objects(held).get(position).unwrap_or(&Value::Null));
        }
    }
}

fn narrow(gaps: &[Gap], object: &mut Value, held: &Value, answer: Answer<'_>) {
    let Value::Map(members) = object else { return };
    for gap in gaps {
        match gap {
            Gap::Hidden(own) => {
                members.remove(own.name);
            }
            Gap::Carried { shown, .. } => {
                let held = &held[shown.name];
                let value = if held.is_null() || held.is_unknown() { value_when_missing(shown) } else { held.clone() };
                members.insert(shown.name.to_owned(), value);
            }
            Gap::Unlike { own, shown, inner, is_named } => {
                let Some(value) = members.get_mut(own.name) else { continue };
                let (held, answer) = (&held[own.name], answer.within(own.name));
                if has_no_value_when_omitted(shown) && is_filled_in(own, shown, value, held, answer, *is_named) {
                    *value = if is_blank(shown, held) { or_nothing(held.clone(), shown) } else { shown.nothing() };
                    continue;
                }
                // The release would otherwise set its default, which may take a replacement.
                if value.is_null() && !is_named && matches!(answer, Answer::Refresh) && is_default_safe(own, shown) {
                    *value = shown.planned_default().clone();
                }
                narrow_each(inner, shown, value, held, answer);
                *value = or_nothing(as_shape(std::mem::take(value), &shown.shape), shown);
            }
        }
    }
}

impl<'a> Answer<'a> {
    fn within(self, name: &str) -> Self {
        match self {
            Self::Plan { config } => Self::Plan { config: &config[name] },
            other => other,
        }
    }
}

/// What a release's attribute must hold for the release to plan nothing.
fn value_when_missing(shown: &Attribute) -> Value {
    if shown.is_computed() && shown.shape.is_collection() {
        return shown.shape.zero();
    }
    or_nothing(shown.planned_default().clone(), shown)
}

/// Objects correspond by position. If their number has changed, nothing is carried along or left unset.
fn narrow_each(gaps: &[Gap], shown: &Attribute, value: &mut Value, held: &Value, answer: Answer<'_>) {
    let (objects, held) = (objects_mut(value), shown.objects(held));
    let count = objects.len();
    for (position, object) in objects.iter_mut().enumerate() {
        let is_paired = held.len() == count;
        let answer = match answer {
            Answer::Plan { config } if shown.objects(config).len() == count => {
                Answer::Plan { config: &shown.objects(config)[position] }
            }
            Answer::Refresh | Answer::Applied if is_paired => answer,
            _ => Answer::Whole,
        };
        narrow(gaps, object, if is_paired { &held[position] } else { &Value::Null }, answer);
    }
}

/// Whether storing the release's default in place of null says nothing that the platform could contradict.
fn is_default_safe(own: &Attribute, shown: &Attribute) -> bool {
    !own.is_read_back() || is_unset(own, shown.planned_default())
}

/// Whether the release plans any value of this argument away, unless the configuration gives it.
fn has_no_value_when_omitted(shown: &Attribute) -> bool {
    shown.mode == Mode::Optional && shown.planned_default().is_null()
}

/// Whether `value` comes from Flotilla or the platform, in place of one that the configuration omits.
fn is_filled_in(
    own: &Attribute,
    shown: &Attribute,
    value: &Value,
    held: &Value,
    answer: Answer<'_>,
    is_named: bool,
) -> bool {
    let is_default = own.declared_default() == Some(value);
    // The release stores a blank too, but plans none.
    let is_planned_blank = own.blank.as_ref() == Some(value);
    let was_blank = is_blank(shown, held);
    match answer {
        Answer::Whole => false,
        // Without the platform's value in state, writing that very value would replace the object.
        Answer::Refresh if is_named && own.effect == Some(Effect::Replace) => false,
        // A plan never takes the platform's choice out of state: the apply would send that as a removal.
        Answer::Plan { config } => {
            is_blank(shown, config) && (is_default || is_planned_blank || own.is_computed() && was_blank)
        }
        // A refresh may, if the configuration never names the argument.
        Answer::Refresh => (was_blank || !is_named) && (is_default || own.is_computed()),
        Answer::Applied => was_blank && (is_default || own.is_computed()),
    }
}

/// A block that is there is not blank, even if it is empty.
fn is_blank(shown: &Attribute, value: &Value) -> bool {
    !value.is_unknown() && shown.objects(value).is_empty() && is_unset(shown, value)
}
