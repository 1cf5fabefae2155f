//! What a command line asks of the CLI.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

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
