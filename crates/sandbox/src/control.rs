//! The state of a running sandbox, and the ways to look at it and meddle with it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::exchange::{Reply, Request};
use crate::faults::{Effect, Fault};
use crate::simulator::Simulator;
use crate::store::{Record, Store};
use crate::world::{COUNTER, Mishap, Settings, World};

const MOST_LOGGED_REQUESTS: usize = 20_000;
const MOST_SAVED_REQUESTS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedRequest {
    pub platform: String,
    /// Milliseconds since 1970.
    pub time: i64,
    pub method: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    /// All but `authorization`.
    pub headers: BTreeMap<String, String>,
    /// JSON if it is JSON, and otherwise text.
    pub body: Json,
    /// `None` if no reply was sent.
    pub status: Option<u16>,
    /// Whether it changed or removed an object.
    pub is_write: bool,
}

pub struct Control {
    pub(crate) simulators: Vec<Box<dyn Simulator>>,
    state: Mutex<State>,
}

struct State {
    store: Store,
    settings: Settings,
    faults: Vec<Fault>,
    dice: fastrand::Rng,
    requests: VecDeque<LoggedRequest>,
}

/// What a sandbox keeps from one start to the next beside its objects.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    settings: Settings,
    faults: Vec<Fault>,
    requests: VecDeque<LoggedRequest>,
}

impl Session {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }
}

/// What becomes of a connection after a request.
pub(crate) enum Outcome {
    Reply(Reply),
    Close,
    Silence,
}

impl Control {
    pub(crate) fn new(simulators: Vec<Box<dyn Simulator>>, store: Store, session: Session) -> Self {
        let Session { settings, faults, requests } = session;
        // Seeded, so that a run with random faults can be repeated.
        let dice = fastrand::Rng::with_seed(1);
        Self { simulators, state: Mutex::new(State { store, settings, faults, dice, requests }) }
    }

    /// With the faults that have yet to strike, and the latest requests less their contents.
    pub(crate) fn session(&self) -> Session {
        let state = self.now();
        let outline = |request: &LoggedRequest| LoggedRequest {
            query: Vec::new(),
            headers: BTreeMap::new(),
            body: Json::Null,
            ..request.clone()
        };
        Session {
            settings: state.settings.clone(),
            faults: state.faults.iter().filter(|fault| fault.fired < fault.times).cloned().collect(),
            requests: state.requests.iter().rev().take(MOST_SAVED_REQUESTS).rev().map(outline).collect(),
        }
    }

    /// Forgets every object, fault and request, and restores the settings. Ids are still never given twice.
    pub fn reset(&self) {
        let mut state = self.now();
        let records: Vec<_> = state.store.all().filter(|record| record.kind != COUNTER).cloned().collect();
        records.iter().for_each(|record| drop(state.store.remove(&record.platform, &record.kind, &record.id)));
        state.save();
        (state.settings, state.faults, state.requests) = Default::default();
    }

    /// The state, brought up to the present. Time passes only when somebody looks.
    fn now(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Timestamp::now();
        for simulator in &self.simulators {
            let mut world = state.world(simulator.platform(), None);
            while let Some(event) = world.next_event(now) {
                simulator.advance(&mut world, &event);
            }
        }
        state.save();
        state
    }

    pub(crate) fn answer(&self, simulator: &dyn Simulator, request: &Request) -> Outcome {
        let (platform, mut state) = (simulator.platform(), self.now());
        let State { faults, dice, .. } = &mut *state;
        let struck = faults.iter_mut().position(|fault| fault.strikes(platform, request, dice));
        let effect = struck.map(|at| faults[at].effect.clone());
        let mut is_write = false;
        let mut handle = |mishap| {
            let reply = simulator.handle(&mut state.world(platform, mishap), request).unwrap_or_else(|refusal| refusal);
            is_write = state.store.has_live_changes();
            state.store.commit().map_or_else(|_| simulator.failure(500), |()| reply)
        };
        let outcome = match effect {
            None => Outcome::Reply(handle(None)),
            Some(Effect::Spoil(damage)) => Outcome::Reply(damage.spoil(handle(None))),
            Some(Effect::LoseEachField) => {
                let reply = handle(None);
                Outcome::Reply(match struck {
                    Some(at) => state.faults[at].lose_field(request, reply),
                    None => reply,
                })
            }
            Some(Effect::FailOperation) => Outcome::Reply(handle(Some(Mishap::Failure))),
            Some(Effect::NoCapacity) => Outcome::Reply(handle(Some(Mishap::NoCapacity))),
            Some(Effect::Throttle { retry_after }) => {
                Outcome::Reply(simulator.failure(429).header("retry-after", retry_after))
            }
            Some(Effect::Status(status)) => Outcome::Reply(simulator.failure(status)),
            Some(Effect::Reply { status, body, headers }) => {
                Outcome::Reply(Reply { status, headers: headers.into_iter().collect(), body: body.into() })
            }
            Some(Effect::DropRequest) => Outcome::Close,
            Some(Effect::HoldRequest) => Outcome::Silence,
            Some(after_commit @ (Effect::StatusAfterCommit(_) | Effect::DropReply | Effect::HoldReply)) => {
                handle(None);
                match after_commit {
                    Effect::StatusAfterCommit(status) => Outcome::Reply(simulator.failure(status)),
                    Effect::DropReply => Outcome::Close,
                    _ => Outcome::Silence,
                }
            }
        };
        state.log(platform, request, &outcome, is_write);
        outcome
    }

    /// The objects that users have made and not deleted.
    pub fn objects(&self) -> Vec<Record> {
        self.now().store.all().filter(|record| record.is_live).cloned().collect()
    }

    /// All that is stored, the parts of objects and the remains of deleted ones too.
    pub fn records(&self) -> Vec<Record> {
        self.now().store.all().cloned().collect()
    }

    /// Stores an object as it is given, in place of any with its id.
    pub fn put(&self, record: Record) {
        let mut state = self.now();
        state.store.put(record);
        state.save();
    }

    /// Changes an object behind the client's back, with a JSON merge patch. `None` if there is no such object.
    pub fn edit(&self, platform: &str, kind: &str, id: &str, patch: &Json) -> Option<Record> {
        let mut state = self.now();
        let mut record = state.store.get(platform, kind, id)?.clone();
        json_patch::merge(&mut record.body, patch);
        state.store.put(record.clone());
        state.save();
        Some(record)
    }

    /// Removes an object without trace. `None` if there is no such object.
    pub fn remove(&self, platform: &str, kind: &str, id: &str) -> Option<Record> {
        let mut state = self.now();
        let removed = state.store.remove(platform, kind, id);
        state.save();
        removed
    }

    pub fn requests(&self) -> Vec<LoggedRequest> {
        self.now().requests.iter().cloned().collect()
    }

    /// The logged requests, after which the log starts afresh.
    pub fn take_requests(&self) -> Vec<LoggedRequest> {
        self.now().requests.drain(..).collect()
    }

    pub fn inject(&self, fault: Fault) {
        self.now().faults.push(fault);
    }

    pub fn faults(&self) -> Vec<Fault> {
        self.now().faults.clone()
    }

    /// Removes every fault, and gives them with their counts.
    pub fn clear_faults(&self) -> Vec<Fault> {
        std::mem::take(&mut self.now().faults)
    }

    pub fn settings(&self) -> Settings {
        self.now().settings.clone()
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.now().settings);
    }
}

impl State {
    fn world(&mut self, platform: &'static str, mishap: Option<Mishap>) -> World<'_> {
        World { settings: &self.settings, now: Timestamp::now(), mishap, platform, store: &mut self.store }
    }

    fn save(&mut self) {
        if let Err(error) = self.store.commit() {
            eprintln!("flotilla: the sandbox cannot save its objects: {error}");
        }
    }

    fn log(&mut self, platform: &str, request: &Request, outcome: &Outcome, is_write: bool) {
        if self.requests.len() == MOST_LOGGED_REQUESTS {
            self.requests.pop_front();
        }
        let headers = request.headers.iter().filter(|(name, _)| *name != "authorization");
        self.requests.push_back(LoggedRequest {
            platform: platform.to_owned(),
            time: Timestamp::now().as_millisecond(),
            method: request.method.clone(),
            path: request.path().to_owned(),
            query: request.query.clone(),
            headers: headers
                .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
                .collect(),
            body: request.json().unwrap_or_else(|| String::from_utf8_lossy(&request.body).into()),
            status: if let Outcome::Reply(reply) = outcome { Some(reply.status) } else { None },
            is_write,
        });
    }
}
