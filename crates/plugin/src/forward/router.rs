//! Deciding, call by call, who answers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use prost::Message;
use tokio::sync::OnceCell;
use tonic::{Code, Status};

use super::VendorSchemas;
use super::process::{Launcher, Vendor, VendorError};
use crate::grpc::{Messages, messages};
use crate::messages::{self as wire, IdentitySchemasResponse, SchemaEnvelope};
use crate::protocol::method;
use crate::routes::parse;
use crate::{Diagnostic, Kind, Protocol, Service, Severity};

/// Who serves what, for all the instances of one provider.
pub struct Arrangement {
    pub protocol: Protocol,
    launcher: Launcher,
    /// Some plugins work only after they have been asked for their schemas.
    needs_schema_call: bool,
    own_types: BTreeSet<(Kind, String)>,
    types: Vec<u8>,
    identities: Vec<u8>,
}

impl Arrangement {
    /// Offers the CLI those of `own`'s types for which `is_own` holds, and those others of the vendor's that are
    /// `wanted`. The provider block and the functions are the vendor's.
    pub async fn new(
        own: &dyn Service,
        is_own: impl Fn(Kind, &str) -> bool,
        vendor: VendorSchemas,
        is_wanted: impl Fn(&str) -> bool,
        launcher: Launcher,
    ) -> Result<Self, Status> {
        let ours: SchemaEnvelope = ask(own, "GetProviderSchema", Bytes::new()).await?;
        let our_identities: IdentitySchemasResponse = ask(own, "GetResourceIdentitySchemas", Bytes::new()).await?;
        let VendorSchemas { protocol, mut types, mut identities } = vendor;
        let mut own_types = BTreeSet::new();
        let mut merge = |kind, theirs: &mut BTreeMap<String, Bytes>, ours: BTreeMap<String, Bytes>| {
            // A type's list and identity come from whoever has the type.
            let owner = if kind == Kind::List { Kind::Resource } else { kind };
            theirs.retain(|name, _| is_wanted(name) && !own_types.contains(&(owner, name.clone())));
            for (name, schema) in ours.into_iter().filter(|(name, _)| is_own(owner, name)) {
                own_types.insert((owner, name.clone()));
                theirs.insert(name, schema);
            }
        };
        merge(Kind::Resource, &mut types.resources, ours.resources);
        merge(Kind::DataSource, &mut types.data_sources, ours.data_sources);
        merge(Kind::Ephemeral, &mut types.ephemeral_resources, ours.ephemeral_resources);
        merge(Kind::List, &mut types.lists, ours.lists);
        merge(Kind::List, &mut identities.schemas, our_identities.schemas);
        let needs_schema_call = !std::mem::replace(&mut types.capabilities.get_provider_schema_optional, true);
        let (types, identities) = (types.encode_to_vec(), identities.encode_to_vec());
        Ok(Self { protocol, launcher, needs_schema_call, own_types, types, identities })
    }

    /// One provider instance. Its vendor process starts at the first call that needs it.
    pub fn instantiate(self: Arc<Self>, own: Arc<dyn Service>) -> Arc<dyn Service> {
        let (vendor, configuration, configured) = Default::default();
        Arc::new(Router { arrangement: self, own, vendor, configuration, configured })
    }
}

async fn ask<M: Message + Default>(service: &dyn Service, method: &str, request: Bytes) -> Result<M, Status> {
    parse(service.call(&Protocol::V6.path(method), request).await?.try_next().await?.unwrap_or_default())
}

struct Router {
    arrangement: Arc<Arrangement>,
    own: Arc<dyn Service>,
    vendor: OnceCell<Result<Vendor, VendorError>>,
    /// The CLI's request to configure, kept for the vendor.
    configuration: OnceLock<Bytes>,
    configured: OnceCell<Result<(), Vec<wire::Diagnostic>>>,
}

/// The kind of type that a call names in its first field, and the field of its reply that holds diagnostics.
fn describe(method: &str) -> Option<(Kind, u32)> {
    Some(match method {
        "ValidateResourceConfig" | "ValidateListResourceConfig" => (Kind::Resource, 1),
        "UpgradeResourceState" | "UpgradeResourceIdentity" | "MoveResourceState" => (Kind::Resource, 2),
        "ReadResource" | "ImportResourceState" | "GenerateResourceConfig" => (Kind::Resource, 2),
        "ApplyResourceChange" => (Kind::Resource, 3),
        "PlanResourceChange" | "ListResource" => (Kind::Resource, 4),
        "ValidateDataResourceConfig" => (Kind::DataSource, 1),
        "ReadDataSource" => (Kind::DataSource, 2),
        _ if method.contains("EphemeralResource") => (Kind::Ephemeral, 1),
        _ => return None,
    })
}

#[async_trait]
impl Service for Router {
    async fn call(&self, path: &str, request: Bytes) -> Result<Messages, Status> {
        let has_own_types = !self.arrangement.own_types.is_empty();
        match method(path) {
            "GetProviderSchema" => Ok(messages([self.arrangement.types.clone()])),
            "GetResourceIdentitySchemas" => Ok(messages([self.arrangement.identities.clone()])),
            "ConfigureProvider" | "ValidateProviderConfig" => {
                if method(path) == "ConfigureProvider" {
                    self.configuration.get_or_init(|| request.clone());
                }
                if has_own_types { self.own.call(path, request).await } else { Ok(messages([Vec::new()])) }
            }
            "StopProvider" => {
                let reply = self.own.call(path, request.clone()).await;
                if let Some(Ok(vendor)) = self.vendor.get() { vendor.call(path, request).await } else { reply }
            }
            method => {
                let Some((kind, diagnostics_field)) = describe(method) else {
                    let failure = |diagnostics: Vec<wire::Diagnostic>| {
                        Status::unknown(
                            diagnostics
                                .iter()
                                .map(|error| format!("{}: {} ", error.summary, error.detail))
                                .collect::<String>(),
                        )
                    };
                    return self.forward(path, request).await.map_err(failure);
                };
                let name = match method {
                    "MoveResourceState" => parse::<wire::MoveRequest>(request.clone())?.target_type_name,
                    _ => parse::<wire::Named>(request.clone())?.type_name,
                };
                if self.arrangement.own_types.contains(&(kind, name)) {
                    return self.own.call(path, request).await;
                }
                Ok(self.forward(path, request).await.unwrap_or_else(|diagnostics| {
                    let mut reply = Vec::new();
                    prost::encoding::message::encode_repeated(diagnostics_field, &diagnostics, &mut reply);
                    messages([reply])
                }))
            }
        }
    }

    fn disconnected(&self) {
        self.own.disconnected();
    }
}

impl Router {
    async fn forward(&self, path: &str, request: Bytes) -> Result<Messages, Vec<wire::Diagnostic>> {
        let vendor = self.vendor.get_or_init(|| self.start()).await.as_ref().map_err(failure)?;
        if let Some(configuration) = self.configuration.get() {
            self.configured.get_or_init(|| configure(vendor, configuration.clone())).await.clone()?;
        }
        // A reply fails late if the plugin dies, so the first message is awaited here.
        let first = async {
            let mut replies = vendor.call(path, request).await?;
            Ok::<_, Status>(futures_util::stream::iter(replies.try_next().await?.map(Ok)).chain(replies).boxed())
        };
        match first.await {
            Ok(replies) => Ok(replies),
            Err(status) if status.code() == Code::Unimplemented => {
                Ok(futures_util::stream::iter([Err(status)]).boxed())
            }
            Err(status) => Err(failure(&vendor.explain(&status).await)),
        }
    }

    async fn start(&self) -> Result<Vendor, VendorError> {
        let vendor = Vendor::start(&self.arrangement.launcher).await?;
        if self.arrangement.needs_schema_call
            && let Err(status) = vendor.ask("GetProviderSchema", Bytes::new()).await
        {
            return Err(vendor.explain(&status).await);
        }
        Ok(vendor)
    }
}

async fn configure(vendor: &Vendor, request: Bytes) -> Result<(), Vec<wire::Diagnostic>> {
    match vendor.ask("ConfigureProvider", request).await.and_then(parse::<wire::DiagnosticsResponse>) {
        Ok(reply) if reply.diagnostics.iter().any(|found| found.severity == Severity::Error as i32) => {
            Err(reply.diagnostics)
        }
        Ok(reply) => {
            reply.diagnostics.iter().for_each(|warning| log::warn!("{}: {}", warning.summary, warning.detail));
            Ok(())
        }
        Err(status) => Err(failure(&vendor.explain(&status).await)),
    }
}

fn failure(error: &VendorError) -> Vec<wire::Diagnostic> {
    let detail = format!("{error}\nFlotilla hands this type to the vendor's provider. Run again, or without Flotilla.");
    wire::diagnostics(vec![Diagnostic::error("The vendor's provider failed", detail)])
}
