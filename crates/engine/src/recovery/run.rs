//! One run of the CLI, as all the provider instances in this process see it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};

use flotilla_plugin::Value;
use serde_json::{Value as Json, json};
use tokio::sync::OnceCell;

use super::{Journal, StateFile};
use crate::{Environment, Error, Id, Result};

pub struct Run {
    pub environment: Environment,
    pub journal: Journal,
    /// The local state file, if this run will refresh all of it, at a pace that the user has not set.
    pub state_to_refresh: Option<PathBuf>,
    /// The CLI's executable, if it is known.
    cli: Option<PathBuf>,
    data_directory: PathBuf,
    /// The objects that the CLI has shown to be in state, or that this run has made.
    known: Mutex<BTreeSet<(&'static str, Id)>>,
    saved_state: OnceCell<Result<Arc<StateFile>>>,
}

impl Run {
    pub fn new(environment: Environment, cli: Option<PathBuf>) -> Self {
        // The CLI's own settings come from the process even under the sandbox, which hides only the platforms'.
        let data_directory = std::env::var_os("TF_DATA_DIR").filter(|directory| !directory.is_empty());
        let data_directory = environment.directory().join(data_directory.unwrap_or_else(|| ".terraform".into()));
        let journal = Journal::new(data_directory.join("flotilla-journal"));
        Self {
            environment,
            journal,
            state_to_refresh: None,
            cli,
            data_directory,
            known: Mutex::default(),
            saved_state: OnceCell::new(),
        }
    }

    pub fn data_directory(&self) -> &std::path::Path {
        &self.data_directory
    }

    pub fn workspace(&self) -> String {
        let chosen = std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
        let chosen = chosen.or_else(|| std::fs::read_to_string(self.data_directory.join("environment")).ok());
        chosen.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).unwrap_or_else(|| "default".into())
    }

    /// The backend that `init` recorded, with its `type` and `config`; null if there is none.
    pub fn backend(&self) -> Json {
        let recorded = std::fs::read(self.data_directory.join("terraform.tfstate")).unwrap_or_default();
        serde_json::from_slice::<Json>(&recorded).unwrap_or_default()["backend"].clone()
    }

    /// What two creates share if one may stand in for the other: the state, the account, the type and the arguments.
    pub(crate) fn fingerprint(&self, account: &str, type_name: &str, public_arguments: &Value) -> String {
        // The backend's other settings can be credentials, which change between runs and must not be hashed.
        let backend = self.backend();
        let place = ["path", "bucket", "key", "prefix", "container_name", "address", "schema_name", "workspaces"];
        let place = place.map(|setting| &backend["config"][setting]);
        // The sandbox is one account, although its port differs from run to run.
        let account = if self.environment.is_sandbox() { "sandbox" } else { account };
        let facts = json!([backend["type"], place, self.workspace(), account, type_name, public_arguments.to_json()]);
        hex::encode(&aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, facts.to_string().as_bytes()).as_ref()[..16])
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

    /// Whether some resource instance already stands for this object. The calls that a provider gets do not settle
    /// that: `-target` and saved plans skip objects, so the CLI is asked for the whole state.
    pub(crate) async fn is_managed(&self, type_name: &'static str, id: &Id) -> Result<bool> {
        if self.knows(type_name, id) {
            return Ok(true);
        }
        Ok(self.saved_state().await?.holds(type_name, id))
    }

    /// The state as `state pull` gives it, whatever the backend, when it is first asked for.
    pub async fn saved_state(&self) -> Result<Arc<StateFile>> {
        self.saved_state.get_or_init(|| async { self.pull_state().await.map(Arc::new) }).await.clone()
    }

    async fn pull_state(&self) -> Result<StateFile> {
        let cli = self.cli.as_ref().ok_or_else(|| Error::new("The CLI's executable could not be identified."))?;
        let mut command = tokio::process::Command::new(cli);
        command
            .args(["state", "pull"])
            .current_dir(self.environment.directory())
            .stdin(Stdio::null())
            .kill_on_drop(true);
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
