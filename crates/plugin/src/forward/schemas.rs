//! A vendor's schemas, left encoded: there can be thousands, of which a configuration needs a few.

use bytes::Bytes;
use prost::Message;
use tonic::Code;

use super::process::{Launcher, Vendor, VendorError};
use crate::messages::{IdentitySchemasResponse, SchemaEnvelope};
use crate::{Kind, Protocol};

pub struct VendorSchemas {
    pub protocol: Protocol,
    pub(super) types: SchemaEnvelope,
    pub(super) identities: IdentitySchemasResponse,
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
}

/// A schema, as far as both protocols agree on it.
#[derive(Message)]
struct Schema {
    #[prost(message, required, tag = 2)]
    block: Block,
}

#[derive(Message)]
struct Block {
    #[prost(message, repeated, tag = 2)]
    attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = 3)]
    blocks: Vec<NestedBlock>,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(bool, tag = 4)]
    required: bool,
    #[prost(bool, tag = 5)]
    optional: bool,
}

#[derive(Message)]
struct NestedBlock {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    block: Block,
}

impl VendorSchemas {
    /// Starts the vendor's plugin just to ask it. The result is for [`VendorSchemas::parse`], and can be kept.
    pub async fn fetch(launcher: &Launcher) -> Result<Vec<u8>, VendorError> {
        let vendor = Vendor::start(launcher).await?;
        let ask = async {
            let types = vendor.ask("GetProviderSchema", Bytes::new()).await?;
            let identities = match vendor.ask("GetResourceIdentitySchemas", Bytes::new()).await {
                Err(status) if status.code() == Code::Unimplemented => Bytes::new(),
                other => other?,
            };
            Ok(Saved { protocol: vendor.protocol as u32, types, identities }.encode_to_vec())
        };
        match ask.await {
            Ok(saved) => Ok(saved),
            Err(status) => Err(vendor.explain(&status).await),
        }
    }

    pub fn parse(saved: Vec<u8>) -> Option<Self> {
        let saved = Saved::decode(Bytes::from(saved)).ok()?;
        Some(Self {
            protocol: Protocol::from_number(saved.protocol.try_into().ok()?)?,
            types: SchemaEnvelope::decode(saved.types).ok()?,
            identities: IdentitySchemasResponse::decode(saved.identities).ok()?,
        })
    }

    /// Whether a type has an argument or a block at this dotted path. The provider block has no name.
    pub fn accepts(&self, kind: Kind, name: &str, path: &str) -> bool {
        fn has(block: &Block, path: &str) -> bool {
            let (name, rest) = path.split_once('.').unwrap_or((path, ""));
            block
                .attributes
                .iter()
                .any(|attribute| attribute.name == name && (attribute.optional || attribute.required))
                || block
                    .blocks
                    .iter()
                    .any(|nested| nested.name == name && (rest.is_empty() || has(&nested.block, rest)))
        }
        let encoded = match kind {
            Kind::Provider => Some(&self.types.provider),
            Kind::Resource => self.types.resources.get(name),
            Kind::DataSource => self.types.data_sources.get(name),
            Kind::Ephemeral => self.types.ephemeral_resources.get(name),
            Kind::List => self.types.lists.get(name),
        };
        encoded.and_then(|encoded| Schema::decode(encoded.clone()).ok()).is_some_and(|schema| has(&schema.block, path))
    }
}
