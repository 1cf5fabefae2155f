//! A provider instance as the CLI sees it beside a release.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use flotilla_plugin::{
    Applied, Diagnostic, Kind, Listed, Planned, Proposal, Provider, ProviderSchema, RawState, Reply, Schema, Stored,
    Type, Value,
};

use super::convert::Answer;
use super::saved_plans::plan_as_own;
use super::{Fit, Identity, Release};
use crate::Client;
use crate::instance::Instance;
use crate::schema::block_schema;

pub(crate) struct Fitted<C: Client> {
    own: Instance<C>,
    release: Arc<Release>,
    /// The type and id of each import whose first read is still to come.
    imports: Mutex<BTreeSet<(String, String)>>,
}

impl<C: Client> Fitted<C> {
    pub fn new(mut own: Instance<C>, release: Arc<Release>) -> Self {
        own.release = Some(release.clone());
        Self { own, release, imports: Mutex::default() }
    }

    fn fit(&self, kind: Kind, name: &str) -> Result<&Fit, Diagnostic> {
        self.release.fit(kind, name).ok_or_else(|| unserved(name))
    }

    fn imports(&self) -> MutexGuard<'_, BTreeSet<(String, String)>> {
        self.imports.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of Flotilla's schemas that are served, in the release's layout.
    fn shown(&self, kind: Kind, own: BTreeMap<&'static str, Schema>) -> BTreeMap<&'static str, Schema> {
        let show = |(name, own): (&'static str, Schema)| {
            let block = block_schema(&self.release.fit(kind, name)?.shown, own.block.description, own.block.deprecated);
            Some((name, Schema { version: own.version, block }))
        };
        own.into_iter().filter_map(show).collect()
    }

    async fn read_fitted(&self, name: &str, stored: Stored) -> Result<Reply<Stored>, Diagnostic> {
        let fit = self.fit(Kind::Resource, name)?;
        let held = stored.state.clone();
        // An import has omitted nothing: it takes all that the platform reports.
        let is_import = self.imports().remove(&import_key(name, &held));
        let (own, answer) = if is_import {
            (Stored { state: fit.own_config(stored.state), private: stored.private }, Answer::Whole)
        } else {
            (fit.own_stored(stored), Answer::Refresh)
        };
        let reply = self.own.read(name, own).await;
        Ok(reply.map(|refreshed| fit.shown_stored(refreshed, &held, answer)))
    }

    async fn plan_fitted(&self, name: &str, proposal: Proposal) -> Result<Reply<Planned>, Diagnostic> {
        let fit = self.fit(Kind::Resource, name)?;
        let (held, written) = (proposal.prior.state.clone(), proposal.config.clone());
        let prior = fit.own_stored(proposal.prior);
        let own_prior = prior.state.clone();
        let config = fit.own_config_with_defaults(proposal.config, &held);
        let mut reply = self.own.plan(name, Proposal { prior, config }).await;
        let mut planned = std::mem::take(&mut reply.value.planned.state);
        if planned == own_prior {
            planned = held.clone();
        } else {
            fit.show_hidden_change(&own_prior, &mut planned);
            planned = fit.shown_state(planned, &held, Answer::Plan { config: &written });
        }
        if self.release.has_saved_plan && planned != held {
            fit.plan_as_vendor(&mut planned, &held, &written);
        }
        if let Some(approved) = self.release.approved_state(name, &held) {
            fit.keep_to_approved(&mut planned, &approved, &written);
        }
        reply.value.planned.state = planned;
        Ok(reply)
    }

    async fn apply_fitted(&self, name: &str, change: Applied) -> Result<Reply<Stored>, Diagnostic> {
        let fit = self.fit(Kind::Resource, name)?;
        let Applied { prior, planned, config } = change;
        // A delete that fails leaves the prior state.
        let held = if planned.state.is_null() { prior.clone() } else { planned.state.clone() };
        let config = fit.own_config_with_defaults(config, &prior);
        let mut prior = fit.own_state(prior);
        fit.recall(&mut prior, &planned.private);
        let mut planned = Stored { state: fit.own_state(planned.state), private: planned.private };
        fit.restore_stand_ins(&mut planned.state, &config);
        if self.release.has_saved_plan {
            plan_as_own(&self.own.lifecycle(name)?.declaration.attributes, &mut planned.state, &config);
        }
        let reply = self.own.apply(name, Applied { prior, planned, config }).await;
        Ok(reply.map(|result| fit.shown_stored(result, &held, Answer::Applied)))
    }
}

fn unserved(name: &str) -> Diagnostic {
    let detail = "The configuration did not name it when this command began. Run the command again.";
    Diagnostic::error(format!("Flotilla does not serve {name}"), detail)
}

fn import_key(name: &str, state: &Value) -> (String, String) {
    (name.to_owned(), state["id"].as_str().unwrap_or_default().to_owned())
}

#[async_trait]
impl<C: Client> Provider for Fitted<C> {
    fn schema(&self) -> ProviderSchema {
        let mut own = self.own.schema();
        own.lists.retain(|name, _| self.release.listed.contains(name));
        ProviderSchema {
            provider: self.shown(Kind::Provider, [("", own.provider)].into()).remove("").unwrap_or_default(),
            resources: self.shown(Kind::Resource, own.resources),
            data_sources: self.shown(Kind::DataSource, own.data_sources),
            ephemeral_resources: self.shown(Kind::Ephemeral, own.ephemeral_resources),
            lists: own.lists,
            identities: self.release.identities.keys().copied().collect(),
        }
    }

    fn value_type(&self, kind: Kind, name: &str) -> Result<&Type, Diagnostic> {
        match kind {
            Kind::List => self.own.value_type(kind, name),
            _ => Ok(&self.fit(kind, name)?.value_type),
        }
    }

    fn validate(&self, kind: Kind, name: &str, config: &Value) -> Vec<Diagnostic> {
        let Some(fit) = self.release.fit(kind, name) else { return self.own.validate(kind, name, config) };
        let mut findings = fit.refuse_carried(config);
        findings.extend(self.own.validate(kind, name, &fit.own_config(config.clone())));
        findings
    }

    fn configure(&self, config: Value) -> Vec<Diagnostic> {
        match self.fit(Kind::Provider, "") {
            Ok(fit) => self.own.configure(fit.own_config(config)),
            Err(refusal) => vec![refusal],
        }
    }

    fn upgrade(&self, name: &str, state: RawState) -> Reply<Value> {
        let Ok(fit) = self.fit(Kind::Resource, name) else { return Reply::failed(unserved(name)) };
        let held = fit.carried_in(&state);
        self.own.upgrade(name, state).map(|own| fit.shown_state(own, &held, Answer::Whole))
    }

    async fn read(&self, name: &str, stored: Stored) -> Reply<Stored> {
        self.read_fitted(name, stored).await.unwrap_or_else(Reply::failed)
    }

    async fn plan(&self, name: &str, proposal: Proposal) -> Reply<Planned> {
        self.plan_fitted(name, proposal).await.unwrap_or_else(Reply::failed)
    }

    async fn apply(&self, name: &str, change: Applied) -> Reply<Stored> {
        self.apply_fitted(name, change).await.unwrap_or_else(Reply::failed)
    }

    async fn import(&self, name: &str, id: &str) -> Reply<Stored> {
        let Ok(fit) = self.fit(Kind::Resource, name) else { return Reply::failed(unserved(name)) };
        let reply = self.own.import(name, id).await;
        self.imports().insert(import_key(name, &reply.value.state));
        reply.map(|stub| fit.shown_stored(stub, &Value::Null, Answer::Whole))
    }

    fn stores_identity(&self, name: &str) -> bool {
        self.release.identities.get(name) == Some(&Identity::Stored)
    }

    async fn list(&self, name: &str, config: Value) -> Reply<Vec<Listed>> {
        let Ok(fit) = self.fit(Kind::Resource, name) else { return Reply::failed(unserved(name)) };
        let show = |own: Listed| Listed { state: fit.shown_state(own.state, &Value::Null, Answer::Whole), ..own };
        self.own.list(name, config).await.map(|found| found.into_iter().map(show).collect())
    }

    async fn look_up(&self, kind: Kind, name: &str, config: Value) -> Reply<Value> {
        let Ok(fit) = self.fit(kind, name) else { return Reply::failed(unserved(name)) };
        let reply = self.own.look_up(kind, name, fit.own_config(config)).await;
        reply.map(|answer| fit.shown_state(answer, &Value::Null, Answer::Whole))
    }

    fn stop(&self) {
        self.own.stop();
    }
}
