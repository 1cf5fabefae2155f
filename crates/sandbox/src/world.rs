//! One platform's view of the store and the clock.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::store::{Record, Store};

pub(crate) const COUNTER: &str = "counter";
const EVENT: &str = "event";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Added to every request.
    pub latency_ms: u64,
    /// How long an asynchronous operation takes.
    pub operation_ms: u32,
    /// The most items on a page for which the client names no size.
    pub page_size: usize,
    /// Behaviours to switch on, where it is not known which one the real service has.
    pub variants: BTreeSet<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { latency_ms: 0, operation_ms: 100, page_size: 50, variants: BTreeSet::new() }
    }
}

/// How an operation that this request starts is to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mishap {
    Failure,
    NoCapacity,
}

pub struct World<'a> {
    pub settings: &'a Settings,
    /// While an event is carried out, the time for which it was scheduled.
    pub now: Timestamp,
    pub mishap: Option<Mishap>,
    pub(crate) platform: &'static str,
    pub(crate) store: &'a mut Store,
}

impl World<'_> {
    pub fn has_variant(&self, name: &str) -> bool {
        self.settings.variants.contains(name)
    }

    pub fn get(&self, kind: &str, id: &str) -> Option<Json> {
        self.store.get(self.platform, kind, id).map(|record| record.body.clone())
    }

    /// Every record of a kind, live or not, in the order of their ids.
    pub fn list<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Json> {
        self.store.of_kind(self.platform, kind).map(|record| &record.body)
    }

    /// Stores an object that a user has made, and that a destroy must remove.
    pub fn put(&mut self, kind: &str, id: &str, body: Json) {
        self.record(kind, id, body, true);
    }

    /// Stores anything else: an operation, a token, a stock item, the remains of a deleted object.
    pub fn put_aside(&mut self, kind: &str, id: &str, body: Json) {
        self.record(kind, id, body, false);
    }

    fn record(&mut self, kind: &str, id: &str, body: Json, is_live: bool) {
        self.store.put(Record { platform: self.platform.into(), kind: kind.into(), id: id.into(), is_live, body });
    }

    pub fn remove(&mut self, kind: &str, id: &str) -> Option<Json> {
        self.store.remove(self.platform, kind, id).map(|record| record.body)
    }

    /// 1, 2, 3 and so on, never the same twice.
    pub fn next_number(&mut self) -> u64 {
        let number = self.get(COUNTER, "").and_then(|last| last.as_u64()).unwrap_or(0) + 1;
        self.put_aside(COUNTER, "", number.into());
        number
    }

    /// Has the simulator's `advance` called with `event` once this share of an operation's time has passed.
    pub fn schedule(&mut self, share: f64, event: Json) {
        let due = self.now.as_millisecond() + (f64::from(self.settings.operation_ms) * share) as i64;
        let id = format!("{due:015}-{:012}", self.next_number());
        self.put_aside(EVENT, &id, json!({"due": due, "event": event}));
    }

    /// Takes the earliest event that is due by `now`, and sets the clock to its time.
    pub(crate) fn next_event(&mut self, now: Timestamp) -> Option<Json> {
        self.now = now;
        let first = self.store.of_kind(self.platform, EVENT).next()?;
        let due = Timestamp::from_millisecond(first.body["due"].as_i64()?).ok().filter(|due| *due <= now)?;
        self.now = due;
        Some(self.remove(EVENT, &first.id.clone())?["event"].take())
    }
}
