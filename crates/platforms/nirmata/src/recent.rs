//! Replies that spare a later request.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flotilla_engine::Json;

use crate::model::{Class, text};

/// What somebody else does to an object that arguments refer to is overlooked for at most this long.
const SHELF_LIFE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Recent(Mutex<HashMap<&'static str, OfClass>>);

#[derive(Default)]
struct OfClass {
    /// When this client last made, changed or deleted one.
    written: Option<Instant>,
    /// By their question, with the time at which it was asked.
    answers: HashMap<String, (Instant, Vec<Json>)>,
    /// By id, the last look of a create's wait.
    settled: HashMap<String, Json>,
}

impl Recent {
    fn classes(&self) -> MutexGuard<'_, HashMap<&'static str, OfClass>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_write(&self, class: Class) {
        self.classes().entry(class.name).or_default().written = Some(Instant::now());
    }

    pub fn note_answer(&self, class: Class, question: &str, asked: Instant, answer: Vec<Json>) {
        self.classes().entry(class.name).or_default().answers.insert(question.to_owned(), (asked, answer));
    }

    pub fn answer(&self, class: Class, question: &str) -> Option<Vec<Json>> {
        let classes = self.classes();
        let OfClass { written, answers, .. } = classes.get(class.name)?;
        let (asked, answer) = answers.get(question)?;
        (asked.elapsed() < SHELF_LIFE && Some(*asked) > *written).then(|| answer.clone())
    }

    /// Keeps a new object as its wait last saw it, for the read that the engine makes straight afterwards.
    pub fn note_settled(&self, class: Class, object: Json) {
        self.classes().entry(class.name).or_default().settled.insert(text(&object, "id").to_owned(), object);
    }

    pub fn take_settled(&self, class: Class, id: &str) -> Option<Json> {
        self.classes().get_mut(class.name)?.settled.remove(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ADD_ON, CLUSTER};

    #[test]
    fn an_answer_lasts_until_it_is_old_or_a_write_to_its_class_has_overtaken_it() {
        let (recent, asked) = (Recent::default(), Instant::now());
        recent.note_answer(CLUSTER, "old", asked - SHELF_LIFE, Vec::new());
        recent.note_answer(CLUSTER, "edge", asked, Vec::new());
        recent.note_write(ADD_ON);
        assert_eq!(["old", "edge"].map(|question| recent.answer(CLUSTER, question)), [None, Some(Vec::new())]);
        recent.note_write(CLUSTER);
        recent.note_answer(CLUSTER, "edge", asked, Vec::new());
        assert_eq!(recent.answer(CLUSTER, "edge"), None);
    }
}
