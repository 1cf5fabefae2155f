//! A saved plan or a state file that a command is given. Each carries types of its own, whatever the directory holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flotilla_engine::recovery::StateFile;
use flotilla_plugin::{PlannedUpdate, planned_updates};
use zip::ZipArchive;

use crate::configuration::Configuration;

pub struct Saved {
    /// `None` for a state file.
    pub configuration: Option<Configuration>,
    pub state: StateFile,
    /// In a plan, the state before its refresh.
    pub earlier_state: StateFile,
    pub updates: Vec<PlannedUpdate>,
}

impl Saved {
    /// `None` if it is neither, or is encrypted.
    pub fn open(path: &Path) -> Option<Self> {
        if let Ok(archive) = ZipArchive::new(File::open(path).ok()?) {
            return Self::of_plan(archive);
        }
        let state = StateFile::parse(&std::fs::read(path).ok()?).ok()?;
        Some(Self { configuration: None, state, earlier_state: StateFile::default(), updates: Vec::new() })
    }

    fn of_plan(mut archive: ZipArchive<File>) -> Option<Self> {
        let names: Vec<String> = archive.file_names().flatten().map(Into::into).collect();
        let mut read = |name: &str| {
            let mut bytes = Vec::new();
            archive.by_name(name).ok()?.read_to_end(&mut bytes).ok()?;
            Some(bytes)
        };
        let mut modules = BTreeMap::<String, Vec<(PathBuf, Vec<u8>)>>::new();
        for name in &names {
            if let Some((key, file)) = name.strip_prefix("tfconfig/m-").and_then(|rest| rest.split_once('/')) {
                modules.entry(key.to_owned()).or_default().push((file.into(), read(name)?));
            }
        }
        Some(Self {
            configuration: Some(Configuration::of_modules(modules)),
            state: StateFile::parse(&read("tfstate")?).ok()?,
            earlier_state: StateFile::parse(&read("tfstate-prev").unwrap_or_default()).ok()?,
            updates: planned_updates(&read("tfplan")?),
        })
    }
}
