//! The variable through which the CLI finds providers that are already running.

use std::ffi::OsStr;
use std::fmt;

use anyhow::{Context, Result};
use flotilla_plugin::Reattachable;
use serde_json::{Map, Value as Json, json};

use crate::cli::Variables;

pub const VARIABLE: &str = "TF_REATTACH_PROVIDERS";

/// Tells Flotilla's entries from the user's. The CLI passes over a field that it does not know.
const MARK: &str = "Flotilla";

/// Where to find the provider at each address.
#[derive(Clone)]
pub struct Entries(Map<String, Json>);

impl Entries {
    /// The providers that the user runs, without those of any run that this one is inside.
    pub fn of_user(variables: &Variables) -> Result<Self> {
        let inherited = variables.get(OsStr::new(VARIABLE)).filter(|json| !json.is_empty());
        let Some(inherited) = inherited else { return Ok(Self(Map::new())) };
        let mut entries: Map<_, _> = serde_json::from_slice(inherited.as_encoded_bytes())
            .with_context(|| format!("{VARIABLE} is not a JSON object"))?;
        entries.retain(|_, entry| entry[MARK].is_null());
        Ok(Self(entries))
    }

    pub fn add(&mut self, address: &str, mut entry: Json) {
        entry[MARK] = true.into();
        self.0.insert(address.to_owned(), entry);
    }

    /// For a command that starts no provider. The CLI then neither installs these nor checks their packages.
    pub fn add_absent<'a>(&mut self, addresses: impl IntoIterator<Item = &'a String>) {
        for address in addresses {
            self.add(address, Reattachable::absent_entry());
        }
    }

    /// A CLI that is started by its path misses the shims, and would act on a real state. This makes it fail at once,
    /// quoting the sentence as a kind of address that it does not know.
    pub fn stop_unwrapped_clis(&mut self) {
        let sentence = "Under Flotilla's sandbox, start tofu or terraform by its name and not by its path";
        self.add("flotilla/sandbox", json!({"Addr": {"Network": sentence}}));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Entries {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Json::from(self.0.clone()).fmt(formatter)
    }
}
