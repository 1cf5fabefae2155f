//! `flotilla run`: the CLI as a child, with Flotilla's providers already listening.

mod guard;
mod supervise;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use flotilla_engine::{Environment, logging};
use flotilla_plugin::{Reattachable, unix};
use flotilla_sandbox::Options;
use serde_json::{Map, Value as Json};
pub use supervise::witness;

use crate::invocation::Invocation;
use crate::platforms::{self, INSTALLED_NAMESPACE, PLATFORMS};
use crate::sandbox::{self, DATA_DIRECTORY};

const REATTACH: &str = "TF_REATTACH_PROVIDERS";

pub async fn run(command: &[OsString], is_sandbox: bool) -> Result<ExitCode> {
    let invocation = Invocation::parse(command)?;
    logging::start(std::env::var_os("TF_LOG_PATH").map(PathBuf::from).as_deref());
    flotilla_engine::show_progress(std::env::var_os("NO_COLOR").is_none() && !invocation.has_option("no-color"));
    let in_environment = |environment| Arc::new(invocation.run_in(environment));
    let mut run = in_environment(Environment::of_process(invocation.directory.clone()));
    let mut cli = tokio::process::Command::new(&invocation.cli);
    cli.args(&invocation.arguments);

    let mut sources = BTreeSet::new();
    let sandbox = if is_sandbox {
        sources = guard::admit_to_sandbox(&invocation, &run)?;
        let sandbox = sandbox::start(&invocation.directory.join(DATA_DIRECTORY), Options::default())?;
        run = in_environment(
            Environment::new(invocation.directory.clone(), sandbox.environment().to_vec()).for_sandbox(),
        );
        // Whatever else the CLI starts, such as a provisioner, is aimed at the sandbox too.
        cli.envs(sandbox.environment().to_vec());
        Some(sandbox)
    } else {
        guard::admit_to_reality(&invocation, &run)?;
        None
    };

    let mut reattached = inherited_providers()?;
    let mut listeners = Vec::new();
    for platform in PLATFORMS {
        let (catalog, run) = (LazyLock::new(platform.build), run.clone());
        let listener = Reattachable::listen(move || catalog.clone().instantiate(run.clone()))
            .context("cannot listen for the CLI")?;
        let installed = format!("{INSTALLED_NAMESPACE}/{}", platform.name);
        let lookalikes = sources
            .iter()
            .filter(|source| platforms::of_source(source).is_some_and(|named| named.name == platform.name));
        let served = platform.sources.iter().copied().chain([installed.as_str()]).chain(lookalikes.map(String::as_str));
        reattached.extend(
            served
                .flat_map(platforms::addresses)
                .map(|address| (address, listener.entry(flotilla_plugin::Protocol::V6))),
        );
        listeners.push(listener);
    }
    cli.env(REATTACH, Json::from(reattached).to_string());

    let status = supervise::supervise(cli).await.with_context(|| format!("cannot run {}", invocation.cli.display()))?;
    // A CLI that was not killed has saved what it was given. Code 11 is its own for a crash.
    if let Some((name, _)) = run.journal.own_run().filter(|_| status.code().is_some_and(|code| code <= 2)) {
        run.journal.settle(name);
    }
    if sandbox.is_some() {
        guard::remember_states(&invocation, &run)?;
    }
    Ok(unix::exit_code(status).into())
}

/// Providers that the user is already running for the CLI to attach to.
fn inherited_providers() -> Result<Map<String, Json>> {
    let inherited = std::env::var(REATTACH).ok().filter(|json| !json.is_empty());
    inherited
        .map_or(Ok(Map::new()), |json| serde_json::from_str(&json))
        .with_context(|| format!("{REATTACH} is not a JSON object"))
}
