//! What Flotilla keeps in the bytes that the CLI stores beside an object.

use std::collections::BTreeMap;

use flotilla_plugin::Value;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::recovery::KeptDrift;
use crate::schema::{Attribute, find};
use crate::values::compare::{Unknowns, is_unset, same};
use crate::values::drift::Drift;
use crate::values::plan::Planner;
use crate::values::removal::Written;
use crate::{Id, OperationId};

/// The vendors' providers need the bytes to be a JSON object, and pass over a key that they do not know.
const KEY: &str = "flotilla";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sandbox: bool,
    /// Flotilla created the object, so a null in state means "not set" rather than "never reported".
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_own: bool,
    /// It was imported, and no apply has changed it since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_imported: bool,
    /// As of the last apply. `None` if that was not one that notes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    #[serde(skip_serializing_if = "Drift::is_empty")]
    pub drift: Drift,
    /// As of the last refresh. See `inherited_drift.rs`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parents_drift: Vec<KeptDrift>,
    /// Only in a plan: why it would have failed, had it not been likely to destroy the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// Only in a plan: the resource's review asked for an update although no argument needs one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_update_asked_for: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, Json>,
}

/// Work that the platform accepted and that no apply has seen to its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unfinished {
    pub is_create: bool,
    pub operation: Option<OperationId>,
    /// Why a create failed after its run had ended.
    pub failure: Option<String>,
    /// The namesakes that existed before a create whose object has not been named yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Id>,
}

impl Private {
    /// Another provider's bytes hold nothing for Flotilla.
    pub fn parse(bytes: &[u8]) -> Self {
        Self::deserialize(&serde_json::from_slice::<Json>(bytes).unwrap_or_default()[KEY]).unwrap_or_default()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        if *self == Self::default() { Vec::new() } else { json!({KEY: self}).to_string().into_bytes() }
    }

    /// Whether nothing but an edit of the configuration accounts for a difference at this dotted path.
    pub fn is_edit(&self, path: &str, attributes: &[Attribute], prior: &Value, wanted: &Value) -> bool {
        // Another provider may have stored a value that was never written, or failed to clear one that was removed.
        let is_moving_over = !self.is_own && self.written.is_none();
        let is_leftover = is_moving_over
            && find(attributes, path).is_some_and(|argument| only_removes(argument, prior.at(path), wanted.at(path)));
        let planner = Planner { is_own: self.is_own, ..Planner::PLAIN };
        !self.is_imported && !is_leftover && !self.drift.explains(path, planner, attributes, prior, wanted)
    }

    pub fn unfinished_create(&self) -> Option<&Unfinished> {
        self.unfinished.as_ref().filter(|unfinished| unfinished.is_create)
    }
}

/// Whether `wanted` sets nothing that `prior` does not have already.
fn only_removes(attribute: &Attribute, prior: &Value, wanted: &Value) -> bool {
    if is_unset(attribute, wanted) || same(attribute, prior, wanted, Unknowns::Differ) {
        return true;
    }
    let Some(members) = attribute.shape.members().filter(|_| !wanted.is_unknown()) else { return false };
    attribute.objects(wanted).iter().enumerate().all(|(position, new)| {
        let old = attribute.objects(prior).get(position).unwrap_or(&Value::Null);
        members.iter().all(|member| only_removes(member, &old[member.name], &new[member.name]))
    })
}

/// Whether these private bytes belong to an object that Flotilla created.
pub fn is_own(private: &[u8]) -> bool {
    Private::parse(private).is_own
}

/// Whether these private bytes belong to an object in the sandbox.
pub fn is_from_sandbox(private: &[u8]) -> bool {
    Private::parse(private).is_sandbox
}
