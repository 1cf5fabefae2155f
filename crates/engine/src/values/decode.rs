//! From the platform's JSON to values.

use flotilla_plugin::{Number, Value};
use serde_json::Value as Json;

use super::try_object_of;
use super::wire::Dialect;
use crate::schema::{Absent, Attribute, Shape};

/// A value that cannot be read as its attribute's shape.
#[derive(Debug, PartialEq)]
pub struct Mismatch {
    pub place: String,
    pub expected: String,
}

impl Mismatch {
    pub(super) fn new(shape: &Shape) -> Self {
        Self { place: String::new(), expected: shape.describe() }
    }

    pub(super) fn within(self, name: &str) -> Self {
        let place = if self.place.is_empty() { name.to_owned() } else { format!("{name}.{}", self.place) };
        Self { place, ..self }
    }
}

/// Reads a reply. What the platform does not tell is unknown in the result, and what it has cleared is null.
pub fn decode(members: &[Attribute], reply: &Json, dialect: &Dialect) -> Result<Value, Mismatch> {
    Reader { dialect, absent: dialect.absent, is_complete: true }.object(members, reply)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    dialect: &'a Dialect,
    /// What absence means for a member that does not say.
    absent: Absent,
    /// Each enclosing object is there, and complete.
    is_complete: bool,
}

impl Reader<'_> {
    fn object(mut self, members: &[Attribute], reply: &Json) -> Result<Value, Mismatch> {
        if !reply.is_object() {
            return Err(Mismatch::new(&Shape::Object(Vec::new())));
        }
        for member in members.iter().filter(|member| member.is_in_complete_reply()) {
            if let Some(path) = self.dialect.path(member, member.read) {
                self.is_complete &= !field(reply, &path).is_null();
            }
        }
        try_object_of(members, |member| {
            let Some(path) = self.dialect.path(member, member.read) else { return Ok(Value::Unknown) };
            let has_parent = path.rsplit_once('.').is_none_or(|(parent, _)| !field(reply, parent).is_null());
            let reader = Self { is_complete: self.is_complete && has_parent, ..self };
            reader.member(member, field(reply, &path)).map_err(|mismatch| mismatch.within(&path))
        })
    }

    fn member(mut self, attribute: &Attribute, found: &Json) -> Result<Value, Mismatch> {
        self.absent = attribute.absent.unwrap_or(self.absent);
        let rewritten = match attribute.decoder {
            Some(decoder) if !found.is_null() => Some(decoder(found).ok_or_else(|| Mismatch::new(&attribute.shape))?),
            _ => None,
        };
        let json = rewritten.as_ref().unwrap_or(found);
        let value = convert(&attribute.shape, json, &|members, json| self.object(members, json))?;
        let is_cleared = self.absent == Absent::Cleared && self.is_complete && !attribute.is_fixed();
        Ok(if value.is_null() && !is_cleared { Value::Unknown } else { value })
    }
}

fn field<'a>(reply: &'a Json, path: &str) -> &'a Json {
    path.split('.').filter(|key| !key.is_empty()).fold(reply, |json, key| &json[key])
}

/// Reads one object of a shape, given its members.
pub(super) type ObjectReader<'a> = &'a dyn Fn(&[Attribute], &Json) -> Result<Value, Mismatch>;

/// Reads JSON as a shape. Like the CLI, it converts between a string and the number or boolean that it spells. An
/// object and a list of that one object also stand in for each other.
pub(super) fn convert(shape: &Shape, json: &Json, object: ObjectReader<'_>) -> Result<Value, Mismatch> {
    let mismatch = || Mismatch::new(shape);
    match (shape, json) {
        (_, Json::Null) => Ok(Value::Null),
        (Shape::Bool, Json::Bool(_)) | (Shape::Integer | Shape::Number, Json::Number(_)) => Ok(json.into()),
        (Shape::Text, Json::String(_)) => Ok(json.into()),
        (Shape::Text, Json::Bool(_) | Json::Number(_)) => Ok(json.to_string().into()),
        (Shape::Bool | Shape::Integer | Shape::Number, Json::String(text)) if text.is_empty() => Ok(Value::Null),
        (Shape::Bool, Json::String(text)) => match text.as_str() {
            "true" | "1" => Ok(true.into()),
            "false" | "0" => Ok(false.into()),
            _ => Err(mismatch()),
        },
        (Shape::Integer | Shape::Number, Json::String(text)) => {
            Number::parse(text).map(Value::Number).ok_or_else(mismatch)
        }
        (Shape::List(item) | Shape::Set(item), Json::Array(items)) => {
            // The CLI accepts no null among blocks.
            let items = items.iter().filter(|json| !json.is_null() || item.members().is_none());
            items.map(|json| convert(item, json, object)).collect()
        }
        (Shape::List(item) | Shape::Set(item), Json::Object(_)) if item.members().is_some() => {
            Ok(Value::List(vec![convert(item, json, object)?]))
        }
        (Shape::Map(item), Json::Object(entries)) => {
            entries.iter().map(|(key, json)| Ok((key.clone(), convert(item, json, object)?))).collect()
        }
        (Shape::Object(members), Json::Object(_)) => object(members, json),
        (Shape::Object(_), Json::Array(items)) if items.len() <= 1 => convert(shape, &json[0], object),
        _ => Err(mismatch()),
    }
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = if self.place.is_empty() { "the whole" } else { &self.place };
        write!(formatter, "Expected type {} for {place}", self.expected)
    }
}
