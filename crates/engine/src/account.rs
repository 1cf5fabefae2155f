//! A configured provider outside the CLI's calls, for the commands that look at a platform themselves.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use flotilla_plugin::{Diagnostic, Listed, Reply, Value};
use futures_util::{StreamExt, TryStreamExt};

use crate::instance::Instance;
use crate::lifecycle::{conclude, diagnose, unconfigured};
use crate::read_ahead::WIDTH;
use crate::{Client, Context, Id, Json, Result};

const PROBE_TIME: Duration = Duration::from_secs(20);
const LISTING_TIME: Duration = Duration::from_mins(10);
/// The notes in which a listing keeps its places.
const SEARCHED: &str = "searched";
const SKIPPED: &str = "skipped";

#[async_trait]
pub trait Account: Send + Sync {
    /// Each credential and endpoint, with where it came from.
    fn sources(&self) -> Vec<(&'static str, String)>;

    /// Makes a call that needs a login and changes nothing.
    async fn probe(&self) -> Result<(), Diagnostic>;

    /// Every live object of a resource type.
    async fn search(&self, type_name: &str, scope: Option<&str>) -> Result<Listing, Diagnostic>;

    /// The dotted paths of this object's arguments that another object, such as an autoscaler, keeps changing.
    async fn moved_by_others(&self, type_name: &str, state: &Value) -> Result<&'static [&'static str], Diagnostic>;
}

/// What a search for one type found, and where.
pub struct Listing {
    /// Each as an import would leave it in state.
    pub objects: Vec<Listed>,
    /// The compartments or the like that were read, on a platform whose search spans several.
    pub searched: BTreeSet<String>,
    /// Those that may not be read.
    pub skipped: BTreeSet<String>,
    pub warnings: Vec<Diagnostic>,
}

/// For `Resource::list`, where it spans several compartments or the like.
impl Context {
    pub fn searched(&self, place: &str) {
        self.add_place(SEARCHED, place);
    }

    /// Says that a place was left out because it may not be read.
    pub fn skipped(&self, place: &str) {
        self.add_place(SKIPPED, place);
    }

    fn add_place(&self, note: &str, place: &str) {
        let mut learnt = self.learnt();
        if let Json::Array(places) = learnt.notes.entry(note.to_owned()).or_insert(Json::Array(Vec::new())) {
            places.push(place.into());
        }
    }

    fn places(&self, note: &str) -> BTreeSet<String> {
        serde_json::from_value(self.note(note).unwrap_or_default()).unwrap_or_default()
    }
}

impl<C: Client> Instance<C> {
    fn context(&self, summary: &str, allowed: Duration) -> Context {
        Context::new(summary.into(), self.stop.clone(), allowed)
    }

    /// Runs a step that only reads. Nothing is written meanwhile, so all such steps can share their lists.
    async fn attempt<T>(&self, context: &Context, step: impl AsyncFnOnce(&C) -> Result<T>) -> Result<T, Diagnostic> {
        let run = context.run(async { step(self.client.get().ok_or_else(unconfigured)?).await });
        let outcome = context.with_lists_as_old_as(LISTING_TIME, run).await;
        outcome.map_err(|error| diagnose(context.subject().into(), &error, ""))
    }

    /// `None` if the read does not find what the listing named.
    async fn as_imported(&self, context: &Context, type_name: &str, id: Id) -> Result<Option<Listed>, Diagnostic> {
        let lifecycle = self.lifecycle(type_name)?;
        let state = lifecycle.peek(id.as_str()).await?;
        if state.is_null() {
            let detail = "It was listed, but has gone since, or these credentials may not read it.";
            context.warn(format!("Left out the {} {id}", lifecycle.declaration.noun), detail);
            return Ok(None);
        }
        let name = lifecycle.declaration.label_in(&state).unwrap_or(id.as_str()).to_owned();
        Ok(Some(Listed { import_id: id.to_string(), name, state }))
    }

    /// The search as the CLI's `query` takes it.
    pub(crate) async fn objects(&self, type_name: &str, scope: Option<&str>) -> Reply<Vec<Listed>> {
        let Listing { objects, searched, skipped, warnings } = match self.search(type_name, scope).await {
            Ok(listing) => listing,
            Err(failure) => return Reply::failed(failure),
        };
        let mut diagnostics = warnings;
        if !skipped.is_empty() {
            let detail = format!("These do not exist, or may not be read: {}.", Vec::from_iter(skipped).join(", "));
            if searched.is_empty() {
                return Reply::failed(Diagnostic::error(format!("Could not list {type_name}"), detail));
            }
            diagnostics.push(Diagnostic::warning(format!("The list of {type_name} may be incomplete"), detail));
        }
        Reply { value: objects, diagnostics }
    }
}

#[async_trait]
impl<C: Client> Account for Instance<C> {
    fn sources(&self) -> Vec<(&'static str, String)> {
        self.client.get().map(C::sources).unwrap_or_default()
    }

    async fn probe(&self) -> Result<(), Diagnostic> {
        let context = self.context("A read-only call failed", PROBE_TIME);
        self.attempt(&context, async |client| client.probe(&context).await).await
    }

    async fn search(&self, type_name: &str, scope: Option<&str>) -> Result<Listing, Diagnostic> {
        let steps = self.lifecycle(type_name)?.steps;
        let context = self.context(&format!("Could not list {type_name}"), LISTING_TIME);
        let ids = self.attempt(&context, async |client| steps.list(client, &context, scope).await).await?;
        let reads = futures_util::stream::iter(ids).map(|id| self.as_imported(&context, type_name, id));
        let objects: Vec<_> = reads.buffered(WIDTH).try_collect().await?;
        Ok(Listing {
            objects: objects.into_iter().flatten().collect(),
            searched: context.places(SEARCHED),
            skipped: context.places(SKIPPED),
            warnings: conclude(&context, (), None).diagnostics,
        })
    }

    async fn moved_by_others(&self, type_name: &str, state: &Value) -> Result<&'static [&'static str], Diagnostic> {
        let lifecycle = self.lifecycle(type_name)?;
        let summary = format!("Could not tell what else changes {}", lifecycle.declaration.subject(state));
        let context = self.context(&summary, LISTING_TIME);
        self.attempt(&context, async |client| lifecycle.steps.moved_by_others(client, &context, state).await).await
    }
}
