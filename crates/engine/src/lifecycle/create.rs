//! Create: from the first request to the first read.

use std::time::Duration;

use flotilla_plugin::{Applied, Diagnostic, Reply, Stored, Value};

use super::start::Attempt;
use super::{Change, Identity, Lifecycle, Private, conclude, with_stored};
use crate::schema::Phase;
use crate::values::diff::differences;
use crate::values::plan::Planner;
use crate::{Cause, Client, Context, Error, Id, Object, Progress, Readiness, Result, Started};

/// How long a stop waits for the reply that carries the id. The CLI is answered within two seconds.
const REPLY_GRACE: Duration = Duration::from_millis(1500);

impl<C: Client> Lifecycle<'_, C> {
    pub(super) async fn create(&self, client: &C, Applied { prior, planned, config }: Applied) -> Reply<Stored> {
        let planned = planned.state;
        let mut private = Private { is_own: true, ..Private::default() };
        let context = self.context(Phase::Create, &planned, &private);
        let new = Change::new(self.attributes(), &C::DIALECT, &prior, &planned, &config);
        let attempt = Attempt::new(self.run, &context, self.declaration.name);
        let made = async {
            if !context.run(self.resume(client, &attempt, &new)).await? {
                context.run_with_grace(REPLY_GRACE, self.send(client, &attempt, &new)).await?;
            }
            context.learnt().operation = attempt.started().operation;
            let work = context.run(self.bring_up(client, &context, &attempt, &new, &planned));
            self.counting_nodes(client, &context, &new.wanted, || attempt.started().id, work).await
        };
        let error = match made.await {
            Ok(values) => {
                attempt.update(|entry| entry.is_handed_over = true);
                self.warn_of_deviations(client, &context, &values, &new);
                self.note_applied(client, &mut private, &new.wanted, &values, &config);
                return conclude(&context, self.stored(&context, &values, private), None);
            }
            Err(error) => error,
        };

        private.unfinished = Self::unfinished(&context, &error, true, attempt.earlier());
        let mut values = planned.clone();
        let error = match (attempt.started().id, private.unfinished.as_ref().and_then(|left| left.operation.clone())) {
            (Some(id), _) => {
                Identity::Known(id.clone()).write_into(&mut values);
                let (current, error) = self.inspect(client, &context, &id, &values, error).await;
                values = current.filter(|_| private.unfinished.is_none()).unwrap_or(values);
                error
            }
            (None, Some(operation)) => {
                Identity::Awaited(operation).write_into(&mut values);
                error
            }
            (None, None) => {
                return conclude(&context, Stored::default(), [self.nothing_to_keep(&context, &attempt, error)]);
            }
        };
        attempt.update(|entry| entry.is_handed_over = true);
        let subject = context.subject();
        let ending = if error.cause() == Cause::Interrupted {
            // An error would taint it, and the next apply would delete what is on its way to being fine.
            Diagnostic::warning(
                format!("The {subject} is still being created"),
                "It is in state. Apply again to wait for it.",
            )
        } else {
            let exists =
                format!("The {} is recorded in state as tainted; the next apply replaces it.", self.declaration.noun);
            let way_out = if private.unfinished.is_some() { " To wait for it instead, untaint it first." } else { "" };
            self.failure(Phase::Create, &context, error, &(exists + way_out))
        };
        conclude(&context, self.stored(&context, &values, private), [ending])
    }

    fn nothing_to_keep(&self, context: &Context, attempt: &Attempt<'_>, error: Error) -> Diagnostic {
        if error.is_in_doubt() && attempt.entry().is_some() {
            let exists =
                "The platform may have accepted the request. Apply again in this directory to find out and carry on.";
            return self.failure(Phase::Create, context, error, exists);
        }
        attempt.discard();
        self.failure(Phase::Create, context, error, "Nothing was created.")
    }

    async fn bring_up(
        &self,
        client: &C,
        context: &Context,
        attempt: &Attempt<'_>,
        new: &Change<'_>,
        planned: &Value,
    ) -> Result<Value> {
        let on_object = |id| attempt.update(|entry| entry.started.id = Some(id));
        let id = self.see_through(client, context, attempt.started(), &attempt.earlier(), new, &on_object).await?;
        self.await_usable(client, context, &id, planned).await
    }

    /// Reads a new object until it can be used.
    pub(super) async fn await_usable(&self, client: &C, context: &Context, id: &Id, planned: &Value) -> Result<Value> {
        let look = || async {
            let (values, reply) = self.read_back(client, context, id, planned).await?;
            Ok(match self.steps.readiness(&reply)? {
                Readiness::Pending(status) => Progress::Pending(status),
                Readiness::Usable | Readiness::Impaired => {
                    self.warn_of_ailments(context, &reply);
                    Progress::Done(values)
                }
            })
        };
        context.wait(look).await
    }

    /// Waits for a create's operation and runs the resource's last steps. `on_object` learns the id first.
    pub(super) async fn see_through(
        &self,
        client: &C,
        context: &Context,
        started: Started,
        earlier: &[Id],
        new: &Change<'_>,
        on_object: &(dyn Fn(Id) + Sync),
    ) -> Result<Id> {
        let id = std::sync::OnceLock::new();
        let learn = |found: Id| on_object(id.get_or_init(|| found).clone());
        started.id.map(learn);
        if let Some(operation) = started.operation {
            let outcome = context.follow(client, operation, learn).await;
            // A failed operation may leave a half-made object behind without naming it.
            if outcome.as_ref().is_err_and(|error| error.cause() == Cause::Final) && id.get().is_none() {
                match self.newcomer(client, context, &new.wanted, earlier).await {
                    Ok(remains) => remains.into_iter().for_each(learn),
                    Err(doubt) => {
                        context.warn(format!("A half-made {} may be left", context.subject()), doubt.to_string())
                    }
                }
            }
            outcome?;
        }
        if id.get().is_none() {
            self.await_newcomer(client, context, &new.wanted, earlier).await?.map(learn);
        }
        let nameless = || Error::garbled("The platform reported success without naming the new object.");
        let id = id.get().cloned().ok_or_else(nameless)?;
        let object = Object::new(self.declaration, context, id, with_stored(context, &new.wanted));
        self.steps.finish(client, context, &object, new).await?;
        Ok(object.id)
    }

    /// Says so if the platform accepted a value and then reports another.
    pub(super) fn warn_of_deviations(&self, client: &C, context: &Context, result: &Value, change: &Change<'_>) {
        let is_foreign = |map: &str, key: &str| client.is_foreign_entry(map, key);
        let again =
            Planner { is_foreign: &is_foreign, ..Planner::PLAIN }.object(self.attributes(), result, &change.wanted);
        let found = differences(self.attributes(), result, &again).into_iter().map(|difference| difference.name);
        let names: Vec<_> = found.filter(|name| change.touches(name) && change.is_configured(name)).collect();
        if !names.is_empty() {
            let detail = format!("It differs in {}, as the next plan will show.", names.join(", "));
            context.warn(format!("The {} is not quite as configured", context.subject()), detail);
        }
    }
}
