//! Turns the protocol's calls into calls of a [`Provider`].

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use prost::Message;
use tonic::Status;

use crate::grpc::{Messages, messages};
use crate::identity;
use crate::messages::{self as wire, diagnostics, dynamic};
use crate::protocol::method;
use crate::{Applied, Diagnostic, Kind, Proposal, Provider, Reply, Service, Stored, Value, catch_panic};

/// The vendors' state has habits, such as blocks that the configuration omits, which the CLI accepts only from a
/// provider that sets this flag.
const LEGACY_TYPE_SYSTEM: bool = true;

/// The gRPC service of one provider instance.
pub fn serve(provider: impl Provider) -> Arc<dyn Service> {
    Arc::new(Routes { provider: Box::new(provider), imported_identities: Mutex::default() })
}

struct Routes {
    provider: Box<dyn Provider>,
    /// Terraform crashes unless the read that follows an import by identity gives that identity back.
    imported_identities: Mutex<Vec<wire::Identity>>,
}

#[async_trait]
impl Service for Routes {
    async fn call(&self, path: &str, request: Bytes) -> Result<Messages, Status> {
        let response = match method(path) {
            "GetProviderSchema" => wire::SchemaResponse::from(self.provider.schema()).encode_to_vec(),
            "ValidateProviderConfig" => self.validate_provider(parse(request)?).await.encode_to_vec(),
            "ConfigureProvider" => self.configure(parse(request)?).await.encode_to_vec(),
            "ValidateResourceConfig" => self.validate(Kind::Resource, parse(request)?).await.encode_to_vec(),
            "ValidateDataResourceConfig" => self.validate(Kind::DataSource, parse(request)?).await.encode_to_vec(),
            "ValidateEphemeralResourceConfig" => self.validate(Kind::Ephemeral, parse(request)?).await.encode_to_vec(),
            "UpgradeResourceState" => self.upgrade(parse(request)?).await.encode_to_vec(),
            "MoveResourceState" => self.move_state(parse(request)?).await.encode_to_vec(),
            "ReadResource" => self.read(parse(request)?).await.encode_to_vec(),
            "PlanResourceChange" => self.plan(parse(request)?).await.encode_to_vec(),
            "ApplyResourceChange" => self.apply(parse(request)?).await.encode_to_vec(),
            "ImportResourceState" => self.import(parse(request)?).await.encode_to_vec(),
            "ReadDataSource" => self.look_up(Kind::DataSource, parse(request)?).await.encode_to_vec(),
            "OpenEphemeralResource" => {
                let opened = self.look_up(Kind::Ephemeral, parse(request)?).await;
                wire::OpenEphemeralResponse { diagnostics: opened.diagnostics, result: opened.state }.encode_to_vec()
            }
            "GetResourceIdentitySchemas" => identity::schemas(self.provider.schema().identities).encode_to_vec(),
            "ValidateListResourceConfig" => self.validate(Kind::List, parse(request)?).await.encode_to_vec(),
            "ListResource" => return Ok(messages(self.list(parse(request)?).await)),
            "CloseEphemeralResource" => wire::Empty {}.encode_to_vec(),
            "StopProvider" => {
                self.provider.stop();
                wire::Empty {}.encode_to_vec()
            }
            _ => return Err(Status::unimplemented(path)),
        };
        Ok(messages([response]))
    }

    fn disconnected(&self) {
        self.provider.stop();
    }
}

pub(crate) fn parse<M: Message + Default>(request: Bytes) -> Result<M, Status> {
    M::decode(request).map_err(|error| Status::invalid_argument(error.to_string()))
}

/// Runs a handler so that a failure of any kind reaches the user as a diagnostic.
async fn guarded<T: Default>(handler: impl Future<Output = Result<Reply<T>, Diagnostic>>) -> Reply<T> {
    catch_panic(handler).await.flatten().unwrap_or_else(Reply::failed)
}

fn only(diagnostics: Vec<Diagnostic>) -> Reply<()> {
    Reply { value: (), diagnostics }
}

fn state_response(reply: Reply<Value>, private: Vec<u8>) -> wire::StateResponse {
    wire::StateResponse {
        state: dynamic(&reply.value),
        diagnostics: diagnostics(reply.diagnostics),
        private,
        identity: None,
    }
}

impl Routes {
    fn decode(&self, kind: Kind, name: &str, value: &wire::DynamicValue) -> Result<Value, Diagnostic> {
        crate::decode(&value.msgpack, self.provider.value_type(kind, name)?)
            .map_err(|error| Diagnostic::error("The CLI sent a value that cannot be read", error.to_string()))
    }

    async fn validate_provider(&self, request: wire::ValidateProviderRequest) -> wire::StateResponse {
        let request = wire::ConfigRequest { type_name: String::new(), config: request.config };
        let diagnostics = self.validate(Kind::Provider, request).await.diagnostics;
        wire::StateResponse { diagnostics, ..Default::default() }
    }

    async fn validate(&self, kind: Kind, request: wire::ConfigRequest) -> wire::DiagnosticsResponse {
        let name = &request.type_name;
        let reply =
            guarded(async { Ok(only(self.provider.validate(kind, name, &self.decode(kind, name, &request.config)?))) });
        wire::DiagnosticsResponse { diagnostics: diagnostics(reply.await.diagnostics) }
    }

    async fn configure(&self, request: wire::ConfigureRequest) -> wire::DiagnosticsResponse {
        let reply =
            guarded(async { Ok(only(self.provider.configure(self.decode(Kind::Provider, "", &request.config)?))) });
        wire::DiagnosticsResponse { diagnostics: diagnostics(reply.await.diagnostics) }
    }

    async fn upgrade(&self, request: wire::UpgradeRequest) -> wire::StateResponse {
        let reply = guarded(async { Ok(self.provider.upgrade(&request.type_name, request.state.into())) });
        state_response(reply.await, Vec::new())
    }

    /// Terraform asks for a move when only the provider's address changes, which is an upgrade.
    async fn move_state(&self, request: wire::MoveRequest) -> wire::StateResponse {
        let (source, target) = (&request.source_type_name, &request.target_type_name);
        let reply = guarded(async {
            if self.provider.value_type(Kind::Resource, source).ok()
                != Some(self.provider.value_type(Kind::Resource, target)?)
            {
                let detail = "Remove the object from state and import it under the new type.";
                return Err(Diagnostic::error(format!("{source} cannot be moved to {target}"), detail));
            }
            Ok(self.provider.upgrade(target, request.state.into()))
        });
        state_response(reply.await, request.private)
    }

    async fn read(&self, request: wire::ReadRequest) -> wire::StateResponse {
        let Reply { value, diagnostics } = guarded(async {
            let state = self.decode(Kind::Resource, &request.type_name, &request.state)?;
            Ok(self.provider.read(&request.type_name, Stored { state, private: request.private }).await)
        })
        .await;
        let imported = request.identity.filter(|identity| self.imported_identities().contains(identity));
        let identity = imported.or_else(|| self.identity(&request.type_name, &value.state));
        wire::StateResponse { identity, ..state_response(Reply { value: value.state, diagnostics }, value.private) }
    }

    async fn plan(&self, request: wire::ChangeRequest) -> wire::PlanResponse {
        let decode = |value| self.decode(Kind::Resource, &request.type_name, value);
        let reply = guarded(async {
            let prior = Stored { state: decode(&request.prior)?, private: request.private };
            Ok(self.provider.plan(&request.type_name, Proposal { prior, config: decode(&request.config)? }).await)
        })
        .await;
        wire::PlanResponse {
            planned: dynamic(&reply.value.planned.state),
            identity: self.identity(&request.type_name, &reply.value.planned.state),
            requires_replace: reply.value.requires_replace.into_iter().map(Into::into).collect(),
            private: reply.value.planned.private,
            diagnostics: diagnostics(reply.diagnostics),
            legacy_type_system: LEGACY_TYPE_SYSTEM,
        }
    }

    async fn apply(&self, request: wire::ChangeRequest) -> wire::ApplyResponse {
        let decode = |value| self.decode(Kind::Resource, &request.type_name, value);
        // Null with an error makes the CLI keep the prior state.
        let reply = guarded(async {
            let planned = Stored { state: decode(&request.planned)?, private: request.private };
            let change = Applied { prior: decode(&request.prior)?, planned, config: decode(&request.config)? };
            Ok(self.provider.apply(&request.type_name, change).await)
        })
        .await;
        wire::ApplyResponse {
            state: dynamic(&reply.value.state),
            identity: self.identity(&request.type_name, &reply.value.state),
            private: reply.value.private,
            diagnostics: diagnostics(reply.diagnostics),
            legacy_type_system: LEGACY_TYPE_SYSTEM,
        }
    }

    async fn import(&self, request: wire::ImportRequest) -> wire::ImportResponse {
        let id = request.identity.as_ref().and_then(identity::import_id).unwrap_or(request.id);
        let reply = guarded(async { Ok(self.provider.import(&request.type_name, &id).await) }).await;
        let Stored { state, private } = reply.value;
        let identity = request.identity;
        self.imported_identities().extend(identity.clone());
        let imported =
            wire::ImportedResource { type_name: request.type_name, state: dynamic(&state), private, identity };
        wire::ImportResponse {
            resources: if state.is_null() { Vec::new() } else { vec![imported] },
            diagnostics: diagnostics(reply.diagnostics),
        }
    }

    fn imported_identities(&self) -> MutexGuard<'_, Vec<wire::Identity>> {
        self.imported_identities.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn identity(&self, name: &str, state: &Value) -> Option<wire::Identity> {
        if !self.provider.stores_identity(name) {
            return None;
        }
        Some(identity::of(state["id"].text()?.to_owned()))
    }

    async fn list(&self, request: wire::ListRequest) -> Vec<Vec<u8>> {
        let name = &request.type_name;
        let reply =
            guarded(async { Ok(self.provider.list(name, self.decode(Kind::List, name, &request.config)?).await) })
                .await;
        let found = reply.value.into_iter().take(request.limit.try_into().unwrap_or(usize::MAX));
        let mut events: Vec<_> = found
            .map(|listed| wire::ListEvent {
                identity: Some(identity::of(listed.import_id)),
                display_name: listed.name,
                object: dynamic(&listed.state).filter(|_| request.includes_objects),
                diagnostics: Vec::new(),
            })
            .collect();
        if !reply.diagnostics.is_empty() {
            events.push(wire::ListEvent { diagnostics: diagnostics(reply.diagnostics), ..Default::default() });
        }
        events.iter().map(Message::encode_to_vec).collect()
    }

    async fn look_up(&self, kind: Kind, request: wire::ConfigRequest) -> wire::StateResponse {
        let name = &request.type_name;
        let reply =
            guarded(async { Ok(self.provider.look_up(kind, name, self.decode(kind, name, &request.config)?).await) });
        state_response(reply.await, Vec::new())
    }
}
