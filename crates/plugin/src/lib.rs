//! The provider's side of the OpenTofu and Terraform plugin protocol.
//!
//! Implement [`Provider`], then either [`launch`] it as a plugin that the CLI started, or serve it on a
//! [`Reattachable`] socket that the CLI is told about. This crate knows nothing of resources or vendors.

mod codec;
mod diagnostic;
pub mod forward;
mod grpc;
mod identity;
mod launch;
mod messages;
mod plan_file;
mod protocol;
mod provider;
mod reattach;
mod routes;
mod schema;
mod tls;
pub mod unix;
mod value;

pub use codec::{CodecError, decode, encode};
pub use diagnostic::{Diagnostic, Path, Severity, Step, catch_panic};
pub use grpc::{Messages, Service, refusing};
pub use launch::{Ending, LaunchError, launch, started_by_cli};
pub use plan_file::{PlannedUpdate, planned_updates};
pub use protocol::Protocol;
pub use provider::{Applied, Kind, Listed, Planned, Proposal, Provider, RawState, Reply, Stored};
pub use reattach::Reattachable;
pub use routes::serve;
pub use schema::{AttributeSchema, BlockSchema, NestedSchema, Nesting, ProviderSchema, Schema, Type};
pub use value::{Number, Value};
