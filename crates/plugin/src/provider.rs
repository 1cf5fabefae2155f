//! What a provider answers, in values rather than messages.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::{Diagnostic, Path, ProviderSchema, Type, Value};

/// What a type name in a request refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The provider block. Its name is empty.
    Provider,
    Resource,
    DataSource,
    Ephemeral,
    /// A `list` block of `terraform query`.
    List,
}

/// A result with its diagnostics. An error does not void the result: the CLI stores what apply returns.
#[derive(Debug, Default)]
pub struct Reply<T> {
    pub value: T,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> From<T> for Reply<T> {
    fn from(value: T) -> Self {
        Self { value, diagnostics: Vec::new() }
    }
}

impl<T> Reply<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Reply<U> {
        Reply { value: convert(self.value), diagnostics: self.diagnostics }
    }
}

impl<T: Default> Reply<T> {
    pub fn failed(diagnostic: Diagnostic) -> Self {
        Self { value: T::default(), diagnostics: vec![diagnostic] }
    }
}

/// An object in state, with the bytes that the CLI keeps beside it for the provider.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub state: Value,
    pub private: Vec<u8>,
}

/// State as an earlier provider, of any version, left it.
pub enum RawState {
    Json(Vec<u8>),
    /// From before Terraform 0.12.
    Flat(BTreeMap<String, String>),
}

/// A change to plan. `prior.state` is null for a create, and `config` is null for a destroy.
pub struct Proposal {
    pub prior: Stored,
    pub config: Value,
}

#[derive(Debug, Default)]
pub struct Planned {
    pub planned: Stored,
    pub requires_replace: Vec<Path>,
}

/// A change to apply. `prior` is null for a create, and `planned.state` is null for a destroy.
pub struct Applied {
    pub prior: Value,
    pub planned: Stored,
    pub config: Value,
}

/// An existing object, as a listing finds it.
#[derive(Debug)]
pub struct Listed {
    pub import_id: String,
    pub name: String,
    pub state: Value,
}

/// One provider instance: the CLI configures it at most once, and calls it concurrently.
#[async_trait]
pub trait Provider: Send + Sync + 'static {
    fn schema(&self) -> ProviderSchema;

    /// The type of the values under a name, or the error for a name that is not served.
    fn value_type(&self, kind: Kind, name: &str) -> Result<&Type, Diagnostic>;

    /// Runs before `configure`, and again once unknown values are known.
    fn validate(&self, kind: Kind, name: &str, config: &Value) -> Vec<Diagnostic>;

    fn configure(&self, config: Value) -> Vec<Diagnostic>;

    fn upgrade(&self, name: &str, state: RawState) -> Reply<Value>;

    async fn read(&self, name: &str, stored: Stored) -> Reply<Stored>;

    async fn plan(&self, name: &str, proposal: Proposal) -> Reply<Planned>;

    async fn apply(&self, name: &str, change: Applied) -> Reply<Stored>;

    async fn import(&self, name: &str, id: &str) -> Reply<Stored>;

    /// Whether state is to hold the identities of this type's objects. Terraform 1.12 and 1.13 cannot open such a state
    /// with a provider that has no identity for the type, and later releases cannot show it.
    fn stores_identity(&self, name: &str) -> bool;

    async fn list(&self, name: &str, config: Value) -> Reply<Vec<Listed>>;

    /// Reads a data source or opens an ephemeral resource.
    async fn look_up(&self, kind: Kind, name: &str, config: Value) -> Reply<Value>;

    /// Asks every running call to return soon.
    fn stop(&self);
}
