//! The types that an attribute can have.

use flotilla_plugin::Value;

use super::Attribute;

#[derive(Clone)]
pub enum Shape {
    Bool,
    /// A number to the CLI, which the engine requires to be whole.
    Integer,
    Number,
    Text,
    List(Box<Shape>),
    Set(Box<Shape>),
    Map(Box<Shape>),
    Object(Vec<Attribute>),
}

pub fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item))
}

pub fn set(item: Shape) -> Shape {
    Shape::Set(Box::new(item))
}

pub fn map(item: Shape) -> Shape {
    Shape::Map(Box::new(item))
}

/// A list of objects that is an attribute rather than a block.
pub fn objects(members: impl Into<Vec<Attribute>>) -> Shape {
    list(Shape::Object(members.into()))
}

impl Shape {
    /// The members of an object, or of the objects in a list or set.
    pub fn members(&self) -> Option<&[Attribute]> {
        match self {
            Self::Object(members) => Some(members),
            Self::List(item) | Self::Set(item) => item.members(),
            _ => None,
        }
    }

    pub(crate) fn members_mut(&mut self) -> Option<&mut Vec<Attribute>> {
        match self {
            Self::Object(members) => Some(members),
            Self::List(item) | Self::Set(item) => item.members_mut(),
            _ => None,
        }
    }

    pub(crate) fn is_collection(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Map(_))
    }

    pub(crate) fn zero(&self) -> Value {
        match self {
            Self::Bool => false.into(),
            Self::Integer | Self::Number => 0.into(),
            Self::Text => "".into(),
            Self::List(_) | Self::Set(_) => Value::List(Vec::new()),
            Self::Map(_) => Value::Map(Default::default()),
            Self::Object(_) => Value::Null,
        }
    }

    /// The shape in words, for messages and reference pages.
    pub fn describe(&self) -> String {
        match self {
            Self::Bool => "boolean".into(),
            Self::Integer | Self::Number => "number".into(),
            Self::Text => "string".into(),
            Self::List(item) => format!("list of {}", item.describe()),
            Self::Set(item) => format!("set of {}", item.describe()),
            Self::Map(item) => format!("map of {}", item.describe()),
            Self::Object(_) => "object".into(),
        }
    }
}
