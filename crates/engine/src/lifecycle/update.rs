//! Update, including whatever an interrupted apply left unfinished.

use std::sync::{Mutex, PoisonError};

use flotilla_plugin::{Applied, Reply, Stored, Value};

use super::{Change, Identity, Lifecycle, Private, Unfinished, conclude, set};
use crate::schema::{Attribute, Effect, Phase};
use crate::secret::redact;
use crate::values::diff::differences;
use crate::values::plan::without_unknowns;
use crate::{Cause, Client, Context, Id, Object, Progress, Result, Started};

/// How far an update has come, kept where a failing step cannot take it along.
struct Reached {
    prior: Value,
    is_creating: bool,
}

impl<C: Client> Lifecycle<'_, C> {
    pub(super) async fn update(&self, client: &C, mut change: Applied) -> Reply<Stored> {
        self.settle_local_arguments(&mut change);
        let mut private = Private::parse(&change.planned.private);
        let is_creating = private.unfinished_create().is_some();
        let phase = if is_creating { Phase::Create } else { Phase::Update };
        let context = self.context(phase, &change.planned.state, &private);
        let is_asked_for = std::mem::take(&mut private.is_update_asked_for);
        let Unfinished { operation, earlier, .. } = private.unfinished.take().unwrap_or_default();
        context.learnt().operation = operation;
        let reached = Mutex::new(Reached { prior: self.with_first_values(&change, &private), is_creating });
        let work = context.run(self.catch_up_and_update(client, &context, &change, &reached, &earlier, is_asked_for));
        let id = || change.prior["id"].text().map(Id::new);
        let error = match self.counting_nodes(client, &context, &change.planned.state, id, work).await {
            Ok(values) => {
                let wanted = without_unknowns(self.attributes(), &change.prior, &change.planned.state);
                self.note_applied(client, &mut private, &wanted, &values, &change.config);
                return conclude(&context, self.stored(&context, &values, private), None);
            }
            Err(error) => error,
        };

        let Reached { prior, is_creating } = reached.into_inner().unwrap_or_else(PoisonError::into_inner);
        private.unfinished = Self::unfinished(&context, &error, is_creating, earlier);
        if is_creating && private.unfinished.is_none() {
            private.unfinished =
                Some(Unfinished { is_create: true, failure: Some(redact(error.message())), ..Unfinished::default() });
        }
        // Never the planned values: the CLI would save them, and the next plan would hide the failure.
        let (current, error) = match Identity::of(&prior) {
            Ok(Identity::Known(id)) => self.inspect(client, &context, &id, &prior, error).await,
            _ => (None, error),
        };
        let values = current.filter(|_| !is_creating).unwrap_or_else(|| prior.clone());
        private.drift.note(self.attributes(), &prior, &values);
        let exists = match error.cause() {
            Cause::Interrupted | Cause::TimedOut => "The platform may still be working on it. Apply again to carry on.",
            _ => "The state keeps the earlier values for whatever did not happen.",
        };
        conclude(&context, self.stored(&context, &values, private), [self.failure(phase, &context, error, exists)])
    }

    /// No read can tell an argument that was planned as unknown for the sake of its files. It has not changed.
    fn settle_local_arguments(&self, change: &mut Applied) {
        let is_local = |attribute: &&Attribute| attribute.is_argument() && !attribute.is_read_back();
        for argument in self.attributes().iter().filter(is_local).filter(|argument| argument.name != "id") {
            if change.planned.state[argument.name].is_unknown() {
                set(&mut change.planned.state, argument.name, change.prior[argument.name].clone());
            }
        }
    }

    /// The prior state with the values that the plan only stores, so that they are no change to send.
    fn with_first_values(&self, change: &Applied, private: &Private) -> Value {
        let (mut prior, planned) = (change.prior.clone(), &change.planned.state);
        for difference in differences(self.attributes(), &change.prior, planned) {
            if difference.effect == Effect::Update && self.is_only_stored(&difference, &change.prior, planned, private)
            {
                let place = self.settable_part(&difference.name, &change.prior, planned);
                set(&mut prior, &place, planned.at(&place).clone());
            }
        }
        prior
    }

    async fn catch_up_and_update(
        &self,
        client: &C,
        context: &Context,
        applied: &Applied,
        reached: &Mutex<Reached>,
        earlier: &[Id],
        is_asked_for: bool,
    ) -> Result<Value> {
        let reached = || reached.lock().unwrap_or_else(PoisonError::into_inner);
        let (operation, is_creating) = (context.learnt().operation.clone(), reached().is_creating);
        let id = match Identity::of(&applied.prior)? {
            Identity::Known(id) if !is_creating => {
                if let Some(operation) = operation {
                    context.complete(client, operation).await?;
                }
                id
            }
            identity => {
                let started = match identity {
                    Identity::Known(id) => Started { id: Some(id), operation },
                    Identity::Awaited(operation) => operation.into(),
                };
                let new = Change::new(self.attributes(), &C::DIALECT, &Value::Null, &applied.prior, &applied.config);
                let on_object = |id: Id| Identity::Known(id).write_into(&mut reached().prior);
                let id = self.see_through(client, context, started, earlier, &new, &on_object).await?;
                self.await_usable(client, context, &id, &applied.prior).await?;
                reached().is_creating = false;
                id
            }
        };
        let prior = reached().prior.clone();
        let change = Change::new(self.attributes(), &C::DIALECT, &prior, &applied.planned.state, &applied.config)
            .with_private(Private::parse(&applied.planned.private));
        if change.reaches_platform() || is_asked_for {
            let object = Object::new(self.declaration, context, id.clone(), prior.clone());
            self.steps.update(client, context, &object, &change).await?;
        }
        let look = || async { self.read_back(client, context, &id, &applied.planned.state).await.map(Progress::Done) };
        let (mut values, reply) = context.wait(look).await?;
        // What depends on these has been planned with them, and the CLI would fail it. The next refresh catches up.
        for result in self.attributes().iter().filter(|attribute| !attribute.is_argument()) {
            let planned = &applied.planned.state[result.name];
            if result.moves_by_itself.is_some_and(|moves| moves(&values)) && planned.is_wholly_known() {
                set(&mut values, result.name, planned.clone());
            }
        }
        if !is_creating {
            self.warn_of_ailments(context, &reply);
        }
        self.warn_of_deviations(client, context, &values, &change);
        Ok(values)
    }
}
