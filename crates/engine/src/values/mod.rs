//! Pure functions over values, steered by declarations. Nothing here does I/O.

pub mod compare;
pub mod decode;
pub mod diff;
pub mod drift;
pub mod plan;
pub mod reconcile;
pub mod removal;
#[cfg(test)]
mod tests;
pub mod upgrade;
pub mod validate;
pub mod wire;

use flotilla_plugin::Value;

use crate::schema::{Attribute, Omitted, Shape};

/// Builds an object with a value for each member.
fn object_of(members: &[Attribute], mut value_of: impl FnMut(&Attribute) -> Value) -> Value {
    members.iter().map(|member| (member.name.to_owned(), value_of(member))).collect()
}

/// Like [`object_of`], where a member can fail.
fn try_object_of<E>(
    members: &[Attribute],
    mut value_of: impl FnMut(&Attribute) -> Result<Value, E>,
) -> Result<Value, E> {
    members.iter().map(|member| Ok((member.name.to_owned(), value_of(member)?))).collect()
}

impl Attribute {
    /// The objects in a value of this attribute, whether it is a list of them or one alone.
    pub(crate) fn objects<'a>(&self, value: &'a Value) -> &'a [Value] {
        match (&self.shape, value) {
            (Shape::Object(_), Value::Map(_)) => std::slice::from_ref(value),
            _ => value.items(),
        }
    }

    /// The inverse of [`Attribute::objects`].
    fn value_of(&self, objects: Vec<Value>) -> Value {
        match self.shape {
            Shape::Object(_) => objects.into_iter().next().unwrap_or_default(),
            _ => Value::List(objects),
        }
    }

    pub(crate) fn holds_one_object(&self) -> bool {
        self.is_single || matches!(self.shape, Shape::Object(_))
    }

    pub(crate) fn ignores_order(&self) -> bool {
        self.is_unordered || matches!(self.shape, Shape::Set(_))
    }

    /// The value of "nothing" in state: the CLI does not accept null for a list of blocks.
    pub(crate) fn nothing(&self) -> Value {
        if self.is_block { self.shape.zero() } else { Value::Null }
    }

    /// Whether wanting this value leaves the platform with the one that it has.
    pub(crate) fn is_left_alone(&self, wanted: &Value) -> bool {
        self.omitted == Omitted::Kept && !self.is_computed() && compare::is_unset(self, wanted)
    }

    pub(crate) fn is_moot(&self, enclosing: &Value) -> bool {
        self.moot_when.is_some_and(|test| test(enclosing))
    }
}
