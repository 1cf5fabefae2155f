//! A platform's types, gathered into something that the CLI can be served.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use flotilla_plugin::{Diagnostic, Kind, Provider as _, ProviderSchema, Service, Type};

use crate::instance::Instance;
use crate::lifecycle::conclude;
use crate::recovery::Run;
use crate::release::{Fitted, Release};
use crate::schema::{Attribute, Declaration, Text, object_type, setting};
use crate::values::upgrade::conform;
use crate::{Account, Client, Context, Error, Json, Lookup, Resource, Result};

/// A vendor's provider that Flotilla stands in for. Nothing is declared until `build` is called.
#[derive(Clone, Copy)]
pub struct Platform {
    /// The provider's type name, such as `oci`.
    pub name: &'static str,
    pub title: &'static str,
    /// The vendor's source addresses. One without a host stands for that of either CLI's registry.
    pub sources: &'static [&'static str],
    pub build: fn() -> Arc<dyn Catalog>,
}

/// A [`Provider`] whose client type need not be named.
pub trait Catalog: Send + Sync {
    fn settings(&self) -> &[Attribute];

    fn declarations(&self) -> Vec<(Kind, &Declaration)>;

    /// Resolves credentials as for a provider block in the JSON syntax, and gives any warnings. It sends nothing.
    fn open(self: Arc<Self>, run: Arc<Run>, block: &Json) -> Result<(Box<dyn Account>, Vec<Diagnostic>)>;

    /// A new, unconfigured provider instance.
    fn instantiate(self: Arc<Self>, run: Arc<Run>) -> Arc<dyn Service>;

    /// Like [`Catalog::instantiate`], with only the types of `release`, in its layout.
    fn instantiate_beside(self: Arc<Self>, run: Arc<Run>, release: Arc<Release>) -> Arc<dyn Service>;

    /// The schema that [`Catalog::instantiate_beside`] serves.
    fn schema_beside(self: Arc<Self>, run: Arc<Run>, release: Arc<Release>) -> ProviderSchema;
}

pub struct Provider<C: Client> {
    pub(crate) settings: Vec<Attribute>,
    pub(crate) settings_type: Type,
    pub(crate) list_arguments: Vec<Attribute>,
    pub(crate) list_type: Type,
    pub(crate) resources: BTreeMap<&'static str, Served<dyn Resource<C>>>,
    pub(crate) data_sources: BTreeMap<&'static str, Served<dyn Lookup<C>>>,
    pub(crate) ephemeral_resources: BTreeMap<&'static str, Served<dyn Lookup<C>>>,
}

pub(crate) struct Served<T: ?Sized> {
    pub declaration: Declaration,
    pub value_type: Type,
    pub steps: Box<T>,
}

fn add<T: ?Sized>(types: &mut BTreeMap<&'static str, Served<T>>, declaration: Declaration, steps: Box<T>) {
    let value_type = object_type(&declaration.attributes);
    types.insert(declaration.name, Served { declaration, value_type, steps });
}

impl<C: Client> Provider<C> {
    /// Takes the arguments of the provider block.
    pub fn new(settings: Vec<Attribute>) -> Self {
        let list_arguments = vec![setting("scope", Text, "Where to look, on a platform that divides an account.")];
        Self {
            list_type: object_type(&list_arguments),
            list_arguments,
            settings_type: object_type(&settings),
            settings,
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            ephemeral_resources: BTreeMap::new(),
        }
    }

    pub fn resource(mut self, resource: impl Resource<C>) -> Self {
        add(&mut self.resources, resource.declare(), Box::new(resource));
        self
    }

    pub fn data_source(mut self, lookup: impl Lookup<C>) -> Self {
        add(&mut self.data_sources, lookup.declare(), Box::new(lookup));
        self
    }

    pub fn ephemeral_resource(mut self, lookup: impl Lookup<C>) -> Self {
        add(&mut self.ephemeral_resources, lookup.declare(), Box::new(lookup));
        self
    }

    pub fn build(self) -> Arc<dyn Catalog> {
        Arc::new(self)
    }
}

impl<C: Client> Catalog for Provider<C> {
    fn settings(&self) -> &[Attribute] {
        &self.settings
    }

    fn declarations(&self) -> Vec<(Kind, &Declaration)> {
        let resources = self.resources.values().map(|served| (Kind::Resource, &served.declaration));
        let data_sources = self.data_sources.values().map(|served| (Kind::DataSource, &served.declaration));
        let ephemeral = self.ephemeral_resources.values().map(|served| (Kind::Ephemeral, &served.declaration));
        resources.chain(data_sources).chain(ephemeral).collect()
    }

    fn open(self: Arc<Self>, run: Arc<Run>, block: &Json) -> Result<(Box<dyn Account>, Vec<Diagnostic>)> {
        let block = conform(&self.settings, block)
            .map_err(|mismatch| Error::new(format!("{mismatch} in the provider block.")))?;
        let (instance, context) = (Instance::new(self, run), Context::detached(Duration::ZERO));
        instance.connect(block, &context)?;
        Ok((Box::new(instance), conclude(&context, (), None).diagnostics))
    }

    fn instantiate(self: Arc<Self>, run: Arc<Run>) -> Arc<dyn Service> {
        flotilla_plugin::serve(Instance::new(self, run))
    }

    fn instantiate_beside(self: Arc<Self>, run: Arc<Run>, release: Arc<Release>) -> Arc<dyn Service> {
        flotilla_plugin::serve(Fitted::new(Instance::new(self, run), release))
    }

    fn schema_beside(self: Arc<Self>, run: Arc<Run>, release: Arc<Release>) -> ProviderSchema {
        Fitted::new(Instance::new(self, run), release).schema()
    }
}
