//! Replies that spare a later request.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flotilla_engine::net::SharedReads;
use flotilla_engine::{Json, Result};

use crate::model::{Class, text};

/// What somebody else does to an object that arguments refer to is overlooked for at most this long.
const SHELF_LIFE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Recent {
    /// By class and question.
    answers: SharedReads<(&'static str, String), Vec<Json>>,
    /// By class, when this client last made, changed or deleted one.
    written: Mutex<HashMap<&'static str, Instant>>,
    /// By id, the last look of a new cluster's wait.
    settled: Mutex<HashMap<String, Json>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Recent {
    pub fn note_write(&self, class: Class) {
        locked(&self.written).insert(class.name, Instant::now());
    }

    /// The time after which a question about this class must have been asked for its answer to hold now.
    fn horizon(&self, class: Class, now: Instant) -> Instant {
        let oldest = now.checked_sub(SHELF_LIFE).unwrap_or(now);
        locked(&self.written).get(class.name).map_or(oldest, |written| oldest.max(*written))
    }

    /// Runs `ask`, unless the same question has just had an answer that `will_do`. An answer that would fail a step
    /// must not do, since what was missing may have been made meanwhile.
    pub async fn answer<F: Future<Output = Result<Vec<Json>>>>(
        &self,
        class: Class,
        question: String,
        will_do: impl FnOnce(&[Json]) -> bool,
        ask: impl Fn() -> F,
    ) -> Result<Vec<Json>> {
        let (key, now) = ((class.name, question), Instant::now());
        let answer = self.answers.get(key.clone(), self.horizon(class, now), &ask).await?;
        if will_do(&answer) { Ok(answer) } else { self.answers.get(key, now, ask).await }
    }

    /// Keeps a new cluster as its wait last saw it, for the read that the engine makes straight afterwards. That wait
    /// is not the engine's, because each stage has a time limit of its own.
    pub fn note_settled(&self, cluster: Json) {
        locked(&self.settled).insert(text(&cluster, "id").to_owned(), cluster);
    }

    pub fn take_settled(&self, id: &str) -> Option<Json> {
        locked(&self.settled).remove(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ADD_ON, CLUSTER};

    #[test]
    fn an_answer_lasts_until_it_is_old_or_a_write_to_its_class_has_overtaken_it() {
        let (recent, asked) = (Recent::default(), Instant::now());
        recent.note_write(ADD_ON);
        assert_eq!(recent.horizon(CLUSTER, asked), asked - SHELF_LIFE);
        recent.note_write(CLUSTER);
        assert!(recent.horizon(CLUSTER, Instant::now()) >= asked);
        let later = Instant::now() + SHELF_LIFE * 2;
        assert_eq!(recent.horizon(CLUSTER, later), later - SHELF_LIFE);
    }
}
