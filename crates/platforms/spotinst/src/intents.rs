//! A file for each object whose settings are being saved and whose roll has not started yet.
//!
//! A run that is killed saves no state, and the next one finds the settings in place. Only this file then tells it
//! from an edit in Spot's console, which must not lead to a roll.

use std::fs;
use std::path::PathBuf;

use flotilla_engine::net::escape;
use flotilla_engine::{Environment, Error, Id, Json, Result, create_private_directory, json, write_private};

const FORMAT: u32 = 1;

pub struct Intents {
    directory: PathBuf,
}

impl Intents {
    /// They lie beside the engine's journal, which is the directory that CI jobs keep.
    pub fn new(environment: &Environment) -> Self {
        Self { directory: environment.journal_directory() }
    }

    fn path(&self, object: &Id) -> PathBuf {
        self.directory.join(format!("spotinst-roll-{}.json", escape(object.as_str())))
    }

    /// `earlier` holds the ids of the cluster's rolls so far.
    pub fn record(&self, object: &Id, earlier: &[Id]) -> Result<()> {
        let made = create_private_directory(&self.directory);
        made.map_err(|error| Error::from_source(format!("Cannot write to {}", self.directory.display()), &error))?;
        write_private(&self.path(object), json!({"format": FORMAT, "earlier": earlier}).to_string().as_bytes())
    }

    /// The earlier rolls that were recorded with the object's intent, if it has one.
    pub fn find(&self, object: &Id) -> Option<Vec<Id>> {
        let intent: Json = serde_json::from_slice(&fs::read(self.path(object)).ok()?).ok()?;
        intent["earlier"].as_array().filter(|_| intent["format"] == FORMAT)?.iter().map(Id::from_json).collect()
    }

    pub fn discard(&self, object: &Id) {
        // Mostly there is none.
        let _ = fs::remove_file(self.path(object));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_of_a_known_format_is_an_intent() {
        let directory = tempfile::tempdir().unwrap();
        let (intents, cluster) = (Intents { directory: directory.path().into() }, Id::new("o-1"));
        intents.record(&cluster, &[Id::new("scr-1")]).unwrap();
        assert_eq!(fs::read_to_string(intents.path(&cluster)).unwrap(), r#"{"earlier":["scr-1"],"format":1}"#);
        assert_eq!(intents.find(&cluster), Some(vec![Id::new("scr-1")]));
        fs::write(intents.path(&cluster), r#"{"earlier":[],"format":2}"#).unwrap();
        assert_eq!(intents.find(&cluster), None);
    }
}
