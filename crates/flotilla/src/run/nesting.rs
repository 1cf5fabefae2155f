//! What a run tells the runs inside it, so that a CLI is wrapped once and the sandbox is never left.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::shims::{self, RECORD, Shims};
use super::{SandboxVariables, reattach};
use crate::cli::{Invocation, Variables};

/// Holds a [`Nesting`] in JSON. The directory of shims has a copy, for a command that passes on nothing but `PATH`.
const VARIABLE: &str = "FLOTILLA_RUN";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Nesting {
    pub sandbox: SandboxVariables,
    /// `None` if the command is not a CLI.
    wrapped: Option<Wrapped>,
    shims: PathBuf,
}

/// The command of the CLI that a run wraps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wrapped {
    directory: String,
    subcommand: String,
    /// Given if the program is the CLI itself, which passes no command on. What it starts, such as a provisioner's
    /// command, is then another one, unless that is the very same.
    arguments: Option<Vec<String>>,
    /// The launchers that it has gone through so far.
    pub entered: Vec<String>,
    /// The value of `TF_REATTACH_PROVIDERS` that it was given.
    pub reattached: String,
}

impl Wrapped {
    pub fn new(invocation: &Invocation, entered: Vec<String>) -> Self {
        Self {
            directory: identify(&invocation.directory),
            subcommand: invocation.subcommand().to_owned(),
            arguments: (!invocation.program.is_launcher).then(|| arguments_of(invocation)),
            entered,
            reattached: String::new(),
        }
    }
}

fn arguments_of(invocation: &Invocation) -> Vec<String> {
    invocation.arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect()
}

/// The same text for every path that leads to one file.
pub fn identify(path: &Path) -> String {
    path.canonicalize().as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

impl Nesting {
    /// That of the run which this process is inside. If there is none, it says nothing.
    pub fn around_this_process() -> Self {
        let from_file = || std::fs::read_to_string(shims::directories_in_reach().next()?.join(RECORD)).ok();
        let record = std::env::var(VARIABLE).ok().or_else(from_file);
        record.and_then(|record| serde_json::from_str(&record).ok()).unwrap_or_default()
    }

    /// Tells the run that its command has come by way of Flotilla.
    pub fn note_use(&self) {
        if self.shims.is_dir() {
            shims::note_use(&self.shims);
        }
    }

    /// The variables for the command of a new run.
    pub fn begin(shims: &Shims, sandbox: SandboxVariables, wrapped: Option<Wrapped>) -> Result<Variables> {
        let mut variables = shims.variables.clone();
        // Whatever else the command starts, such as a provisioner, is aimed at the sandbox too.
        variables.extend(sandbox.iter().flatten().map(|(name, value)| (name.into(), value.into())));
        let record = serde_json::to_string(&Self { sandbox, wrapped, shims: shims.directory().to_owned() })?;
        std::fs::write(shims.directory().join(RECORD), &record)?;
        variables.insert(VARIABLE.into(), record.into());
        Ok(variables)
    }

    /// What the run wraps, if that is this same command on its way through a launcher.
    pub fn wrapping(&self, invocation: &Invocation) -> Option<&Wrapped> {
        let wrapped = self.wrapped.as_ref()?;
        let is_same = wrapped.subcommand == invocation.subcommand()
            && wrapped.directory == identify(&invocation.directory)
            && wrapped.arguments.as_ref().is_none_or(|arguments| *arguments == arguments_of(invocation));
        is_same.then_some(wrapped)
    }

    /// Whether the run wraps this command, and its providers are still within the command's reach.
    pub fn serves(&self, invocation: &Invocation) -> bool {
        let reattached = std::env::var(reattach::VARIABLE).unwrap_or_default();
        self.shims.exists() && self.wrapping(invocation).is_some_and(|wrapped| wrapped.reattached == reattached)
    }

    /// The next program of a command that the run already serves.
    pub fn continued_by(&self, invocation: &Invocation, entered: Vec<String>) -> Result<Command> {
        let next = Wrapped::new(invocation, entered);
        let wrapped = self.wrapped.clone().map(|wrapped| Wrapped { reattached: wrapped.reattached, ..next });
        let mut command = Command::new(&invocation.program.path);
        command.args(&invocation.arguments).env(VARIABLE, serde_json::to_string(&Self { wrapped, ..self.clone() })?);
        Ok(command)
    }
}
