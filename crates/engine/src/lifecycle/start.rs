//! Getting the platform to accept a create exactly once, across lost replies and dead runs.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use flotilla_plugin::Value;
use tokio::sync::OwnedMutexGuard;

use super::awaited::Fate;
use super::{Change, Lifecycle, set};
use crate::hcl::import_block;
use crate::recovery::{Entry, Run};
use crate::schema::{Declaration, Effect, Names};
use crate::secret::withhold;
use crate::values::diff::differences;
use crate::{Cause, Client, Context, Error, Id, Result, Started};

/// A namesake that somebody else makes this shortly before a create counts as made after it.
const EARLIER_LIST_AGE: Duration = Duration::from_secs(2);

/// One create's entry in the journal. It lives outside the steps, so that nothing they learnt is lost with them.
pub(super) struct Attempt<'a> {
    run: &'a Run,
    context: &'a Context,
    type_name: &'static str,
    entry: Mutex<Option<Entry>>,
    /// Held until the id is on record, so that a newcomer with this name can only be this request's.
    naming: Mutex<Option<OwnedMutexGuard<()>>>,
}

impl<'a> Attempt<'a> {
    pub fn new(run: &'a Run, context: &'a Context, type_name: &'static str) -> Self {
        Self { run, context, type_name, entry: Mutex::new(None), naming: Mutex::new(None) }
    }

    pub fn entry(&self) -> Option<Entry> {
        self.entry.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn started(&self) -> Started {
        self.entry().map(|entry| entry.started).unwrap_or_default()
    }

    pub fn earlier(&self) -> Vec<Id> {
        self.entry().map(|entry| entry.earlier).unwrap_or_default()
    }

    fn hold_name(&self, naming: Option<OwnedMutexGuard<()>>) {
        *self.naming.lock().unwrap_or_else(PoisonError::into_inner) = naming;
    }

    fn hold(&self, entry: Option<Entry>) {
        *self.entry.lock().unwrap_or_else(PoisonError::into_inner) = entry;
    }

    /// Makes an entry's token and time those that the resource's steps see.
    fn act_for(&self, entry: &Entry) {
        let mut learnt = self.context.learnt();
        learnt.token = entry.token.clone();
        learnt.began = jiff::Timestamp::from_millisecond(entry.began).unwrap_or_default();
    }

    fn record(&self, entry: Entry) {
        if let Some(id) = &entry.started.id {
            self.run.made(self.type_name, id);
            self.hold_name(None);
        }
        if let Err(error) = self.run.journal.record(&entry)
            && self.entry().is_none()
        {
            self.context.warn("A create cannot be resumed if this run is killed", error.message());
        }
        self.hold(Some(entry));
    }

    pub fn update(&self, edit: impl FnOnce(&mut Entry)) {
        let Some(before) = self.entry() else { return };
        let mut entry = before.clone();
        edit(&mut entry);
        if entry != before {
            self.record(entry);
        }
    }

    pub fn discard(&self) {
        self.entry().into_iter().for_each(|entry| self.run.journal.discard(&entry.token));
        self.hold(None);
    }
}

pub(super) fn import_advice(declaration: &Declaration, ids: &[Id]) -> String {
    let block = |id: &Id| {
        format!("\n\n{}", import_block(&format!("{}.<name>", declaration.name), id.as_str())).replace('\n', "\n  ")
    };
    format!("To manage what exists instead, add:{}", ids.iter().map(block).collect::<String>())
}

impl<C: Client> Lifecycle<'_, C> {
    pub(super) fn fingerprint(&self, client: &C, wanted: &Value) -> String {
        let mut arguments = wanted.clone();
        set(&mut arguments, "timeouts", Value::Null);
        let public = withhold(self.attributes(), &arguments);
        self.run.fingerprint(&client.account(), self.declaration.name, &public, &arguments)
    }

    /// Takes over what a dead run began for this very create, if that still stands. `Ok(false)` if nothing does.
    pub(super) async fn resume(&self, client: &C, attempt: &Attempt<'_>, new: &Change<'_>) -> Result<bool> {
        let fingerprint = self.fingerprint(client, &new.wanted);
        while let Some(mut entry) = self.run.journal.take_over(&fingerprint) {
            attempt.act_for(&entry);
            // Until it is known to be this create's object, no failure may put its id into state.
            if let Some(started) = self.verify(client, attempt.context, new, &entry).await? {
                log::info!("{}: taking over from a run that died", attempt.context.subject());
                entry.started = started;
                attempt.record(entry);
                return Ok(true);
            }
            self.run.journal.discard(&entry.token);
        }
        Ok(false)
    }

    /// What a dead run's request led to, unless that is gone or already stands for another resource instance.
    async fn verify(&self, client: &C, context: &Context, new: &Change<'_>, entry: &Entry) -> Result<Option<Started>> {
        let mut started = entry.started.clone();
        if started == Started::default() && self.declaration.has_create_token {
            match self.steps.create(client, context, new).await {
                Ok(repeated) => started = repeated,
                // A conflict over the token says that its object has been deleted since.
                Err(error) if error.cause() == Cause::Refused && error.status() == Some(409) => return Ok(None),
                Err(error) => return Err(error),
            }
        } else if started == Started::default() {
            let _naming = self.lock_name(client, context, new).await;
            started.id = self.await_newcomer(client, context, &new.wanted, &entry.earlier).await?;
        }
        if let (None, Some(operation)) = (&started.id, &started.operation) {
            let _naming = self.lock_name(client, context, new).await;
            // The operation has no more to tell if it ended without naming the object.
            started = match self.identify(client, context, operation).await? {
                Fate::Named(id) => Started { id: Some(id), ..started },
                fate => {
                    let id = self.trace(client, context, fate, &new.wanted, Some(&entry.earlier)).await?;
                    Started { id, operation: None }
                }
            };
        }
        let Some(id) = &started.id else { return Ok(None) };
        let ids: Vec<_> = started.ids().chain(entry.started.ids()).collect();
        let is_taken = self.run.is_managed(self.declaration.name, &ids).await.map_err(|error| {
            let doubt =
                format!("A run that died was creating {id}, and Flotilla cannot tell whether the state has it.");
            let advice = import_advice(self.declaration, std::slice::from_ref(id));
            Error::new(doubt).noting(error.message()).advise(advice)
        })?;
        if is_taken || self.read(client, context, id, &new.wanted).await?.is_none() {
            return Ok(None);
        }
        Ok(Some(started))
    }

    /// Sends the create, having first written down that it is about to.
    pub(super) async fn send(&self, client: &C, attempt: &Attempt<'_>, new: &Change<'_>) -> Result<()> {
        let context = attempt.context;
        let mut entry = Entry::new(self.declaration.name, &self.fingerprint(client, &new.wanted))?;
        attempt.act_for(&entry);
        let has_token = self.declaration.has_create_token;
        if !has_token {
            attempt.hold_name(Some(self.lock_name(client, context, new).await));
        }
        if self.knows_earlier_namesakes() {
            // A unique name may have been freed or taken by this very run a moment ago.
            let age = if self.declaration.names == Names::Unique { Duration::ZERO } else { EARLIER_LIST_AGE };
            entry.earlier =
                context.with_lists_as_old_as(age, self.steps.namesakes(client, context, &new.wanted)).await?;
        }
        if self.declaration.names == Names::Unique && !entry.earlier.is_empty() {
            let advice = format!("{} {}", self.declaration.when_taken, import_advice(self.declaration, &entry.earlier));
            return Err(Error::new(format!("The {} already exists.", context.subject())).advise(advice));
        }
        context.pause(Duration::ZERO).await?;
        attempt.record(entry.clone());
        let create = || self.steps.create(client, context, new);
        let look = || async {
            Ok(self.await_newcomer(client, context, &new.wanted, &entry.earlier).await?.map(Started::from))
        };
        let started = if has_token {
            create().await
        } else {
            client.retry_policy().run_unless_done(context, create, look).await
        }?;
        attempt.update(|entry| entry.started = started);
        Ok(())
    }

    /// Whether a create lists namesakes first. Otherwise a name says nothing about whose an object is.
    pub(super) fn knows_earlier_namesakes(&self) -> bool {
        !self.declaration.has_create_token || self.declaration.names == Names::Unique
    }

    async fn lock_name(&self, client: &C, context: &Context, new: &Change<'_>) -> OwnedMutexGuard<()> {
        let name = self.declaration.label_in(&new.wanted).unwrap_or_default();
        let scope = self.declaration.name_scope.map(|scope| new.wanted[scope].to_json()).unwrap_or_default();
        context.exclusive(format!("{} {} {scope} {name}", client.account(), self.declaration.name)).await
    }

    /// Like [`Lifecycle::newcomer`], allowing the platform its time to list one.
    pub(super) async fn await_newcomer(
        &self,
        client: &C,
        context: &Context,
        wanted: &Value,
        earlier: &[Id],
    ) -> Result<Option<Id>> {
        context.look_for(self.declaration.listing_lag, || self.newcomer(client, context, wanted, earlier)).await
    }

    /// The object that an unanswered request made. A matching name is no proof: it must also be new since the
    /// request, belong to no other create, and have the arguments that were asked for.
    pub(super) async fn newcomer(
        &self,
        client: &C,
        context: &Context,
        wanted: &Value,
        earlier: &[Id],
    ) -> Result<Option<Id>> {
        if !self.knows_earlier_namesakes() {
            return Ok(None);
        }
        let type_name = self.declaration.name;
        let is_new = |id: &Id| {
            !earlier.contains(id) && !self.run.knows(type_name, id) && !self.run.journal.accounts_for(type_name, id)
        };
        let mut candidates = Vec::new();
        for id in self.steps.namesakes(client, context, wanted).await?.into_iter().filter(is_new) {
            let Some((found, _)) = self.read(client, context, &id, wanted).await? else { continue };
            // What an update can change may still be waiting for a later step, and a blank may be yet to come.
            let contradicts = differences(self.attributes(), &found, wanted).into_iter().any(|difference| {
                let is_set = |values: &Value| {
                    self.declaration.attribute(&difference.name).is_some_and(|attribute| {
                        !crate::values::compare::is_unset(attribute, values.at(&difference.name))
                    })
                };
                // State's own values say nothing either: its id may still stand for the operation.
                !matches!(difference.effect, Effect::Update | Effect::StateOnly) && is_set(&found) && is_set(wanted)
            });
            if !contradicts {
                candidates.push(id);
            }
        }
        if candidates.len() > 1 {
            let doubt = "The platform has not said which object it made, and several objects with this name have appeared since.";
            return Err(Error::new(doubt).advise(import_advice(self.declaration, &candidates)));
        }
        Ok(candidates.pop())
    }
}
