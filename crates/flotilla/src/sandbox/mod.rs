//! `flotilla sandbox`.

mod commands;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flotilla_engine::Environment;
use flotilla_plugin::unix::{Signals, create_private_directory};
use flotilla_sandbox::{Options, Sandbox};

/// Where `run --sandbox` keeps its objects, under the CLI's working directory.
pub const DATA_DIRECTORY: &str = ".flotilla";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    /// Keep objects and credentials here [default: a directory that is removed at the end]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The control API's port; each platform takes one of the next [default: any free ports]
    #[arg(long)]
    port: Option<u16>,
    /// Milliseconds added to every request [default: 0]
    #[arg(long)]
    latency_ms: Option<u64>,
    /// Milliseconds that an asynchronous operation takes [default: 100]
    #[arg(long)]
    operation_ms: Option<u32>,
    #[command(subcommand)]
    command: Option<commands::Command>,
}

/// Makes a sandbox's directory, unless it exists.
pub fn prepare(directory: &Path) -> Result<()> {
    if !directory.exists() {
        create_private_directory(directory)
            .and_then(|()| std::fs::write(directory.join(".gitignore"), "*\n"))
            .with_context(|| format!("cannot create {}", directory.display()))?;
    }
    Ok(())
}

fn start(directory: &Path, port: Option<u16>) -> Result<Sandbox> {
    prepare(directory)?;
    Ok(Sandbox::start(directory, Options { port, ..Options::default() })?)
}

/// The sandbox of a working directory, and the environment that a provider has under it.
pub fn of_directory(directory: &Path) -> Result<(Sandbox, Environment)> {
    let sandbox = start(&directory.join(DATA_DIRECTORY), None)?;
    let environment = Environment::of_process(directory.to_owned()).under_sandbox(variables(&sandbox));
    Ok((sandbox, environment))
}

/// The variables that aim a client at the sandbox.
pub fn variables(sandbox: &Sandbox) -> Vec<(String, String)> {
    sandbox.environment().iter().map(|(name, value)| (name.to_string(), value.clone())).collect()
}

pub async fn sandbox(arguments: Arguments) -> Result<()> {
    if let Some(command) = arguments.command {
        return commands::carry_out(command).await;
    }
    let mut signals = Signals::catch()?;
    let scratch = tempfile::tempdir()?;
    let sandbox = start(&arguments.data.unwrap_or_else(|| scratch.path().join(DATA_DIRECTORY)), arguments.port)?;
    sandbox.control().configure(|settings| {
        settings.latency_ms = arguments.latency_ms.unwrap_or(settings.latency_ms);
        settings.operation_ms = arguments.operation_ms.unwrap_or(settings.operation_ms);
    });
    let export = |(name, value): &(&str, String)| format!("export {name}='{}'\n", value.replace('\'', r"'\''"));
    std::io::stdout().write_all(sandbox.environment().iter().map(export).collect::<String>().as_bytes())?;
    eprintln!("The sandbox is running. Stop it with Ctrl-C.");
    signals.next().await;
    Ok(())
}
