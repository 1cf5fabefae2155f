//! `flotilla run`: the CLI as a child, with Flotilla's providers already listening.

mod guard;
mod providers;
mod supervise;
mod vendor;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use std::sync::Arc;

use anyhow::{Context, Result};
use flotilla_engine::recovery::Run;
use flotilla_engine::{Environment, logging, show_progress};
use flotilla_plugin::unix;
use providers::{Providers, REATTACH};
pub use supervise::witness;
use tokio::process::Command;

use crate::invocation::Invocation;
use crate::sandbox;

pub async fn run(command: &[OsString], is_sandbox: bool) -> Result<ExitCode> {
    let invocation = Invocation::parse(command)?;
    // Seeding the random source is slow in some builds, and can be over by the time that the CLI has started.
    tokio::task::spawn_blocking(flotilla_engine::random_hex);
    logging::start(std::env::var_os("TF_LOG_PATH").map(PathBuf::from).as_deref());
    show_progress(
        std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && !invocation.has_option("no-color"),
    );
    let run = invocation.run_in(Environment::of_process(invocation.directory.clone()));
    let status =
        if is_sandbox { in_sandbox(&invocation, &run).await } else { for_real(&invocation, Arc::new(run)).await }?;
    Ok(unix::exit_code(status).into())
}

async fn in_sandbox(invocation: &Invocation, outside: &Run) -> Result<ExitStatus> {
    let sources = guard::admit_to_sandbox(invocation, outside)?;
    let (sandbox, environment) = sandbox::of_directory(&invocation.directory)?;
    let run = Arc::new(invocation.run_in(environment));
    let providers = Providers::listen(&run, &sources, &BTreeMap::new())?;
    let mut cli = cli(invocation, &invocation.arguments, providers.variable(&BTreeSet::new()));
    // Whatever else the CLI starts, such as a provisioner, is aimed at the sandbox too.
    cli.envs(sandbox.environment().to_vec());
    let status = see_through(cli, &run).await?;
    guard::remember_results(invocation, &run, matches!(status.code(), Some(0 | 2)))?;
    if status.code() == Some(1) {
        vendor::explain_absence(invocation, &run, &BTreeMap::new()).await;
    }
    Ok(status)
}

async fn for_real(invocation: &Invocation, run: Arc<Run>) -> Result<ExitStatus> {
    guard::admit_to_reality(invocation, &run)?;
    let arranged = vendor::arrange(invocation, &run).await?;
    let providers = Providers::listen(&run, &BTreeSet::new(), &arranged)?;
    if invocation.subcommand() == "init" {
        return initialise(invocation, &run, &providers).await;
    }
    let status =
        see_through(cli(invocation, &invocation.arguments, providers.variable(&BTreeSet::new())), &run).await?;
    if status.code() == Some(1) {
        vendor::explain_absence(invocation, &run, &arranged).await;
    }
    Ok(status)
}

/// Lets `init` install just those vendors' providers that are needed.
async fn initialise(invocation: &Invocation, run: &Arc<Run>, providers: &Providers) -> Result<ExitStatus> {
    let foreseen = vendor::to_install(invocation, run, false).await;
    let status = see_through(cli(invocation, &invocation.arguments, providers.variable(&foreseen)), run).await?;
    if !status.success() {
        return Ok(status);
    }
    // Only now are the modules there, and a remote state within reach.
    let needed = vendor::to_install(invocation, run, !invocation.option("backend").any(|value| value == "false")).await;
    if needed.is_subset(&foreseen) {
        return Ok(status);
    }
    eprintln!("flotilla: a module or the state needs a vendor's provider, so init runs once more.");
    let again = invocation.arguments.iter().filter(|argument| !argument.to_string_lossy().starts_with("-from-module="));
    see_through(cli(invocation, &again.cloned().collect::<Vec<_>>(), providers.variable(&needed)), run).await
}

fn cli(invocation: &Invocation, arguments: &[OsString], reattached: String) -> Command {
    let mut cli = Command::new(&invocation.cli);
    cli.args(arguments).env(REATTACH, reattached);
    cli
}

async fn see_through(cli: Command, run: &Run) -> Result<ExitStatus> {
    let program = cli.as_std().get_program().to_owned();
    let status = supervise::supervise(cli).await.with_context(|| format!("cannot run {}", program.display()))?;
    match (run.journal.own_run(), status.code()) {
        (Some((name, _)), Some(0)) => run.journal.settle(name),
        (Some(_), Some(_)) => run.forget_what_is_saved().await,
        _ => {}
    }
    Ok(status)
}
