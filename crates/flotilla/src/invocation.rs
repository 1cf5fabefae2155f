//! What a command line asks of the CLI.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flotilla_engine::Environment;
use flotilla_engine::recovery::Run;

use crate::configuration::Configuration;

/// `tofu` or else `terraform`, from `PATH`.
pub fn find_cli() -> Option<PathBuf> {
    ["tofu", "terraform"].into_iter().find_map(|name| which::which(name).ok())
}

pub struct Invocation {
    pub cli: PathBuf,
    pub arguments: Vec<OsString>,
    /// Where the CLI will work, after `-chdir`.
    pub directory: PathBuf,
    /// The arguments as text, followed by those that `TF_CLI_ARGS` and its kin add.
    words: Vec<String>,
}

impl Invocation {
    pub fn parse(command: &[OsString]) -> Result<Self> {
        let (cli, arguments) = command.split_first().context("name the CLI, as in: flotilla run -- tofu plan")?;
        let cli = which::which(cli).ok().with_context(|| {
            format!(
                "cannot find {}; install OpenTofu (https://opentofu.org/docs/intro/install/) or Terraform",
                cli.display()
            )
        })?;
        let words = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let mut invocation = Self { cli, arguments: arguments.to_vec(), directory: std::env::current_dir()?, words };
        let added = ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{}", invocation.subcommand())];
        let added = added.iter().filter_map(|name| shlex::split(&std::env::var(name).ok()?));
        invocation.words.extend(added.flatten());
        let chdir = invocation.option("chdir").next().map(str::to_owned);
        invocation.directory.extend(chdir);
        Ok(invocation)
    }

    pub fn in_directory(self, directory: &Path) -> Self {
        Self { directory: directory.to_owned(), ..self }
    }

    /// This invocation as the engine sees it.
    pub fn run_in(&self, environment: Environment) -> Run {
        let mut run = Run::new(environment, Some(self.cli.clone()));
        let narrows = ["target", "exclude", "parallelism"].iter().any(|name| self.has_option(name));
        let refreshes = matches!(self.subcommand(), "plan" | "apply" | "destroy" | "refresh");
        (run.local_state, run.refreshes_everything) =
            (self.local_state(&run, &run.workspace(), None), refreshes && !narrows);
        run
    }

    pub fn configuration(&self, run: &Run) -> Result<Configuration> {
        Configuration::read(&self.directory, run.data_directory(), self.option("test-directory").last())
    }

    /// Where a workspace's state is, unless a remote backend has it. `declared` is the local backend's `path` before `init`.
    pub fn local_state(&self, run: &Run, workspace: &str, declared: Option<&str>) -> Option<PathBuf> {
        let backend = run.backend();
        let setting = |name: &str| backend["config"][name].as_str();
        let usual = if workspace == "default" {
            setting("path").or(declared).unwrap_or("terraform.tfstate").to_owned()
        } else {
            format!("{}/{workspace}/terraform.tfstate", setting("workspace_dir").unwrap_or("terraform.tfstate.d"))
        };
        let is_local = backend["type"].as_str().is_none_or(|kind| kind == "local");
        is_local.then(|| self.directory.join(self.option("state").last().unwrap_or(&usual)))
    }

    /// The files among the operands, such as a saved plan, other than those that an option names.
    pub fn operand_files(&self) -> impl Iterator<Item = PathBuf> {
        let is_option_value = |word: &str| {
            ["var-file", "state", "state-out", "backup"].iter().any(|name| self.option(name).any(|value| value == word))
        };
        let operands = self.operands().skip(1).filter(move |word| !is_option_value(word));
        operands.map(|word| self.directory.join(word)).filter(|path| path.is_file())
    }

    /// Whether any option's name starts like this.
    pub fn has_option(&self, name: &str) -> bool {
        self.words.iter().any(|word| word.starts_with('-') && word.trim_start_matches('-').starts_with(name))
    }

    /// Such as `plan`; empty if there is none.
    pub fn subcommand(&self) -> &str {
        self.operands().next().unwrap_or_default()
    }

    /// The words that are not options, the subcommand first.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    /// The values of an option that takes one, written `-name=value` or `-name value`.
    pub fn option<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().filter_map(move |(at, word)| {
            match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => self.words.get(at + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }
}
