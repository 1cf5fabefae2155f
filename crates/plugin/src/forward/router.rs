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
use crate::{Diagnostic, Kind, ProviderSchema, Service, Severity, Type, identity};

/// Who serves what, for all the instances of one provider.
pub struct Arrangement {
    launcher: Launcher,
    /// Some plugins work only after they have been asked for their schemas.
    needs_schema_call: bool,
    own_types: BTreeSet<(Kind, String)>,
    /// The vendor's provider block, if the CLI is shown arguments that the vendor would not accept.
    narrower_settings: Option<Type>,
    types: Vec<u8>,
    identities: Vec<u8>,
}

impl Arrangement {
    /// Offers the CLI all of `own`, and those other types of the vendor's that are `wanted`. Functions are the
    /// vendor's, and so is the provider block if Flotilla serves no type.
    pub fn new(
        own: ProviderSchema,
        vendor: &VendorSchemas,
        is_wanted: impl Fn(&str) -> bool,
        launcher: Launcher,
    ) -> Self {
        let own_identities = identity::schemas(own.identities.clone()).schemas;
        let own_settings = own.provider.block.value_type();
        let ours = wire::SchemaResponse::from(own);
        let mut own_types = BTreeSet::new();
        own_types.extend(ours.resources.keys().map(|name| (Kind::Resource, name.clone())));
        own_types.extend(ours.data_sources.keys().map(|name| (Kind::DataSource, name.clone())));
        own_types.extend(ours.ephemeral_resources.keys().map(|name| (Kind::Ephemeral, name.clone())));

        // A resource's list and identity come from whoever has the resource.
        let merge = |owner: Kind, theirs: &BTreeMap<String, Bytes>, mut merged: BTreeMap<String, Bytes>| {
            for (name, schema) in theirs {
                if is_wanted(name) && !own_types.contains(&(owner, name.clone())) {
                    merged.insert(name.clone(), schema.clone());
                }
            }
            merged
        };
        let theirs = &vendor.types;
        let has_own_types = !own_types.is_empty();
        let types = SchemaEnvelope {
            provider: if has_own_types { ours.provider.encode_to_vec().into() } else { theirs.provider.clone() },
            resources: merge(Kind::Resource, &theirs.resources, encoded(ours.resources)),
            data_sources: merge(Kind::DataSource, &theirs.data_sources, encoded(ours.data_sources)),
            ephemeral_resources: merge(Kind::Ephemeral, &theirs.ephemeral_resources, encoded(ours.ephemeral_resources)),
            lists: merge(Kind::Resource, &theirs.lists, encoded(ours.lists)),
            capabilities: wire::ServerCapabilities { get_provider_schema_optional: true, ..theirs.capabilities },
            diagnostics: theirs.diagnostics.clone(),
            provider_meta: theirs.provider_meta.clone(),
            functions: theirs.functions.clone(),
            actions: theirs.actions.clone(),
        };
        let identities = merge(Kind::Resource, &vendor.identities.schemas, own_identities);
        let their_settings = vendor.describe(Kind::Provider, "").and_then(Result::ok);
        let their_settings = their_settings.map(|settings| settings.schema.block.value_type());
        Self {
            launcher,
            needs_schema_call: !theirs.capabilities.get_provider_schema_optional,
            own_types,
            narrower_settings: their_settings.filter(|settings| has_own_types && *settings != own_settings),
            types: types.encode_to_vec(),
            identities: IdentitySchemasResponse { schemas: identities }.encode_to_vec(),
        }
    }

    /// The CLI's request to configure the provider, without the arguments that only Flotilla has.
    fn configuration_for_vendor(&self, request: Bytes) -> Result<Bytes, Status> {
        let Some(settings) = &self.narrower_settings else { return Ok(request) };
        let mut request: wire::ConfigureRequest = parse(request)?;
        let block = crate::decode(&request.config.msgpack, settings);
        request.config.msgpack = crate::encode(&block.map_err(|error| Status::invalid_argument(error.to_string()))?);
        Ok(request.encode_to_vec().into())
    }

    /// One provider instance. Its vendor process starts at the first call that needs it.
    pub fn instantiate(self: Arc<Self>, own: Arc<dyn Service>) -> Arc<dyn Service> {
        let (vendor, configuration, configured) = Default::default();
        Arc::new(Router { arrangement: self, own, vendor, configuration, configured })
    }
}

fn encoded(schemas: BTreeMap<String, wire::Schema>) -> BTreeMap<String, Bytes> {
    schemas.into_iter().map(|(name, schema)| (name, schema.encode_to_vec().into())).collect()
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
                    let configuration = self.arrangement.configuration_for_vendor(request.clone())?;
                    self.configuration.get_or_init(|| configuration);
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
