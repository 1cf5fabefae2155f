//! A vendor's schemas, left encoded: there can be thousands, of which a configuration needs a few.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use tonic::{Code, Status};

use super::layout::{self, UnusualLayout};
use super::probe::blank_plans;
use super::process::{Launcher, Vendor, VendorError};
use crate::messages::{IdentitySchemasResponse, SchemaEnvelope};
use crate::{Kind, Protocol, Schema, Value, identity};

pub struct VendorSchemas {
    pub protocol: Protocol,
    pub(super) types: SchemaEnvelope,
    pub(super) identities: IdentitySchemasResponse,
    blank_plans: BTreeMap<String, BlankPlans>,
}

/// One type, as a vendor's release has it.
pub struct VendorType {
    pub schema: Schema,
    /// What the release plans for a new resource whose configuration is blank: first without blocks, then with one of
    /// each at the top, and so on for every depth. They end where it would not say.
    pub blank_plans: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VendorIdentity {
    None,
    /// The one attribute `id`, as Flotilla has it.
    Id,
    Other,
}

/// The form in which they are cached.
#[derive(Message)]
struct Saved {
    #[prost(uint32, tag = 1)]
    protocol: u32,
    #[prost(bytes = "bytes", tag = 2)]
    types: Bytes,
    #[prost(bytes = "bytes", tag = 3)]
    identities: Bytes,
    #[prost(btree_map = "string, message", tag = 4)]
    blank_plans: BTreeMap<String, BlankPlans>,
}

#[derive(Clone, PartialEq, Message)]
struct BlankPlans {
    #[prost(bytes, repeated, tag = 1)]
    plans: Vec<Vec<u8>>,
}

impl VendorSchemas {
    /// Starts the vendor's plugin just to ask it. `shared` are the resource types that Flotilla has too. The result is
    /// for [`VendorSchemas::parse`], and can be kept.
    pub async fn fetch(launcher: &Launcher, shared: &[&str]) -> Result<Vec<u8>, VendorError> {
        let vendor = Vendor::start(launcher).await?;
        let mut saved = match ask_schemas(&vendor).await {
            Ok(saved) => saved,
            Err(status) => return Err(vendor.explain(&status).await),
        };
        let mut vendor = Some(vendor);
        for (name, encoded) in SchemaEnvelope::decode(saved.types.clone()).unwrap_or_default().resources {
            if shared.contains(&name.as_str())
                && let Ok(schema) = layout::read(encoded)
            {
                let plans = blank_plans(&mut vendor, launcher, &name, &schema.block).await?;
                saved.blank_plans.insert(name, BlankPlans { plans });
            }
        }
        Ok(saved.encode_to_vec())
    }

    pub fn parse(saved: Vec<u8>) -> Option<Self> {
        let saved = Saved::decode(Bytes::from(saved)).ok()?;
        Some(Self {
            protocol: Protocol::from_number(saved.protocol.try_into().ok()?)?,
            types: SchemaEnvelope::decode(saved.types).ok()?,
            identities: IdentitySchemasResponse::decode(saved.identities).ok()?,
            blank_plans: saved.blank_plans,
        })
    }

    /// `None` if the release has no such type. The provider block has no name.
    pub fn describe(&self, kind: Kind, name: &str) -> Option<Result<VendorType, UnusualLayout>> {
        let with_plans = |schema: Schema| {
            let saved = self.blank_plans.get(name).filter(|_| kind == Kind::Resource);
            let value_type = schema.block.value_type();
            let plans = saved.iter().flat_map(|saved| &saved.plans).map(|plan| crate::decode(plan, &value_type));
            VendorType { blank_plans: plans.collect::<Result<_, _>>().unwrap_or_default(), schema }
        };
        Some(layout::read(self.encoded(kind, name)?.clone()).map(with_plans))
    }

    pub fn has(&self, kind: Kind, name: &str) -> bool {
        self.encoded(kind, name).is_some()
    }

    pub fn identity(&self, name: &str) -> VendorIdentity {
        match self.identities.schemas.get(name) {
            None => VendorIdentity::None,
            Some(schema) if identity::is_same_schema(schema.clone()) => VendorIdentity::Id,
            Some(_) => VendorIdentity::Other,
        }
    }

    fn encoded(&self, kind: Kind, name: &str) -> Option<&Bytes> {
        match kind {
            Kind::Provider => Some(&self.types.provider),
            Kind::Resource => self.types.resources.get(name),
            Kind::DataSource => self.types.data_sources.get(name),
            Kind::Ephemeral => self.types.ephemeral_resources.get(name),
            Kind::List => self.types.lists.get(name),
        }
    }
}

async fn ask_schemas(vendor: &Vendor) -> Result<Saved, Status> {
    let types = vendor.ask("GetProviderSchema", Bytes::new()).await?;
    let identities = match vendor.ask("GetResourceIdentitySchemas", Bytes::new()).await {
        Err(status) if status.code() == Code::Unimplemented => Bytes::new(),
        other => other?,
    };
    Ok(Saved { protocol: vendor.protocol as u32, types, identities, blank_plans: BTreeMap::new() })
}
