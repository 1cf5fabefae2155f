//! Refreshing objects before the CLI asks for them.
//!
//! The CLI refreshes ten objects at a time, and children only after their parents, so a large plan mostly waits for
//! round trips. A refresh needs nothing but the object's own state, which the state file has. Each result is used once,
//! and only if the CLI then asks with exactly that state.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flotilla_plugin::{Diagnostic, Kind, Provider, RawState, Reply, Stored, Value, decode, encode};
use futures_util::StreamExt;
use tokio::sync::OnceCell;

use crate::Client;
use crate::instance::Instance;
use crate::recovery::{StateFile, StateInstance};
use crate::release::Answer;

/// Reads under way at once, beside the CLI's own.
pub(crate) const WIDTH: usize = 20;
/// A remote state is worth fetching only if the CLI asks for more objects than it refreshes at once.
const READS_BEFORE_PULL: usize = 10;

type Key = (String, String);
/// `None` once the CLI has got there first.
type Slot = Arc<OnceCell<Option<Refreshed>>>;

/// Kept encoded, which takes a fraction of the memory.
struct Refreshed {
    asked: (Vec<u8>, Vec<u8>),
    state: Vec<u8>,
    private: Vec<u8>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
pub(crate) struct ReadAhead {
    reads: AtomicUsize,
    slots: Mutex<HashMap<Key, Slot>>,
}

impl ReadAhead {
    fn slots(&self) -> MutexGuard<'_, HashMap<Key, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<C: Client> Instance<C> {
    /// The refresh of this object, if it has been made or begun. An early call sets the others going.
    pub(crate) async fn read_earlier(&self, name: &str, stored: &Stored) -> Option<Reply<Stored>> {
        let key = (name.to_owned(), stored.state["id"].text().filter(|_| self.run.refreshes_everything)?.to_owned());
        let reads_first = if self.run.local_state.is_some() { 0 } else { READS_BEFORE_PULL };
        if self.read_ahead.reads.fetch_add(1, Ordering::Relaxed) == reads_first {
            tokio::spawn(self.clone().read_all(key.clone()));
        }
        let slot = self.read_ahead.slots().insert(key, Arc::new(OnceCell::from(None)))?;
        let refreshed = slot.get_or_init(|| async { None }).await.as_ref()?;
        let is_same_question = refreshed.asked == (encode(&stored.state), stored.private.clone());
        let state =
            decode(&refreshed.state, self.value_type(Kind::Resource, name).ok()?).ok().filter(|_| is_same_question)?;
        Some(Reply {
            value: Stored { state, private: refreshed.private.clone() },
            diagnostics: refreshed.diagnostics.clone(),
        })
    }

    /// `asked_for` is an object that the CLI has asked for, which shows that this is the state it works on.
    async fn read_all(self, asked_for: Key) -> Option<()> {
        let setbacks = crate::net::setbacks();
        let state = match &self.run.local_state {
            Some(path) => StateFile::parse(&std::fs::read(path).ok()?),
            None => self.run.pull_state().await,
        };
        let (mut providers, mut queue) = (BTreeSet::new(), Vec::new());
        for resource in state.ok()?.resources {
            if resource.mode == "managed" && self.value_type(Kind::Resource, &resource.type_name).is_ok() {
                providers.extend(resource.providers().map(str::to_owned));
                for object in resource.instances {
                    queue.push(((resource.type_name.clone(), object.id()?), object));
                }
            }
        }
        // A provider instance is not told its alias, so with several it cannot know which objects are its own.
        if providers.len() > 1 || queue.iter().all(|(key, _)| *key != asked_for) {
            return None;
        }
        let is_welcome = |_: &_| std::future::ready(crate::net::setbacks() == setbacks && !self.stop.is_cancelled());
        let instance = &self;
        let read = |(key, object): (Key, StateInstance)| async move {
            let slot = instance.read_ahead.slots().entry(key.clone()).or_default().clone();
            slot.get_or_init(|| instance.refresh_from_file(&key.0, &object)).await;
        };
        futures_util::stream::iter(queue).take_while(is_welcome).for_each_concurrent(WIDTH, read).await;
        Some(())
    }

    async fn refresh_from_file(&self, name: &str, object: &StateInstance) -> Option<Refreshed> {
        let state = self.upgrade(name, RawState::Json(object.attributes.as_ref()?.get().into())).value;
        let mut stored = Stored { state, private: object.private() };
        if let Some(release) = &self.release {
            // The CLI will ask with what is left of this state after the way to it and back.
            let fit = release.fit(Kind::Resource, name)?;
            stored.state = fit.shown_state(stored.state, &Value::Null, Answer::Whole);
            stored = fit.own_stored(stored);
        }
        let asked = (encode(&stored.state), stored.private.clone());
        let Reply { value, diagnostics } = self.lifecycle(name).ok()?.refresh(stored).await;
        Some(Refreshed { asked, state: encode(&value.state), private: value.private, diagnostics })
    }
}
