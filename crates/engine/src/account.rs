//! A configured provider outside the CLI's calls, for the commands that look at a platform themselves.

use std::time::Duration;

use async_trait::async_trait;
use flotilla_plugin::{Diagnostic, Listed, Reply};
use futures_util::{StreamExt, TryStreamExt};

use crate::instance::Instance;
use crate::lifecycle::{diagnose, unconfigured};
use crate::read_ahead::WIDTH;
use crate::{Client, Context, Id, Result};

const PROBE_TIME: Duration = Duration::from_secs(20);
const LISTING_TIME: Duration = Duration::from_mins(10);

#[async_trait]
pub trait Account: Send + Sync {
    /// Each credential and endpoint, with where it came from.
    fn sources(&self) -> Vec<(&'static str, String)>;

    /// Makes a call that needs a login and changes nothing.
    async fn probe(&self) -> Result<(), Diagnostic>;

    /// Every live object of a resource type, as an import would leave it in state.
    async fn objects(&self, type_name: &str, scope: Option<&str>) -> Reply<Vec<Listed>>;
}

impl<C: Client> Instance<C> {
    async fn attempt<T>(
        &self,
        summary: &str,
        allowed: Duration,
        step: impl AsyncFnOnce(&C, &Context) -> Result<T>,
    ) -> Result<T, Diagnostic> {
        let context = Context::new(summary.into(), self.stop.clone(), allowed);
        let outcome = context.run(async { step(self.client.get().ok_or_else(unconfigured)?, &context).await }).await;
        outcome.map_err(|error| diagnose(summary.into(), &error, ""))
    }

    /// `None` if the object went between the listing and the read.
    async fn as_imported(&self, type_name: &str, id: Id) -> Result<Option<Listed>, Diagnostic> {
        let lifecycle = self.lifecycle(type_name)?;
        let state = lifecycle.peek(id.as_str()).await?;
        let name = lifecycle.declaration.label_in(&state).unwrap_or(id.as_str()).to_owned();
        Ok((!state.is_null()).then(|| Listed { import_id: id.to_string(), name, state }))
    }
}

#[async_trait]
impl<C: Client> Account for Instance<C> {
    fn sources(&self) -> Vec<(&'static str, String)> {
        self.client.get().map(C::sources).unwrap_or_default()
    }

    async fn probe(&self) -> Result<(), Diagnostic> {
        self.attempt("A read-only call failed", PROBE_TIME, async |client, context| client.probe(context).await).await
    }

    async fn objects(&self, type_name: &str, scope: Option<&str>) -> Reply<Vec<Listed>> {
        let found = async {
            let steps = self.lifecycle(type_name)?.steps;
            let list = async |client: &C, context: &Context| steps.list(client, context, scope).await;
            let ids = self.attempt(&format!("Could not list {type_name}"), LISTING_TIME, list).await?;
            let reads = futures_util::stream::iter(ids).map(|id| self.as_imported(type_name, id)).buffered(WIDTH);
            Ok(reads.try_collect::<Vec<_>>().await?.into_iter().flatten().collect::<Vec<_>>())
        };
        found.await.map_or_else(Reply::failed, Reply::from)
    }
}
