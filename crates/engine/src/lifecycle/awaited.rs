//! Finding the object of a create that an earlier run knew only by its operation.

use flotilla_plugin::Value;

use super::Lifecycle;
use super::start::import_advice;
use crate::{Client, Context, Id, OperationId, Outcome, Progress, Result};

/// What an operation says of its object.
pub(super) enum Fate {
    Named(Id),
    /// It succeeded without naming one, or the platform has forgotten it.
    Untold,
    Failed,
}

impl<C: Client> Lifecycle<'_, C> {
    /// Waits until an operation names its object or ends.
    pub(super) async fn identify(&self, client: &C, context: &Context, operation: &OperationId) -> Result<Fate> {
        let look = || async {
            let report = client.poll(context, operation).await?;
            Ok(match (report.object, report.outcome) {
                (Some(id), _) => Progress::Done(Fate::Named(id)),
                (None, Outcome::Running(stage)) => Progress::Pending(stage),
                (None, Outcome::Succeeded) => Progress::Done(Fate::Untold),
                (None, Outcome::Failed(_)) => Progress::Done(Fate::Failed),
            })
        };
        context.wait(look).await.or_else(|error| if error.is_not_found() { Ok(Fate::Untold) } else { Err(error) })
    }

    /// The operation's object. `earlier` holds the namesakes from before the create, if they are still known.
    ///
    /// Some time after a failure, a namesake may well be one that somebody has made by hand, so it is only pointed out.
    pub(super) async fn trace(
        &self,
        client: &C,
        context: &Context,
        fate: Fate,
        wanted: &Value,
        earlier: Option<&[Id]>,
    ) -> Result<Option<Id>> {
        match (fate, earlier) {
            (Fate::Named(id), _) => return Ok(Some(id)),
            (Fate::Untold, Some(earlier)) if self.knows_earlier_namesakes() => {
                return self.await_newcomer(client, context, wanted, earlier).await;
            }
            _ => {}
        }
        let mut strays = self.steps.namesakes(client, context, wanted).await?;
        strays.retain(|id| !earlier.unwrap_or_default().contains(id) && !self.run.knows(self.declaration.name, id));
        if !strays.is_empty() {
            let summary = format!("An earlier create may have left the {} behind", context.subject());
            context.warn(summary, format!("It is left alone. {}", import_advice(self.declaration, &strays)));
        }
        Ok(None)
    }
}
