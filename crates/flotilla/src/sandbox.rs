//! `flotilla sandbox`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flotilla_plugin::unix::{Signals, create_private_directory};
use flotilla_sandbox::{Options, Sandbox, Settings};

/// Where `run --sandbox` keeps its objects, under the CLI's working directory.
pub const DATA_DIRECTORY: &str = ".flotilla";

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep objects and credentials here [default: a directory that is removed at the end]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The control API's port; each platform takes one of the next [default: any free ports]
    #[arg(long)]
    port: Option<u16>,
    /// Milliseconds added to every request
    #[arg(long, default_value_t = Settings::default().latency_ms)]
    latency_ms: u64,
    /// Milliseconds that an asynchronous operation takes
    #[arg(long, default_value_t = Settings::default().operation_ms)]
    operation_ms: u32,
}

pub fn start(directory: &Path, options: Options) -> Result<Sandbox> {
    if !directory.exists() {
        create_private_directory(directory)
            .and_then(|()| std::fs::write(directory.join(".gitignore"), "*\n"))
            .with_context(|| format!("cannot create {}", directory.display()))?;
    }
    Ok(Sandbox::start(directory, options)?)
}

pub async fn serve(arguments: Arguments) -> Result<()> {
    let mut signals = Signals::catch()?;
    let scratch = tempfile::tempdir()?;
    let directory = arguments.data.unwrap_or_else(|| scratch.path().join(DATA_DIRECTORY));
    let settings =
        Settings { latency_ms: arguments.latency_ms, operation_ms: arguments.operation_ms, ..Settings::default() };
    let sandbox = start(&directory, Options { settings, port: arguments.port })?;
    let export = |(name, value): &(&str, String)| format!("export {name}='{}'\n", value.replace('\'', r"'\''"));
    std::io::stdout().write_all(sandbox.environment().iter().map(export).collect::<String>().as_bytes())?;
    eprintln!("The sandbox is running. Stop it with Ctrl-C.");
    signals.next().await;
    Ok(())
}
