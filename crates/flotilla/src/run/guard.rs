//! Keeping the sandbox and real state apart, before the CLI starts. The engine checks each object again.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flotilla_engine::is_from_sandbox;
use flotilla_engine::recovery::{Run, StateFile, StateResource};

use crate::invocation::Invocation;
use crate::platforms;
use crate::sandbox::DATA_DIRECTORY;

/// Lists the states that began under the sandbox, which may therefore hold other providers' objects too.
const OWN_STATES: &str = "states";
const WAY_OUT: &str = "Run it in a copy of the configuration that has no backend and no state.";

/// Refuses anything through which the sandbox could touch real state. Gives the providers' source addresses.
pub fn admit_to_sandbox(invocation: &Invocation, run: &Run) -> Result<BTreeSet<String>> {
    let configuration = invocation.configuration(run)?;
    let recorded = run.backend();
    let backends = [configuration.backend().map(|(kind, _)| kind), recorded["type"].as_str()];
    if let Some(remote) = backends.into_iter().flatten().find(|kind| *kind != "local") {
        bail!("the sandbox does not work with the {remote} backend, where it would mix with real state. {WAY_OUT}");
    }
    let own_states = std::fs::read_to_string(own_states(invocation)).unwrap_or_default();
    let declared = configuration.backend().and_then(|(_, settings)| settings["path"].as_str());
    for (path, state) in local_states(invocation, run, declared) {
        let state = state.with_context(|| format!("the sandbox cannot check {}. {WAY_OUT}", path.display()))?;
        let is_own = own_states.lines().any(|lineage| lineage == state.lineage) || state.managed().any(is_simulated);
        let is_real = |resource: &&StateResource| {
            !is_simulated(resource) && (!is_own || platforms::of_source(source(resource)).is_some())
        };
        if let Some(StateResource { type_name, name, .. }) = state.managed().find(is_real) {
            bail!("{} holds {type_name}.{name}, which the sandbox did not create. {WAY_OUT}", path.display());
        }
    }

    let sources = configuration.provider_sources();
    let real: Vec<_> =
        sources.iter().filter(|source| platforms::of_source(source).is_none()).map(String::as_str).collect();
    if !real.is_empty() {
        eprintln!("flotilla: these providers are not simulated, and act for real: {}", real.join(", "));
    }
    Ok(sources)
}

/// Notes the states that a run under the sandbox has left, all of which were admitted before it.
pub fn remember_states(invocation: &Invocation, run: &Run) -> Result<()> {
    // These bring a state in from elsewhere.
    if matches!(invocation.subcommand(), "init" | "state" | "workspace") {
        return Ok(());
    }
    let path = own_states(invocation);
    let known = std::fs::read_to_string(&path).unwrap_or_default();
    let current = local_states(invocation, run, None).filter_map(|(_, state)| Some(state.ok()?.lineage));
    let lineages: BTreeSet<_> = known.lines().map(str::to_owned).chain(current).map(|lineage| lineage + "\n").collect();
    Ok(flotilla_engine::write_private(&path, String::from_iter(lineages).as_bytes())?)
}

/// Refuses the sandbox's state early: the engine would do so only after asking for credentials.
pub fn admit_to_reality(invocation: &Invocation, run: &Run) -> Result<()> {
    if !invocation.directory.join(DATA_DIRECTORY).exists() || invocation.subcommand() == "workspace" {
        return Ok(());
    }
    for (path, state) in local_states(invocation, run, None) {
        if state.is_ok_and(|state| state.managed().any(is_simulated)) {
            bail!(
                "{} belongs to the sandbox. Add --sandbox, or use another directory for real objects.",
                path.display()
            );
        }
    }
    Ok(())
}

fn own_states(invocation: &Invocation) -> PathBuf {
    invocation.directory.join(DATA_DIRECTORY).join(OWN_STATES)
}

fn is_simulated(resource: &StateResource) -> bool {
    resource.instances.iter().all(|instance| is_from_sandbox(&STANDARD.decode(&instance.private).unwrap_or_default()))
}

fn source(resource: &StateResource) -> &str {
    resource.provider.rsplit('"').nth(1).unwrap_or_default()
}

/// The existing state files that this command may read or write.
fn local_states(
    invocation: &Invocation,
    run: &Run,
    declared: Option<&str>,
) -> impl Iterator<Item = (PathBuf, Result<StateFile>)> + use<> {
    let written = invocation.option("state-out").map(|path| invocation.directory.join(path));
    let paths: Vec<_> = written.chain(invocation.local_state(run, declared)).collect();
    paths.into_iter().filter(|path| path.exists()).map(|path| {
        let state = std::fs::read(&path).map_err(Into::into).and_then(|bytes| Ok(StateFile::parse(&bytes)?));
        (path, state)
    })
}
