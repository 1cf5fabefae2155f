//! Refresh and import.

use flotilla_plugin::{Diagnostic, Reply, Stored, Value};

use super::awaited::Fate;
use super::{Identity, Lifecycle, Private, conclude, set};
use crate::schema::{Effect, Phase};
use crate::secret::redact;
use crate::{Client, Context, Object, Outcome, Result};

impl<C: Client> Lifecycle<'_, C> {
    pub async fn refresh(&self, stored: Stored) -> Reply<Stored> {
        let mut private = match self.admit(&stored) {
            Ok(private) => private,
            Err(refusal) => return Reply { value: stored, diagnostics: vec![refusal] },
        };
        let context = self.context(Phase::Read, &stored.state, &private);
        let Some(client) = self.client else {
            context.warn("Some objects were not refreshed", super::unconfigured().message());
            return conclude(&context, stored, None);
        };
        let before = private.clone();
        match context.run(self.observe(client, &context, stored.state.clone(), &mut private)).await {
            Ok(Some(values)) => {
                let mut refreshed = self.stored(&context, &values, private);
                // A refresh that finds nothing new leaves state byte for byte, whoever wrote it.
                if Private::parse(&refreshed.private) == before {
                    refreshed.private = stored.private;
                }
                conclude(&context, refreshed, None)
            }
            Ok(None) => conclude(&context, Stored::default(), None),
            Err(error) => {
                conclude(&context, stored, [self.failure(Phase::Read, &context, error, "The state is unchanged.")])
            }
        }
    }

    async fn observe(
        &self,
        client: &C,
        context: &Context,
        mut values: Value,
        private: &mut Private,
    ) -> Result<Option<Value>> {
        let mut is_running = false;
        if let Some(unfinished) = &mut private.unfinished
            && let Some(operation) = &unfinished.operation
        {
            match client.poll(context, operation).await {
                Ok(report) => {
                    if let (Some(id), Identity::Awaited(_)) = (report.object, Identity::of(&values)?) {
                        Identity::Known(id).write_into(&mut values);
                    }
                    match report.outcome {
                        Outcome::Running(_) => is_running = true,
                        Outcome::Succeeded => {}
                        Outcome::Failed(error) => unfinished.failure = Some(redact(error.message())),
                    }
                }
                // The platform has forgotten the operation, and the object has to speak for itself.
                Err(error) if error.is_not_found() => {}
                Err(error) => return Err(error),
            }
        }
        // The operation has ended well, or has been forgotten, without naming its object.
        if let Some(create) = private.unfinished_create().filter(|create| !is_running && create.failure.is_none())
            && let Identity::Awaited(_) = Identity::of(&values)?
        {
            let Some(id) = self.trace(client, context, Fate::Untold, &values, Some(&create.earlier)).await? else {
                return Ok(None);
            };
            Identity::Known(id).write_into(&mut values);
        }
        let Identity::Known(id) = Identity::of(&values)? else {
            let has_failed = private.unfinished.as_ref().is_some_and(|unfinished| unfinished.failure.is_some());
            return Ok(Some(values).filter(|_| !has_failed));
        };
        let current = self.read(client, context, &id, &values).await?;
        if let Some(unfinished) = private.unfinished.as_mut().filter(|_| !is_running) {
            unfinished.operation = None;
        }
        let ended_update = private.unfinished.take_if(|unfinished| !unfinished.is_create && !is_running);
        if let Some(failure) = ended_update.and_then(|update| update.failure) {
            let summary = format!("An update of the {} failed after its apply had ended", context.subject());
            context
                .warn(summary, format!("{failure}\nThe platform may report values that it did not put into effect."));
        }
        Ok(match private.unfinished_create() {
            // Half-made, the object may report blanks that would read as changes, so state keeps what was asked for.
            Some(_) => Some(values).filter(|_| is_running || current.is_some()),
            None => current.map(|(current, reply)| {
                self.warn_of_ailments(context, &reply);
                if !Object::is_stub(self.declaration, &values) {
                    private.drift.note(self.attributes(), &values, &current);
                }
                current
            }),
        })
    }

    /// The state that importing this id would give; null if there is no such object.
    pub async fn peek(&self, id: &str) -> Result<Value, Diagnostic> {
        let stub = self.import(id)?.state;
        let context = self.context(Phase::Read, &stub, &Private::default());
        let read = async {
            let client = self.client.ok_or_else(super::unconfigured)?;
            self.observe(client, &context, stub.clone(), &mut Private::default()).await
        };
        let found = context.run(read).await.map_err(|error| self.failure(Phase::Read, &context, error, ""))?;
        Ok(found.unwrap_or_default())
    }

    /// A stub with the id, which the CLI then refreshes.
    pub fn import(&self, id: &str) -> Result<Stored, Diagnostic> {
        let name = self.declaration.name;
        let form = self.declaration.import_id.ok_or_else(|| {
            Diagnostic::error(format!("{name} cannot be imported"), "It stands for an action, not for an object.")
        })?;
        if id.trim().is_empty() {
            return Err(Diagnostic::error("The import id is empty", format!("The id of {name} has the form {form}.")));
        }
        let initial = |attribute: &crate::schema::Attribute| match attribute.effect {
            Some(Effect::StateOnly) => attribute.planned_default().clone(),
            _ => Value::Null,
        };
        let mut values: Value =
            self.attributes().iter().map(|attribute| (attribute.name.to_owned(), initial(attribute))).collect();
        set(&mut values, "id", id.trim().into());
        let private = Private { is_imported: true, ..Private::default() };
        Ok(self.stored(&self.context(Phase::Read, &values, &private), &values, private))
    }
}
