//! One request in place of many that ask the same.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::{Cause, Error, Result};

/// The latest reply for each key, which all who can do with its age share. A reply is cloned for each of them, so a
/// large one belongs in an `Arc`.
pub struct SharedReads<K, V>(Mutex<BTreeMap<K, Slot<V>>>);

struct Slot<V> {
    /// With the time at which its request was sent.
    reply: Option<(V, Instant)>,
    /// Held by whoever is asking the platform. It keeps the last failure, with the time at which that came.
    asking: Arc<tokio::sync::Mutex<Option<(Error, Instant)>>>,
}

impl<K, V> Default for SharedReads<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord + Clone, V: Clone> SharedReads<K, V> {
    /// The reply to a request that was sent after `since`, which must not lie before the end of any write that the
    /// caller needs to see. `read` runs only if no other call gets such a reply first.
    ///
    /// Those who wait for a read share its failure too, so that they do not each sit out their retries in turn. If a
    /// call is dropped, interrupted or out of time, the next in line reads.
    pub async fn get<F>(&self, key: K, since: Instant, read: impl FnOnce() -> F) -> Result<V>
    where
        F: Future<Output = Result<V>>,
    {
        let asked = Instant::now();
        if let Some(reply) = self.reply(&key, since) {
            return Ok(reply);
        }
        let vacant = || Slot { reply: None, asking: Arc::default() };
        let asking = self.slots().entry(key.clone()).or_insert_with(vacant).asking.clone();
        let mut failure = asking.lock().await;
        if let Some(reply) = self.reply(&key, since) {
            return Ok(reply);
        }
        if let Some((error, _)) = failure.as_ref().filter(|(_, came)| *came > asked) {
            return Err(error.clone());
        }
        let sent = Instant::now();
        let outcome = read().await;
        match &outcome {
            Ok(reply) => _ = self.slots().entry(key).and_modify(|slot| slot.reply = Some((reply.clone(), sent))),
            Err(error) if matches!(error.cause(), Cause::Interrupted | Cause::TimedOut) => {}
            Err(error) => *failure = Some((error.clone(), Instant::now())),
        }
        outcome
    }

    fn reply(&self, key: &K, since: Instant) -> Option<V> {
        self.slots().get(key)?.reply.as_ref().filter(|(_, sent)| *sent > since).map(|(reply, _)| reply.clone())
    }

    fn slots(&self) -> MutexGuard<'_, BTreeMap<K, Slot<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use tokio::time::{sleep, timeout};

    use super::*;

    /// Answers each request after a second with its number, or the first with a fault.
    #[derive(Default)]
    struct Platform {
        reads: SharedReads<char, u32>,
        requests: Cell<u32>,
        fault: Cell<Option<Cause>>,
    }

    impl Platform {
        async fn get(&self, key: char, since: Instant) -> Result<u32, Cause> {
            let read = || async {
                let number = self.requests.replace(self.requests.get() + 1);
                sleep(Duration::from_secs(1)).await;
                self.fault.take().map_or(Ok(number), |cause| Err(Error::new("fault").because(cause)))
            };
            self.reads.get(key, since, read).await.map_err(|error| error.cause())
        }
    }

    /// A time that lies strictly between what came before and what comes after, however coarse the clock.
    fn moment() -> Instant {
        let tick = || {
            let before = Instant::now();
            std::iter::repeat_with(Instant::now).find(|now| *now > before).unwrap()
        };
        [tick(), tick()][0]
    }

    #[tokio::test(start_paused = true)]
    async fn a_reply_serves_only_those_whose_writes_ended_before_it_was_asked_for() {
        let (platform, start) = (Platform::default(), moment());
        let (early, late) = (|key| platform.get(key, start), || async { platform.get('a', moment()).await });
        let replies = tokio::join!(biased; early('a'), early('a'), early('b'), late(), late());
        assert_eq!(replies, (Ok(0), Ok(0), Ok(1), Ok(2), Ok(2)));
        // Nor does it hold up those who can do with the one before.
        assert_eq!(tokio::join!(biased; late(), early('a')), (Ok(3), Ok(2)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_is_shared_by_those_who_waited_unless_it_is_the_callers_own() {
        for (cause, second) in [(Cause::Unclear, Err(Cause::Unclear)), (Cause::TimedOut, Ok(1))] {
            let (platform, start) = (Platform { fault: Some(cause).into(), ..Platform::default() }, moment());
            assert_eq!(tokio::join!(biased; platform.get('a', start), platform.get('a', start)), (Err(cause), second));
            assert_eq!(platform.get('a', start).await, Ok(1));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_dropped_call_leaves_the_read_to_the_next() {
        let (platform, start) = (Platform::default(), moment());
        let impatient = timeout(Duration::from_millis(500), platform.get('a', start));
        let (first, second) = tokio::join!(biased; impatient, platform.get('a', start));
        assert_eq!((first.ok(), second), (None, Ok(1)));
    }
}
