//! A file for each object whose settings are being saved and whose roll has not started yet.
//!
//! A run that is killed saves no state, and the next one finds the settings in place. Only this file then tells it
//! from an edit in Spot's console, which must not lead to a roll.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use flotilla_engine::net::escape;
use flotilla_engine::{Environment, Error, Id, Json, Result, json, write_private};

pub struct Intents {
    directory: PathBuf,
}

impl Intents {
    /// They lie beside the engine's journal, which is the directory that CI jobs keep.
    pub fn new(environment: &Environment) -> Self {
        let data = std::env::var_os("TF_DATA_DIR").filter(|directory| !directory.is_empty());
        let data = environment.directory().join(data.unwrap_or_else(|| ".terraform".into()));
        Self { directory: data.join("flotilla-journal") }
    }

    fn path(&self, object: &Id) -> PathBuf {
        self.directory.join(format!("spotinst-roll-{}.json", escape(object.as_str())))
    }

    /// `earlier` holds the ids of the cluster's rolls so far.
    pub fn record(&self, object: &Id, earlier: &[Id]) -> Result<()> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.directory);
        made.map_err(|error| Error::from_source(format!("Cannot write to {}", self.directory.display()), &error))?;
        write_private(&self.path(object), json!({"earlier": earlier}).to_string().as_bytes())
    }

    /// The earlier rolls that were recorded with the object's intent, if it has one.
    pub fn find(&self, object: &Id) -> Option<Vec<Id>> {
        let intent: Json = serde_json::from_slice(&fs::read(self.path(object)).ok()?).ok()?;
        intent["earlier"].as_array()?.iter().map(Id::from_json).collect()
    }

    pub fn discard(&self, object: &Id) {
        // Mostly there is none.
        let _ = fs::remove_file(self.path(object));
    }
}
