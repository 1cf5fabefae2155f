//! Refreshing objects before the CLI asks for them.
//!
//! The CLI refreshes ten objects at a time, and children only after their parents, so a large plan mostly waits for
//! round trips. A refresh needs nothing but the object's own state, which the state file has. Each result is used once,
//! and only if the CLI then asks with exactly that state.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flotilla_plugin::{Diagnostic, Kind, Provider, RawState, Reply, Stored, decode, encode};
use futures_util::StreamExt;
use tokio::sync::OnceCell;

use crate::Client;
use crate::instance::Instance;
use crate::recovery::StateFile;

/// Reads under way at once, beside the CLI's own.
const WIDTH: usize = 20;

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
pub(crate) struct ReadAhead(OnceLock<Mutex<HashMap<Key, Slot>>>);

impl<C: Client> Instance<C> {
    /// The refresh of this object, if it has been made or begun. The first call sets the others going.
    pub(crate) async fn read_earlier(&self, name: &str, stored: &Stored) -> Option<Reply<Stored>> {
        let key = (name.to_owned(), stored.state["id"].text()?.to_owned());
        let slots = self.read_ahead.0.get_or_init(|| Mutex::new(self.begin_reading(&key).unwrap_or_default()));
        let slot = slots.lock().unwrap_or_else(PoisonError::into_inner).remove(&key)?;
        let refreshed = slot.get_or_init(|| async { None }).await.as_ref()?;
        let is_same_question = refreshed.asked == (encode(&stored.state), stored.private.clone());
        let state =
            decode(&refreshed.state, self.value_type(Kind::Resource, name).ok()?).ok().filter(|_| is_same_question)?;
        Some(Reply {
            value: Stored { state, private: refreshed.private.clone() },
            diagnostics: refreshed.diagnostics.clone(),
        })
    }

    fn begin_reading(&self, first: &Key) -> Option<HashMap<Key, Slot>> {
        let state = StateFile::parse(
            &std::fs::read(self.run.local_state.as_ref().filter(|_| self.run.refreshes_everything)?).ok()?,
        )
        .ok()?;
        let (mut providers, mut slots, mut queue) = (BTreeSet::new(), HashMap::new(), Vec::new());
        let is_served = |name: &str| self.value_type(Kind::Resource, name).is_ok();
        for resource in
            state.resources.into_iter().filter(|resource| resource.mode == "managed" && is_served(&resource.type_name))
        {
            providers.extend(resource.providers().map(str::to_owned));
            for instance in resource.instances {
                let slot = Slot::default();
                slots.insert((resource.type_name.clone(), instance.id()?), slot.clone());
                queue.push((resource.type_name.clone(), instance, slot));
            }
        }
        // A provider instance is not told its alias, so with several it cannot know which objects are its own.
        if providers.len() > 1 || !slots.contains_key(first) {
            return None;
        }
        let instance = self.clone();
        tokio::spawn(async move {
            let setbacks = crate::net::setbacks();
            let is_welcome =
                |_: &_| std::future::ready(crate::net::setbacks() == setbacks && !instance.stop.is_cancelled());
            let objects = futures_util::stream::iter(queue).take_while(is_welcome);
            objects
                .for_each_concurrent(WIDTH, |(name, stored, slot)| {
                    let instance = &instance;
                    async move {
                        slot.get_or_init(|| instance.refresh_from_file(&name, &stored)).await;
                    }
                })
                .await;
        });
        Some(slots)
    }

    async fn refresh_from_file(&self, name: &str, object: &crate::recovery::StateInstance) -> Option<Refreshed> {
        let state = self.upgrade(name, RawState::Json(object.attributes.as_ref()?.get().into())).value;
        let stored = Stored { state, private: STANDARD.decode(&object.private).ok()? };
        let asked = (encode(&stored.state), stored.private.clone());
        let Reply { value, diagnostics } = self.lifecycle(name).ok()?.refresh(stored).await;
        Some(Refreshed { asked, state: encode(&value.state), private: value.private, diagnostics })
    }
}
