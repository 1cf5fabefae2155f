//! The two questions about a value that is not there: what it means in a configuration, and what it means in a reply.

use flotilla_plugin::Value;

use super::{Attribute, Effect, Mode};

/// What leaving an argument out of a configuration means. An empty string or collection means the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Omitted {
    /// No value, which `0` and `false` also stand for, as in the vendors' state.
    Zero,
    /// No value. `0` and `false` are values of their own.
    Nothing,
    /// Flotilla plans, stores and sends this value.
    Default(Value),
    /// Nothing is sent, and the platform acts as if this value had been.
    Means(Value),
    /// The platform falls back on a parent's value or on this one, and may report it, which is no drift. Writing this
    /// value is a change, since it may override the parent's.
    Inherits(Value),
    /// The platform's value is left alone, but removing a value that was written clears it. Removing a single block
    /// turns off the switches in it.
    Unmanaged,
    /// The platform's value is left alone, even after one was written. The plan then says that it stays.
    Kept,
}

impl Omitted {
    /// For an argument of a vendor's, from what its provider plans when that is omitted.
    pub(crate) fn as_planned(planned: &Value) -> Self {
        if planned.is_null() { Self::Zero } else { Self::Default(planned.clone()) }
    }
}

/// What it means that a reply lacks a field, or has null for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    /// Nothing: state keeps its value.
    Untold,
    /// There is no value any more. This never holds for a fixed argument, nor in an object that is missing itself or is
    /// incomplete.
    Cleared,
    /// Every complete reply has it, so its object is incomplete. That is the default for a required argument.
    Incomplete,
}

static NULL: Value = Value::Null;

impl Attribute {
    /// Without this, it is [`Omitted::Zero`], or [`Omitted::Kept`] for a computed argument.
    pub fn omitted(self, omitted: Omitted) -> Self {
        Self { omitted, ..self }
    }

    /// Short for [`Omitted::Default`].
    pub fn default(self, default: impl Into<Value>) -> Self {
        self.omitted(Omitted::Default(default.into()))
    }

    /// It holds for a block's members too. Without this, the enclosing block decides, or else the platform's dialect.
    pub fn absent(self, absent: Absent) -> Self {
        Self { absent: Some(absent), ..self }
    }

    /// How the vendor's state spells "no value", such as `-1` or `false`. Plans and state hold it in place of null.
    /// A marker such as `-1` is never sent, and makes zero a value.
    pub fn blank(self, blank: impl Into<Value>) -> Self {
        let blank = blank.into();
        let is_zero_a_value = self.omitted == Omitted::Zero && blank != self.shape.zero();
        let omitted = if is_zero_a_value { Omitted::Nothing } else { self.omitted };
        Self { blank: Some(blank), omitted, ..self }
    }

    /// [`Attribute::blank`] with `0`, `false`, `""` or an empty collection, as the attribute's type has it.
    pub fn blank_as_zero(self) -> Self {
        let zero = self.shape.zero();
        self.blank(zero)
    }

    /// What a plan holds for the argument when it is omitted. Null if that is nothing, or the platform's choice.
    pub fn planned_default(&self) -> &Value {
        match (&self.omitted, &self.blank) {
            (Omitted::Default(default), _) => default,
            (_, Some(blank)) if !self.is_left_to_platform() => blank,
            _ => &NULL,
        }
    }

    /// The value of an [`Omitted::Default`].
    pub fn declared_default(&self) -> Option<&Value> {
        if let Omitted::Default(default) = &self.omitted { Some(default) } else { None }
    }

    /// Whether a plan keeps the stored value when the configuration has none.
    pub(crate) fn is_left_to_platform(&self) -> bool {
        match self.mode {
            Mode::Computed => true,
            Mode::OptionalComputed => !matches!(self.omitted, Omitted::Zero | Omitted::Default(_)),
            Mode::Required | Mode::Optional => false,
        }
    }

    /// Whether the platform may have a value of its own that state must not take on. The schema does not make the
    /// argument computed, so the next plan would remove that value.
    pub(crate) fn is_unread_while_unset(&self) -> bool {
        !self.is_computed() && matches!(self.omitted, Omitted::Unmanaged | Omitted::Kept)
    }

    pub(crate) fn is_in_complete_reply(&self) -> bool {
        match self.absent {
            Some(Absent::Incomplete) => true,
            Some(Absent::Untold) => false,
            Some(Absent::Cleared) | None => self.mode == Mode::Required,
        }
    }

    /// Whether it, or anything inside it, can be changed only by replacing the object.
    pub(crate) fn is_fixed(&self) -> bool {
        match self.effect {
            Some(effect) => matches!(effect, Effect::Replace | Effect::ReplaceOnceSet | Effect::Refuse(_)),
            None => self.shape.members().unwrap_or_default().iter().any(Self::is_fixed),
        }
    }
}
