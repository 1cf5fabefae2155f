//! What Flotilla keeps in the bytes that the CLI stores beside an object.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::values::drift::Drift;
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

    pub fn unfinished_create(&self) -> Option<&Unfinished> {
        self.unfinished.as_ref().filter(|unfinished| unfinished.is_create)
    }
}

/// Whether these private bytes belong to an object that Flotilla created.
pub fn is_own(private: &[u8]) -> bool {
    Private::parse(private).is_own
}

/// Whether these private bytes belong to an object in the sandbox.
pub fn is_from_sandbox(private: &[u8]) -> bool {
    Private::parse(private).is_sandbox
}
