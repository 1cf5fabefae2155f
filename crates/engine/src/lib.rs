//! What every Flotilla provider shares: declarations, planning, the order of steps, waiting, retries and errors.
//!
//! A platform implements [`Client`] once and [`Resource`] or [`Lookup`] for each type, and lists them in a
//! [`Provider`]. The engine names no vendor.

mod account;
mod cluster_access;
mod context;
mod contract;
pub mod documents;
mod environment;
mod error;
pub mod hcl;
mod instance;
mod lifecycle;
pub mod logging;
mod login;
pub mod net;
mod profiles;
mod progress;
mod provider;
mod read_ahead;
pub mod recovery;
pub mod release;
pub mod schema;
mod secret;
mod settings;
mod token;
mod values;

pub use account::{Account, Listing};
pub use async_trait::async_trait;
pub use cluster_access::{ClusterAccess, Proof};
pub use context::{Context, Progress};
pub use contract::{Client, Id, Lookup, Object, OperationId, Outcome, Readiness, Report, Resource, Started};
pub use environment::{Environment, read_text, write_private};
pub use error::{Cause, Error, Result};
pub use flotilla_plugin::unix::{create_private_directory, is_writable_by_others};
pub use flotilla_plugin::{Kind, Value};
pub use lifecycle::{Change, Query, Review, is_from_sandbox, is_own};
pub use login::{Grant, Login};
pub use profiles::Profiles;
pub use progress::show_progress;
pub use provider::{Catalog, Platform, Provider};
pub use secret::{Secret, random_hex, redact};
pub use serde_json::{Value as Json, json};
pub use settings::{Setting, Settings};
pub use token::{Token, jwt_claims};
pub use values::upgrade::open_state;
pub use values::wire::{Blocks, Cleared, Dialect, lower_camel_case};
