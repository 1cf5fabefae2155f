//! The few facts that Flotilla needs from a whole state file.

use std::collections::HashSet;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::{Error, Id, Result};

#[derive(Debug, Default, Deserialize)]
pub struct StateFile {
    #[serde(default)]
    pub lineage: String,
    pub resources: Vec<StateResource>,
    /// The type and id of each managed object.
    #[serde(skip)]
    ids: OnceLock<HashSet<(String, String)>>,
}

#[derive(Debug, Deserialize)]
pub struct StateResource {
    /// Such as `module.a["b"]`; absent in the root module.
    module: Option<String>,
    pub mode: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    provider: Option<String>,
    #[serde(default)]
    pub instances: Vec<StateInstance>,
}

#[derive(Debug, Deserialize)]
pub struct StateInstance {
    /// The key of `count` or `for_each`.
    index_key: Option<serde_json::Value>,
    /// Present if a replacement has taken its place.
    pub deposed: Option<String>,
    /// In place of the resource's, where OpenTofu has a provider with `for_each`.
    provider: Option<String>,
    /// In base64.
    #[serde(default)]
    private: String,
    /// Absent in flat state.
    pub attributes: Option<Box<RawValue>>,
    /// The paths that the CLI hides.
    pub sensitive_attributes: Option<Box<RawValue>>,
    /// Such as `tainted`.
    pub status: Option<String>,
    pub identity: Option<IgnoredAny>,
}

impl StateResource {
    /// As the CLI writes it, such as `module.a.oci_containerengine_cluster.main[0]`.
    pub fn address_of(&self, instance: &StateInstance) -> String {
        let module = self.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let key = instance.index_key.as_ref().map(|key| format!("[{key}]")).unwrap_or_default();
        format!("{module}{}.{}{key}", self.type_name, self.name)
    }

    /// The provider instances of its objects, such as `provider["registry.opentofu.org/oracle/oci"].alias`.
    pub fn providers(&self) -> impl Iterator<Item = &str> {
        self.provider.iter().chain(self.instances.iter().flat_map(|instance| &instance.provider)).map(String::as_str)
    }

    /// Their source addresses, such as `registry.opentofu.org/oracle/oci`.
    pub fn provider_addresses(&self) -> impl Iterator<Item = &str> {
        self.providers().filter_map(|provider| provider.rsplit_once("provider[\"")?.1.split('"').next())
    }
}

impl StateInstance {
    /// The bytes that the CLI keeps for the provider.
    pub fn private(&self) -> Vec<u8> {
        STANDARD.decode(&self.private).unwrap_or_default()
    }

    pub fn id(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Identified {
            id: String,
        }
        Some(serde_json::from_str::<Identified>(self.attributes.as_ref()?.get()).ok()?.id)
    }
}

impl StateFile {
    /// Reads state format 4. No text at all is an empty state.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        serde_json::from_slice(bytes).map_err(|error| {
            Error::new(format!("The state is encrypted, too old or damaged: reading stopped at line {}.", error.line()))
        })
    }

    pub fn managed(&self) -> impl Iterator<Item = &StateResource> {
        self.resources.iter().filter(|resource| resource.mode == "managed" && !resource.instances.is_empty())
    }

    pub fn holds(&self, type_name: &str, id: &Id) -> bool {
        let index = || {
            let ids = |resource: &StateResource| {
                resource
                    .instances
                    .iter()
                    .filter_map(|instance| Some((resource.type_name.clone(), instance.id()?)))
                    .collect::<Vec<_>>()
            };
            self.managed().flat_map(ids).collect()
        };
        self.ids.get_or_init(index).contains(&(type_name.to_owned(), id.to_string()))
    }
}
