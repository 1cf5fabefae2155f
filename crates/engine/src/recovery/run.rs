//! One run of the CLI, as all the provider instances in this process see it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use flotilla_plugin::Value;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio::sync::OnceCell;

use super::{ConfigurationFacts, Journal, Removals, StateFile};
use crate::{Environment, Error, Id, Result};

/// The settings with which backends say where a state is. Their others can be credentials, which change between runs
/// and must not be hashed.
const STATE_PLACE: [&str; 13] = [
    "address",
    "bucket",
    "container_name",
    "hostname",
    "key",
    "namespace",
    "organization",
    "path",
    "prefix",
    "schema_name",
    "secret_suffix",
    "storage_account_name",
    "workspaces",
];

/// The means to ask the CLI for the state.
#[derive(Clone)]
pub struct Cli {
    /// The CLI's own executable, and never a script of the user's.
    pub program: PathBuf,
    /// All of its environment, which may say where the state is and hold the backend's credentials.
    pub variables: BTreeMap<OsString, OsString>,
    /// The command's `-var` and `-var-file` options, with which OpenTofu may find or decrypt the state.
    pub var_options: Vec<String>,
}

/// A value that the platform has changed in an object, and that its plan leaves so.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct KeptDrift {
    /// The object's id.
    pub parent: String,
    pub configured: String,
    pub kept: String,
}

pub struct Run {
    pub environment: Environment,
    pub journal: Journal,
    /// The state file, if it is known to be a local one.
    pub local_state: Option<PathBuf>,
    /// Whether this run will refresh all of the state, at a pace that the user has not set.
    pub refreshes_everything: bool,
    pub removals: Removals,
    /// `None` if the CLI cannot be seen.
    pub configuration: Option<Box<dyn ConfigurationFacts>>,
    cli: Option<Cli>,
    data_directory: PathBuf,
    /// The objects that the CLI has shown to be in state, or that this run has made.
    known: Mutex<BTreeSet<(&'static str, Id)>>,
    kept_drift: Mutex<BTreeSet<KeptDrift>>,
    saved_state: OnceCell<Result<Arc<StateFile>>>,
}

impl Run {
    pub fn new(environment: Environment, cli: Option<Cli>) -> Self {
        let (data_directory, journal) = (environment.data_directory(), Journal::new(environment.journal_directory()));
        Self {
            environment,
            journal,
            local_state: None,
            refreshes_everything: false,
            removals: Removals::Unknown,
            configuration: None,
            cli,
            data_directory,
            known: Mutex::default(),
            kept_drift: Mutex::default(),
            saved_state: OnceCell::new(),
        }
    }

    pub fn data_directory(&self) -> &std::path::Path {
        &self.data_directory
    }

    pub fn workspace(&self) -> String {
        let chosen = self.environment.variable("TF_WORKSPACE").map(str::to_owned);
        let chosen = chosen.or_else(|| std::fs::read_to_string(self.data_directory.join("environment")).ok());
        chosen.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).unwrap_or_else(|| "default".into())
    }

    /// The backend that `init` recorded, with its `type` and `config`; null if there is none.
    pub fn backend(&self) -> Json {
        let recorded = std::fs::read(self.data_directory.join("terraform.tfstate")).unwrap_or_default();
        serde_json::from_slice::<Json>(&recorded).unwrap_or_default()["backend"].clone()
    }

    /// What two creates share if one may stand in for the other: the state, the account, the type and the arguments.
    pub(crate) fn fingerprint(&self, account: &str, type_name: &str, public: &Value, whole: &Value) -> String {
        let backend = self.backend();
        let place = STATE_PLACE.map(|setting| &backend["config"][setting]);
        let file =
            self.local_state.as_ref().map(|path| path.strip_prefix(self.environment.directory()).unwrap_or(path));
        let state = json!([backend["type"], place, file.map(|path| path.to_string_lossy()), self.workspace()]);
        // The sandbox is one account, although its port differs from run to run.
        let account = if self.environment.is_sandbox() { "sandbox" } else { account };
        let hash = |arguments: &Value, bytes| {
            let facts = json!([state, account, type_name, arguments.to_json()]).to_string();
            hex::encode(&aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, facts.as_bytes()).as_ref()[..bytes])
        };
        // Two bytes notice an edited password, and are far too few to recover it from.
        hash(public, 16) + &hash(whole, 2)
    }

    /// Notes that an object is in state, which ends the journal's concern with it.
    pub(crate) fn saw_in_state(&self, type_name: &'static str, id: &Id) {
        self.made(type_name, id);
        self.journal.forget(type_name, id);
    }

    pub(crate) fn made(&self, type_name: &'static str, id: &Id) {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).insert((type_name, id.clone()));
    }

    pub(crate) fn knows(&self, type_name: &'static str, id: &Id) -> bool {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).contains(&(type_name, id.clone()))
    }

    pub(crate) fn keep_drift(&self, drift: KeptDrift) {
        self.kept_drift.lock().unwrap_or_else(PoisonError::into_inner).insert(drift);
    }

    pub(crate) fn kept_drift(&self) -> Vec<KeptDrift> {
        self.kept_drift.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Whether some resource instance already stands for the object with these ids. The calls that a provider gets do
    /// not settle that: `-target` and saved plans skip objects, so the whole state is consulted.
    pub(crate) async fn is_managed(&self, type_name: &'static str, ids: &[Id]) -> Result<bool> {
        if ids.iter().any(|id| self.knows(type_name, id)) {
            return Ok(true);
        }
        let state = self.saved_state().await?;
        Ok(ids.iter().any(|id| state.holds(type_name, id)))
    }

    /// The saved state, whatever the backend, as it is when it is first asked for.
    pub async fn saved_state(&self) -> Result<Arc<StateFile>> {
        self.saved_state.get_or_init(|| async { self.load_state().await.map(Arc::new) }).await.clone()
    }

    /// For a CLI that has ended with an error, which may be that it could not save: the journal lets go of just what
    /// the state turns out to have.
    pub async fn forget_what_is_saved(&self) {
        if let Ok(Ok(state)) = tokio::time::timeout(Duration::from_secs(10), self.load_state()).await {
            self.journal.forget_all(|type_name, id| state.holds(type_name, id));
        }
    }

    async fn load_state(&self) -> Result<StateFile> {
        let Some(path) = &self.local_state else { return self.pull_state().await };
        let mut bytes = std::fs::read(path).ok();
        // The CLI empties the file for a moment whenever it saves.
        if bytes.as_ref().is_some_and(Vec::is_empty) {
            tokio::time::sleep(Duration::from_millis(100)).await;
            bytes = std::fs::read(path).ok();
        }
        match StateFile::parse(&bytes.unwrap_or_default()) {
            // The CLI can read a state that is encrypted or in an old format.
            Err(_) => self.pull_state().await,
            parsed => parsed,
        }
    }

    /// Asks the CLI for the state as it is now.
    pub async fn pull_state(&self) -> Result<StateFile> {
        let cli = self.cli.as_ref().ok_or_else(|| Error::new("The CLI's executable could not be identified."))?;
        match self.pull_with(cli, &[]).await {
            // Older CLIs refuse those options here, so they come second.
            Err(error) if !cli.var_options.is_empty() => self.pull_with(cli, &cli.var_options).await.or(Err(error)),
            pulled => pulled,
        }
    }

    async fn pull_with(&self, cli: &Cli, options: &[String]) -> Result<StateFile> {
        let mut command = tokio::process::Command::new(&cli.program);
        command.args(["state", "pull", "-no-color"]).args(options);
        command.env_clear().envs(&cli.variables).current_dir(self.environment.directory());
        command.stdin(Stdio::null()).kill_on_drop(true);
        for variable in ["TF_CLI_ARGS", "TF_LOG", "TF_LOG_PATH"] {
            command.env_remove(variable);
        }
        let output = command.output().await.map_err(|error| Error::from_source("Cannot run `state pull`", &error))?;
        if !output.status.success() {
            return Err(Error::new(format!("`state pull` failed: {}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        StateFile::parse(&output.stdout)
    }
}
