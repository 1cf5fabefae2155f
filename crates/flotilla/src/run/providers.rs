//! The providers that the CLI finds already running.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use flotilla_engine::Platform;
use flotilla_engine::recovery::Run;
use flotilla_plugin::forward::Arrangement;
use flotilla_plugin::{Protocol, Reattachable};
use serde_json::{Map, Value as Json};

use crate::platforms::{self, INSTALLED_NAMESPACE, PLATFORMS};

pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";

/// They listen until this is dropped.
pub struct Providers {
    entries: Map<String, Json>,
    listeners: Vec<Reattachable>,
}

impl Providers {
    /// `sources` are further addresses to serve, if they end in a platform's name.
    pub fn listen(
        run: &Arc<Run>,
        sources: &BTreeSet<String>,
        arranged: &BTreeMap<String, Arc<Arrangement>>,
    ) -> Result<Self> {
        // The user may already be running providers for the CLI to attach to.
        let inherited = std::env::var(REATTACH).ok().filter(|json| !json.is_empty());
        let inherited = inherited.map_or(Ok(Map::new()), |json| serde_json::from_str(&json));
        let mut providers = Self {
            entries: inherited.with_context(|| format!("{REATTACH} is not a JSON object"))?,
            listeners: Vec::new(),
        };
        for platform in PLATFORMS {
            let further = sources
                .iter()
                .filter(|source| platforms::of_source(source).is_some_and(|named| named.name == platform.name));
            let installed = format!("{INSTALLED_NAMESPACE}/{}", platform.name);
            let further = further.chain([&installed]).flat_map(|source| platforms::addresses(source));
            providers.add(platform, run, None, platforms::vendor_addresses(platform).chain(further).collect())?;
            for (address, arrangement) in
                platforms::vendor_addresses(platform).filter_map(|address| arranged.get_key_value(&address))
            {
                providers.add(platform, run, Some(arrangement.clone()), vec![address.clone()])?;
            }
        }
        Ok(providers)
    }

    fn add(
        &mut self,
        platform: &Platform,
        run: &Arc<Run>,
        arrangement: Option<Arc<Arrangement>>,
        addresses: Vec<String>,
    ) -> Result<()> {
        let protocol = arrangement.as_ref().map_or(Protocol::V6, |arrangement| arrangement.protocol);
        let (catalog, run) = (LazyLock::new(platform.build), run.clone());
        let new_instance = move || {
            let own = catalog.clone().instantiate(run.clone());
            arrangement.clone().map_or(own.clone(), |arrangement| arrangement.instantiate(own))
        };
        let listener = Reattachable::listen(new_instance).context("cannot listen for the CLI")?;
        self.entries.extend(addresses.into_iter().map(|address| (address, listener.entry(protocol))));
        self.listeners.push(listener);
        Ok(())
    }

    /// The value of [`REATTACH`], without the vendors' addresses of these platforms, which `init` then installs.
    pub fn variable(&self, left_to_install: &BTreeSet<&str>) -> String {
        let left =
            left_to_install.iter().filter_map(|name| platforms::named(name)).flat_map(platforms::vendor_addresses);
        let mut entries = self.entries.clone();
        left.for_each(|address| drop(entries.remove(&address)));
        Json::from(entries).to_string()
    }
}
