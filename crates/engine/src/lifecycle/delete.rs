//! Delete.

use flotilla_plugin::{Applied, Reply, Stored};

use super::{Identity, Lifecycle, Private, conclude};
use crate::schema::Phase;
use crate::{Client, Object};

impl<C: Client> Lifecycle<'_, C> {
    pub(super) async fn delete(&self, client: &C, Applied { prior, planned, .. }: Applied) -> Reply<Stored> {
        let private = Private::parse(&planned.private);
        let context = self.context(Phase::Delete, &prior, &private);
        let deletion = async {
            let id = match Identity::of(&prior)? {
                Identity::Known(id) => Some(id),
                Identity::Awaited(operation) => {
                    let fate = self.identify(client, &context, &operation).await?;
                    let earlier = private.unfinished_create().map(|create| create.earlier.as_slice());
                    self.trace(client, &context, fate, &prior, earlier).await?
                }
            };
            let Some(id) = id else { return Ok(()) };
            self.run.saw_in_state(self.declaration.name, &id);
            self.steps.delete(client, &context, &Object::new(self.declaration, &context, id, prior.clone())).await
        };
        match context.run(deletion).await {
            Ok(()) => conclude(&context, Stored::default(), None),
            Err(error) => {
                let failure = self.failure(Phase::Delete, &context, error, "It stays in state.");
                conclude(&context, self.stored(&context, &prior, private), [failure])
            }
        }
    }
}
