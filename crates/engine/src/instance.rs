//! One provider instance: its configuration, and the routing of the CLI's calls to types.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use flotilla_plugin::{
    Applied, Diagnostic, Kind, Listed, Path, Planned, Proposal, ProviderSchema, RawState, Reply, Schema, Stored, Type,
    Value,
};
use tokio_util::sync::CancellationToken;

use crate::lifecycle::{Lifecycle, Query, conclude, diagnose};
use crate::provider::Served;
use crate::read_ahead::ReadAhead;
use crate::recovery::Run;
use crate::release::Release;
use crate::schema::{Declaration, Phase, block_schema};
use crate::secret::withhold;
use crate::values::upgrade::open_state;
use crate::values::validate::validate;
use crate::{Client, Context, Error, Lookup, Provider, Result, Settings};

/// Its clones are the same instance.
pub(crate) struct Instance<C: Client> {
    provider: Arc<Provider<C>>,
    pub run: Arc<Run>,
    /// Stays empty while the provider block holds values that are unknown until apply.
    pub client: Arc<OnceLock<C>>,
    pub stop: CancellationToken,
    pub read_ahead: Arc<ReadAhead>,
    /// The layout in which the CLI sees this instance's values, if that is not their own.
    pub release: Option<Arc<Release>>,
}

impl<C: Client> Clone for Instance<C> {
    fn clone(&self) -> Self {
        let Self { provider, run, client, stop, read_ahead, release } = self;
        Self {
            provider: provider.clone(),
            run: run.clone(),
            client: client.clone(),
            stop: stop.clone(),
            read_ahead: read_ahead.clone(),
            release: release.clone(),
        }
    }
}

impl<C: Client> Instance<C> {
    pub fn new(provider: Arc<Provider<C>>, run: Arc<Run>) -> Self {
        Self {
            provider,
            run,
            client: Arc::default(),
            stop: CancellationToken::new(),
            read_ahead: Arc::default(),
            release: None,
        }
    }

    pub fn lifecycle(&self, name: &str) -> Result<Lifecycle<'_, C>, Diagnostic> {
        let Served { declaration, steps, .. } = find(&self.provider.resources, name)?;
        Ok(Lifecycle { declaration, steps: &**steps, client: self.client.get(), run: &self.run, stop: &self.stop })
    }

    fn lookup(&self, kind: Kind, name: &str) -> Result<&Served<dyn Lookup<C>>, Diagnostic> {
        find(
            if kind == Kind::Ephemeral { &self.provider.ephemeral_resources } else { &self.provider.data_sources },
            name,
        )
    }

    fn declared(&self, kind: Kind, name: &str) -> Result<(&Declaration, &Type), Diagnostic> {
        match kind {
            Kind::Resource => {
                find(&self.provider.resources, name).map(|served| (&served.declaration, &served.value_type))
            }
            _ => self.lookup(kind, name).map(|served| (&served.declaration, &served.value_type)),
        }
    }

    pub fn connect(&self, mut block: Value, context: &Context) -> Result<()> {
        let (attributes, environment) = (&self.provider.settings, &self.run.environment);
        for attribute in attributes.iter().filter(|attribute| environment.is_sandbox() && !attribute.is_kept_in_sandbox)
        {
            block.at_mut(attribute.name).into_iter().for_each(|value| *value = Value::Null);
        }
        withhold(attributes, &block);
        // Reading an unknown as "not set" would fall through to other credentials.
        if block.is_wholly_known() {
            let client = C::connect(&Settings { environment, block: &block, attributes }, context)?;
            self.client.set(client).map_err(|_| Error::new("The CLI configured this provider instance twice."))?;
        }
        Ok(())
    }
}

fn find<'a, T>(types: &'a BTreeMap<&'static str, T>, name: &str) -> Result<&'a T, Diagnostic> {
    let detail = "Manage it with the vendor's provider, under another local name.";
    types.get(name).ok_or_else(|| Diagnostic::error(format!("Flotilla does not serve {name}"), detail))
}

fn schemas<T: ?Sized>(types: &BTreeMap<&'static str, Served<T>>) -> BTreeMap<&'static str, Schema> {
    let schema = |declaration: &Declaration| Schema {
        version: declaration.version,
        block: block_schema(&declaration.attributes, declaration.description, declaration.deprecation.is_some()),
    };
    types.iter().map(|(name, served)| (*name, schema(&served.declaration))).collect()
}

#[async_trait]
impl<C: Client> flotilla_plugin::Provider for Instance<C> {
    fn schema(&self) -> ProviderSchema {
        let importable = self.provider.resources.iter().filter(|(_, served)| served.declaration.import_id.is_some());
        let list = || Schema {
            version: 0,
            block: block_schema(&self.provider.list_arguments, "Finds existing objects.", false),
        };
        ProviderSchema {
            identities: importable.clone().map(|(name, _)| *name).collect(),
            lists: importable.map(|(name, _)| (*name, list())).collect(),
            provider: Schema { version: 0, block: block_schema(&self.provider.settings, "", false) },
            resources: schemas(&self.provider.resources),
            data_sources: schemas(&self.provider.data_sources),
            ephemeral_resources: schemas(&self.provider.ephemeral_resources),
        }
    }

    fn value_type(&self, kind: Kind, name: &str) -> Result<&Type, Diagnostic> {
        match kind {
            Kind::Provider => Ok(&self.provider.settings_type),
            Kind::List => Ok(&self.provider.list_type),
            _ => Ok(self.declared(kind, name)?.1),
        }
    }

    fn validate(&self, kind: Kind, name: &str, config: &Value) -> Vec<Diagnostic> {
        match kind {
            Kind::Provider => return validate(&self.provider.settings, &[], config),
            Kind::List => return validate(&self.provider.list_arguments, &[], config),
            _ => {}
        }
        let declaration = match self.declared(kind, name) {
            Ok((declaration, _)) => declaration,
            Err(unserved) => return vec![unserved],
        };
        let mut findings = validate(&declaration.attributes, &declaration.exactly_one_of, config);
        findings
            .extend(declaration.deprecation.map(|advice| Diagnostic::warning(format!("{name} is deprecated"), advice)));
        if kind == Kind::Resource && !config["id"].is_null() {
            let detail = "The platform chooses the id. To manage an existing object, use an import block.";
            findings.push(Diagnostic::error("id cannot be set", detail).at(Path::default().attribute("id")));
        }
        findings
    }

    fn configure(&self, config: Value) -> Vec<Diagnostic> {
        let context = Context::detached(Duration::ZERO);
        let failure = self.connect(config, &context).err();
        conclude(&context, (), failure.map(|error| diagnose("Cannot configure the provider".into(), &error, "")))
            .diagnostics
    }

    fn upgrade(&self, name: &str, state: RawState) -> Reply<Value> {
        let upgraded = self.lifecycle(name).and_then(|lifecycle| open_state(lifecycle.declaration, state));
        upgraded.map_or_else(Reply::failed, Reply::from)
    }

    async fn read(&self, name: &str, stored: Stored) -> Reply<Stored> {
        let lifecycle = match self.lifecycle(name) {
            Ok(lifecycle) => lifecycle,
            Err(unserved) => return Reply::failed(unserved),
        };
        let mut reply = match self.read_earlier(name, &stored).await {
            Some(reply) => reply,
            None => lifecycle.refresh(stored).await,
        };
        lifecycle.note_parents_drift(&mut reply.value);
        reply
    }

    async fn plan(&self, name: &str, proposal: Proposal) -> Reply<Planned> {
        async { self.lifecycle(name)?.plan(proposal).await }.await.unwrap_or_else(Reply::failed)
    }

    async fn apply(&self, name: &str, change: Applied) -> Reply<Stored> {
        async { self.lifecycle(name)?.apply(change).await }.await.unwrap_or_else(Reply::failed)
    }

    async fn import(&self, name: &str, id: &str) -> Reply<Stored> {
        self.lifecycle(name).and_then(|lifecycle| lifecycle.import(id)).map_or_else(Reply::failed, Reply::from)
    }

    fn stores_identity(&self, _name: &str) -> bool {
        false
    }

    async fn list(&self, name: &str, config: Value) -> Reply<Vec<Listed>> {
        self.objects(name, config["scope"].text()).await
    }

    async fn look_up(&self, kind: Kind, name: &str, config: Value) -> Reply<Value> {
        let Served { declaration, steps, .. } = match self.lookup(kind, name) {
            Ok(served) => served,
            Err(unserved) => return Reply::failed(unserved),
        };
        withhold(&declaration.attributes, &config);
        let allowed = declaration.time_allowed(Phase::Read, &config);
        let context = Context::new(declaration.subject(&config), self.stop.clone(), allowed);
        let query = Query::new(declaration, &C::DIALECT, &config);
        let read =
            async { steps.read(self.client.get().ok_or_else(crate::lifecycle::unconfigured)?, &context, &query).await };
        match context.run(read).await {
            Ok(answer) => conclude(&context, answer, None),
            Err(error) => {
                let failure = diagnose(format!("Could not read {}", context.subject()), &error, "");
                conclude(&context, Value::Null, Some(failure))
            }
        }
    }

    fn stop(&self) {
        self.stop.cancel();
    }
}
