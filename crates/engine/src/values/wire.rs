//! From values to request bodies.

use std::borrow::Cow;

use flotilla_plugin::Value;
use heck::ToLowerCamelCase;
use serde_json::{Map, Value as Json};

use super::compare::{Unknowns, is_unset, present_entries, present_items, same};
use crate::schema::{Absent, Attribute, Effect, Omitted, Route, Shape};

/// A platform's habits on the wire.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The wire name of an attribute that declares none.
    pub name: fn(&str) -> String,
    pub blocks: Blocks,
    pub cleared: Cleared,
    /// For an attribute that does not say. Only a platform that leaves out whatever is not set has `Cleared` here.
    pub absent: Absent,
}

/// How an update sends a single block in which something changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocks {
    /// The platform replaces the object, so every member that is set is sent.
    Whole,
    /// The platform merges, so only the changed members are sent.
    ChangedMembers,
    /// The platform merges but checks the block as sent, so every member that is set goes with each removal.
    WholeWithRemovals,
}

/// How an update says that a value was removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cleared {
    Null,
    /// `""`, `[]`, `{}`, `0` or `false`.
    Empty,
}

pub fn lower_camel_case(name: &str) -> String {
    name.to_lower_camel_case()
}

/// The configured objects that a value may stem from. They tell a `false` that the user wrote, which is sent, from
/// one that state holds for "not set".
type Sources<'a> = [&'a Value];

impl Dialect {
    pub(crate) fn path(&self, attribute: &Attribute, route: Route) -> Option<Cow<'static, str>> {
        let path: Cow<'static, str> = match route {
            Route::Derived => (self.name)(attribute.name).into(),
            Route::At(path) => path.into(),
            Route::Nowhere => return None,
        };
        Some(attribute.parent_path.map(|parent| format!("{parent}.{path}").into()).unwrap_or(path))
    }

    /// Every argument that is set.
    pub(crate) fn whole<'a>(
        &self,
        members: impl IntoIterator<Item = &'a Attribute>,
        wanted: &Value,
        sources: &Sources<'_>,
    ) -> Json {
        self.body(members, wanted, |member| self.member(member, wanted, sources))
    }

    /// The updatable arguments that differ from `prior`.
    pub(crate) fn patch<'a>(
        &self,
        members: impl IntoIterator<Item = &'a Attribute>,
        prior: &Value,
        wanted: &Value,
        sources: &Sources<'_>,
    ) -> Json {
        self.body(members, wanted, |member| {
            let (old, new) = (&prior[member.name], &wanted[member.name]);
            if !is_updatable(member) || same(member, old, new, Unknowns::Differ) {
                return None;
            }
            let blocks = member.blocks.unwrap_or(self.blocks);
            let is_merged = member.holds_one_object() && member.encoder.is_none() && blocks != Blocks::Whole;
            // A block that is merged into its parent has no key of its own to clear.
            let is_cleared_whole = self.cleared == Cleared::Null && member.sent != Route::At("");
            match (member.shape.members(), member.objects(old), member.objects(new)) {
                (Some(inner), [old], new) if is_merged && !(new.is_empty() && is_cleared_whole) => {
                    let (new, sources) = (new.first().unwrap_or(&Value::Null), inside(member, sources));
                    let mut patch = self.patch(inner, old, new, &sources);
                    if blocks == Blocks::WholeWithRemovals {
                        merge(&mut patch, self.whole(inner, new, &sources));
                    }
                    Some(patch).filter(|patch| *patch != Json::Object(Map::new()))
                }
                (Some(inner), [old], [new]) if member.holds_one_object() && member.encoder.is_none() => {
                    // Left out of the block, a computed member would be the platform's to choose, and not cleared.
                    let emptied: Vec<_> =
                        inner.iter().filter(|inner| inner.is_computed() && is_unset(inner, &new[inner.name])).collect();
                    let sources = inside(member, sources);
                    let mut whole = self.patch(emptied, old, new, &sources);
                    merge(&mut whole, self.whole(inner, new, &sources));
                    Some(whole)
                }
                _ => self.member(member, wanted, sources).or_else(|| Some(self.cleared(member))),
            }
        })
    }

    fn body<'a>(
        &self,
        members: impl IntoIterator<Item = &'a Attribute>,
        wanted: &Value,
        encode: impl Fn(&Attribute) -> Option<Json>,
    ) -> Json {
        let mut body = Json::Object(Map::new());
        let is_sent = |member: &&Attribute| {
            member.is_argument() && !member.is_moot(wanted) && !member.is_left_alone(&wanted[member.name])
        };
        for member in members.into_iter().filter(is_sent) {
            if let Some((path, json)) = self.path(member, member.sent).and_then(|path| Some((path, encode(member)?))) {
                let nested = path.rsplit('.').filter(|key| !key.is_empty());
                merge(&mut body, nested.fold(json, |inner, key| Json::from_iter([(key, inner)])));
            }
        }
        body
    }

    /// One member of an object, unless it is not set.
    pub(crate) fn member(&self, attribute: &Attribute, object: &Value, sources: &Sources<'_>) -> Option<Json> {
        let value = &object[attribute.name];
        let is_nothing = *value == attribute.nothing() || value.is_null() || value.as_str() == Some("");
        let is_deliberate = match attribute.shape.members() {
            Some(_) => !inside(attribute, sources).is_empty(),
            None => {
                attribute.declared_default() == Some(value)
                    || sources.iter().any(|source| source[attribute.name] == *value)
            }
        };
        let is_marker = attribute.blank.as_ref() == Some(value) && *value != attribute.shape.zero();
        if is_nothing || is_marker || is_unset(attribute, value) && !is_deliberate {
            return None;
        }
        Some(self.value(attribute, value, sources))
    }

    fn value(&self, attribute: &Attribute, value: &Value, sources: &Sources<'_>) -> Json {
        let plain = match attribute.shape {
            Shape::List(_) | Shape::Set(_) => present_items(attribute, value).into_iter().cloned().collect(),
            Shape::Map(_) => present_entries(value),
            _ => value.clone(),
        };
        match (attribute.encoder, attribute.shape.members()) {
            (Some(encode), _) => encode(&plain),
            (None, None) => plain.to_json(),
            (None, Some(members)) => {
                let sources = inside(attribute, sources);
                let mut objects = attribute.objects(&plain).iter().map(|object| self.whole(members, object, &sources));
                if attribute.holds_one_object() {
                    objects.next().unwrap_or_else(|| Json::Object(Map::new()))
                } else {
                    objects.collect()
                }
            }
        }
    }

    fn cleared(&self, attribute: &Attribute) -> Json {
        match (self.cleared, &attribute.omitted) {
            (Cleared::Null, _) => Json::Null,
            (Cleared::Empty, Omitted::Means(meaning)) => self.value(attribute, meaning, &[]),
            (Cleared::Empty, _) => self.value(attribute, &attribute.shape.zero(), &[]),
        }
    }
}

fn inside<'a>(attribute: &Attribute, sources: &Sources<'a>) -> Vec<&'a Value> {
    sources.iter().flat_map(|source| attribute.objects(&source[attribute.name])).collect()
}

fn is_updatable(attribute: &Attribute) -> bool {
    match attribute.effect {
        Some(effect) => matches!(effect, Effect::Update | Effect::ReplaceOnceSet),
        None => attribute.shape.members().unwrap_or_default().iter().any(is_updatable),
    }
}

/// Merges objects at every depth. Unlike a JSON merge patch, it keeps nulls.
pub(crate) fn merge(target: &mut Json, addition: Json) {
    match (target, addition) {
        (Json::Object(target), Json::Object(addition)) => {
            addition.into_iter().for_each(|(key, json)| merge(target.entry(key).or_insert(Json::Null), json));
        }
        (target, addition) => *target = addition,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::*;
    use crate::values::plan::Planner;
    use crate::values::reconcile::reconcile;

    const MERGING: Dialect = Dialect {
        name: lower_camel_case,
        blocks: Blocks::WholeWithRemovals,
        cleared: Cleared::Null,
        absent: Absent::Cleared,
    };

    fn update(members: &[Attribute], prior: Json, config: Json) -> Json {
        let (prior, config) = (Value::from(&prior), Value::from(&config));
        MERGING.patch(members, &prior, &Planner::PLAIN.object(members, &prior, &config), &[&config])
    }

    #[test]
    fn a_changed_block_can_go_whole_with_its_removals() {
        let members = [block("b", "", ["x", "y", "z"].map(|name| optional(name, Integer, Update, ""))).single()];
        let body = update(&members, json!({"b": [{"x": 1, "y": 2}]}), json!({"b": [{"x": 1}]}));
        assert_eq!(body, json!({"b": {"x": 1, "y": null}}));
    }

    #[test]
    fn an_attribute_can_be_nested_under_a_path() {
        let members = [optional("max_pods", Integer, Update, "").under("a.b")];
        assert_eq!(update(&members, json!({}), json!({"max_pods": 1})), json!({"a": {"b": {"maxPods": 1}}}));
    }

    #[test]
    fn empty_items_can_be_dropped() {
        let members = [optional("ids", list(Text), Update, "").dropping_empty_items()];
        assert_eq!(update(&members, json!({"ids": []}), json!({"ids": [""]})), json!({}));
        assert_eq!(update(&members, json!({"ids": []}), json!({"ids": ["", "a"]})), json!({"ids": ["a"]}));
    }

    #[test]
    fn an_inherited_default_is_no_drift_but_is_sent_when_written() {
        let members = [
            required("name", Text, Update, ""),
            optional("pods", Integer, Update, "").omitted(Omitted::Inherits(110.into())),
        ];
        let (unset, filled) = (json!({"name": "a", "pods": null}), json!({"name": "a", "pods": 110}));
        assert_eq!(update(&members, filled.clone(), unset.clone()), json!({}));
        let own = Planner { is_own: true, ..Planner::PLAIN }.object(&members, &(&filled).into(), &(&unset).into());
        assert_eq!(own.to_json(), unset, "in Flotilla's own state the value was written, so omitting it removes it");
        assert_eq!(update(&members, unset.clone(), filled.clone()), json!({"pods": 110}));
        assert_eq!(reconcile(&members, &(&unset).into(), &(&filled).into()).to_json(), unset);
        assert_eq!(reconcile(&members, &Value::Null, &(&filled).into()).to_json(), filled);
    }
}
