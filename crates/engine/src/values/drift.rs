//! Telling a difference that the platform made from one that an edit made.

use std::collections::BTreeMap;

use flotilla_plugin::Value;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::compare::{Unknowns, same};
use super::diff::differences;
use super::plan::Planner;
use crate::schema::Attribute;

/// For each argument, the value that was last applied is remembered, and the latest ones since. The configuration may
/// have moved on to any of those without an apply.
const MOST_VALUES: usize = 32;
/// Blocks are larger, and an autoscaler changes one all the time.
const MOST_BLOCKS: usize = 4;

/// The values that top-level arguments had before the platform changed them. A configuration that still has one of
/// them has not been edited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drift(BTreeMap<String, Vec<Json>>);

impl Drift {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Notes each argument that a read has changed.
    pub fn note(&mut self, members: &[Attribute], before: &Value, after: &Value) {
        for member in members.iter().filter(|member| member.is_argument() && !holds_secret(member)) {
            let (before, after) = (&before[member.name], &after[member.name]);
            if before == after || same(member, before, after, Unknowns::Differ) {
                continue;
            }
            let earlier = self.0.entry(member.name.to_owned()).or_default();
            let before = before.to_json();
            if !earlier.contains(&before) {
                earlier.push(before);
            }
            if earlier.len() > if member.is_block { MOST_BLOCKS } else { MOST_VALUES } {
                earlier.remove(1);
            }
        }
    }

    /// Forgets the arguments in which the state now agrees with the configuration.
    pub fn forget_settled(&mut self, planner: Planner<'_>, members: &[Attribute], state: &Value, config: &Value) {
        let found = differences(members, state, &planner.object(members, state, config));
        self.0.retain(|name, _| found.iter().any(|difference| difference.is_within(name)));
    }

    /// Whether the state differs from the configuration at this dotted path, and only because of drift.
    pub fn explains(
        &self,
        path: &str,
        planner: Planner<'_>,
        members: &[Attribute],
        state: &Value,
        config: &Value,
    ) -> bool {
        let name = path.split('.').next().unwrap_or_default();
        let Some(earlier) = self.0.get(name) else { return false };
        let differs = |state: &Value| {
            let found = differences(members, state, &planner.object(members, state, config));
            found.iter().any(|difference| difference.is_within(path))
        };
        let agreed_with = |value: &Json| {
            let mut state = state.clone();
            if let Some(place) = state.at_mut(name) {
                *place = value.into();
            }
            !differs(&state)
        };
        differs(state) && earlier.iter().any(agreed_with)
    }
}

pub fn holds_secret(attribute: &Attribute) -> bool {
    attribute.is_sensitive || attribute.shape.members().unwrap_or_default().iter().any(holds_secret)
}
