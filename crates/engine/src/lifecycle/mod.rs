//! The order of steps for every resource, and what reaches state when a step fails.

mod awaited;
mod change;
mod create;
mod delete;
mod draft;
mod inherited_drift;
mod plan;
mod private;
mod query;
mod refresh;
mod review;
mod start;
mod update;

pub use change::Change;
use flotilla_plugin::{Applied, Diagnostic, Reply, Stored, Value};
pub(crate) use private::Private;
use private::Unfinished;
pub use private::{is_from_sandbox, is_own};
pub use query::Query;
pub use review::Review;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use crate::recovery::{Removals, Run};
use crate::schema::{Attribute, Declaration, Phase};
use crate::secret::{redact, withhold};
use crate::values::decode::decode;
use crate::values::plan::Planner;
use crate::values::reconcile::{pass_over_unset, reconcile};
use crate::values::removal::Written;
use crate::{Cause, Client, Context, Dialect, Error, Id, Object, OperationId, Resource, Result};

const NODE_COUNT_INTERVAL: std::time::Duration = std::time::Duration::from_secs(10);

/// One resource type of one provider instance.
pub(crate) struct Lifecycle<'a, C: Client> {
    pub declaration: &'a Declaration,
    pub steps: &'a dyn Resource<C>,
    pub client: Option<&'a C>,
    pub run: &'a Run,
    pub stop: &'a CancellationToken,
}

/// What the `id` in state refers to.
enum Identity {
    Known(Id),
    Awaited(OperationId),
}

impl Identity {
    fn of(values: &Value) -> Result<Self> {
        let advice = "Remove it from state, and import it if it exists.";
        let id = values["id"].text().ok_or_else(|| Error::new("The state holds no id for it.").advise(advice))?;
        Ok(OperationId::from_stand_in(id).map_or_else(|| Self::Known(Id::new(id)), Self::Awaited))
    }

    fn write_into(&self, values: &mut Value) {
        let id = match self {
            Self::Known(id) => id.to_string(),
            Self::Awaited(operation) => operation.stand_in().to_string(),
        };
        set(values, "id", id.into());
    }
}

fn set(values: &mut Value, path: &str, value: Value) {
    if let Some(place) = values.at_mut(path) {
        *place = value;
    }
}

pub(crate) fn unconfigured() -> Error {
    Error::new("The provider block depends on values that are not known until apply.")
        .advise("Apply what it depends on first, with -target.")
}

/// The one place where an error becomes a diagnostic: what failed, why, what exists now, and the next step.
pub(crate) fn diagnose(summary: String, error: &Error, what_exists: &str) -> Diagnostic {
    let ending = [what_exists, error.advice().unwrap_or_default()].join(" ");
    Diagnostic::error(summary, redact(format!("{}\n{}", error.message(), ending.trim()).trim_end()))
}

/// The reply of a call, with the warnings that it gathered and with no secret in any message.
pub(crate) fn conclude<T>(context: &Context, value: T, ending: impl IntoIterator<Item = Diagnostic>) -> Reply<T> {
    let warnings = std::mem::take(&mut context.learnt().warnings);
    let clean = |diagnostic: Diagnostic| Diagnostic {
        summary: redact(&diagnostic.summary),
        detail: redact(&diagnostic.detail),
        ..diagnostic
    };
    Reply { value, diagnostics: warnings.into_iter().chain(ending).map(clean).collect() }
}

fn decode_reply(attributes: &[Attribute], reply: &Json, dialect: &Dialect) -> Result<Value> {
    let reported = decode(attributes, reply, dialect)
        .map_err(|mismatch| Error::garbled(format!("The platform's reply is malformed. {mismatch}.")))?;
    withhold(attributes, &reported);
    Ok(reported)
}

impl<'a, C: Client> Lifecycle<'a, C> {
    pub async fn apply(&self, change: Applied) -> Result<Reply<Stored>, Diagnostic> {
        let client = self.client.ok_or_else(|| diagnose("Cannot apply".into(), &unconfigured(), ""))?;
        if is_from_sandbox(&change.planned.private) && !self.run.environment.is_sandbox() {
            return Err(Diagnostic::error(
                "This plan belongs to the sandbox",
                "Add --sandbox, or plan again without it.",
            ));
        }
        let is_delete = change.planned.state.is_null();
        if let Some(refusal) = Private::parse(&change.planned.private).refusal.filter(|_| !is_delete) {
            let summary = format!("This plan for the {} cannot be applied", self.declaration.subject(&change.config));
            return Err(Diagnostic::error(summary, format!("{refusal}\nNothing was changed.")));
        }
        withhold(self.attributes(), &change.config);
        Ok(match (change.prior.is_null(), is_delete) {
            (_, true) => self.delete(client, change).await,
            (true, false) => self.create(client, change).await,
            (false, false) => self.update(client, change).await,
        })
    }

    fn attributes(&self) -> &'a [Attribute] {
        &self.declaration.attributes
    }

    fn context(&self, phase: Phase, values: &Value, private: &Private) -> Context {
        withhold(self.attributes(), values);
        let allowed = self.declaration.time_allowed(phase, values);
        let mut context = Context::new(self.declaration.subject(values), self.stop.clone(), allowed);
        context.writes_files = phase != Phase::Read || self.run.removals == Removals::Everything;
        context.is_own = private.is_own;
        context.learnt().notes = private.notes.clone();
        context
    }

    /// Takes note of an object that the CLI has in state, and keeps sandbox objects and real ones apart.
    fn admit(&self, stored: &Stored) -> Result<Private, Diagnostic> {
        let private = Private::parse(&stored.private);
        let subject = self.declaration.subject(&stored.state);
        match (private.is_sandbox, self.run.environment.is_sandbox()) {
            (true, false) => Err(Diagnostic::error(
                "This state belongs to the sandbox",
                format!("The {subject} is simulated. Add --sandbox, or use another directory for real objects."),
            )),
            (false, true) => Err(Diagnostic::error(
                "This state holds real objects",
                format!(
                    "The sandbox did not create the {subject}. Run it in a copy of the configuration, without state."
                ),
            )),
            _ => {
                stored.state["id"]
                    .text()
                    .into_iter()
                    .for_each(|id| self.run.saw_in_state(self.declaration.name, &Id::new(id)));
                Ok(private)
            }
        }
    }

    /// Reads the object, and merges it into `stored`. `None` if it is gone.
    async fn read(&self, client: &C, context: &Context, id: &Id, stored: &Value) -> Result<Option<(Value, Json)>> {
        let mut object = Object::new(self.declaration, context, id.clone(), with_stored(context, stored));
        object.values.forget_unknowns();
        let Some(reply) = self.steps.read(client, context, &object).await? else { return Ok(None) };
        let mut reported = decode_reply(self.attributes(), &reply, &C::DIALECT)?;
        if !object.is_import {
            pass_over_unset(self.attributes(), &object.values, &mut reported);
        }
        let mut values = with_stored(context, stored);
        Identity::Known(id.clone()).write_into(&mut values);
        Ok(Some((reconcile(self.attributes(), &values, &reported), reply)))
    }

    /// Reads an object that a write has just left behind. "Gone" is an error that a wait outlasts for a while.
    async fn read_back(&self, client: &C, context: &Context, id: &Id, planned: &Value) -> Result<(Value, Json)> {
        let missing = || {
            Error::new(format!("The platform does not know {id}.")).because(Cause::Refused).answered(404, None, None)
        };
        self.read(client, context, id, planned).await?.ok_or_else(missing)
    }

    /// Runs `work`, now and then counting the object's ready nodes for the reports on its progress.
    async fn counting_nodes<T>(
        &self,
        client: &C,
        context: &Context,
        wanted: &Value,
        id: impl Fn() -> Option<Id>,
        work: impl Future<Output = T>,
    ) -> T {
        let count = async {
            let total = self.declaration.node_count?(wanted)?;
            loop {
                tokio::time::sleep(NODE_COUNT_INTERVAL).await;
                let (Some(id), aside) = (id(), context.aftermath()) else { continue };
                if let Ok(Some((_, reply))) = aside.run(self.read(client, &aside, &id, wanted)).await {
                    context.report_nodes(self.steps.ready_nodes(&reply)?, total);
                }
            }
        };
        tokio::select! {
            result = work => result,
            Some(never) = count => never,
        }
    }

    /// After a failure: the object as it is now if it can be read, and the error with what the object reveals.
    async fn inspect(
        &self,
        client: &C,
        context: &Context,
        id: &Id,
        stored: &Value,
        error: Error,
    ) -> (Option<Value>, Error) {
        let aftermath = context.aftermath();
        match aftermath.run(self.read(client, &aftermath, id, stored)).await {
            Ok(Some((values, reply))) => {
                (Some(values), self.steps.explain(&reply).into_iter().fold(error, Error::noting))
            }
            _ => (None, error),
        }
    }

    fn failure(&self, phase: Phase, context: &Context, error: Error, what_exists: &str) -> Diagnostic {
        let limit = format!("timeouts.{}", phase.name());
        let error = match error.cause() {
            Cause::TimedOut if self.declaration.attribute(&limit).is_some() => {
                error.advise(format!("If it only needs more time, raise {limit}."))
            }
            _ => error,
        };
        diagnose(format!("Could not {} {}", phase.name(), context.subject()), &error, what_exists)
    }

    /// The state to save, with what the steps have stored and noted.
    fn stored(&self, context: &Context, values: &Value, private: Private) -> Stored {
        let notes = context.learnt().notes.clone();
        // Reconciling with a reply that tells nothing turns each unknown into the right kind of nothing.
        let state = reconcile(self.attributes(), &with_stored(context, values), &Value::Unknown);
        Stored {
            state,
            private: Private { notes, refusal: None, is_sandbox: self.run.environment.is_sandbox(), ..private }
                .to_bytes(),
        }
    }

    /// Notes what later plans need to know of an apply that has succeeded.
    fn note_applied(&self, client: &C, private: &mut Private, wanted: &Value, result: &Value, config: &Value) {
        private.is_imported = false;
        private.written = Some(Written::of(self.attributes(), config));
        // A value that the platform has not taken as it was asked to is no edit either.
        private.drift.note(self.attributes(), wanted, result);
        let is_foreign = |map: &str, key: &str| client.is_foreign_entry(map, key);
        let planner = Planner { is_foreign: &is_foreign, ..Planner::PLAIN };
        private.drift.forget_settled(planner, self.attributes(), result, config);
    }

    fn warn_of_ailments(&self, context: &Context, reply: &Json) {
        let ailments = self.steps.ailments(reply);
        if !ailments.is_empty() {
            context.warn(format!("The {} needs attention", context.subject()), ailments.join("\n"));
        }
    }

    /// What is left to do after an error, unless the error says that the work itself has ended.
    fn unfinished(context: &Context, error: &Error, is_create: bool, earlier: Vec<Id>) -> Option<Unfinished> {
        let operation = context.learnt().operation.clone();
        let is_open = operation.is_some() || is_create && error.cause() != Cause::Final;
        is_open.then_some(Unfinished { is_create, operation, failure: None, earlier })
    }
}

fn with_stored(context: &Context, values: &Value) -> Value {
    let mut values = values.clone();
    context.learnt().stored.iter().for_each(|(path, value)| set(&mut values, path, value.clone()));
    values
}
