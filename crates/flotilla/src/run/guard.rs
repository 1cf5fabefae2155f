//! Keeping the sandbox and real state apart, before the CLI starts. The engine checks each object again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use flotilla_engine::is_from_sandbox;
use flotilla_engine::recovery::{Run, StateFile, StateResource};

use crate::cli::Invocation;
use crate::configuration::Configuration;
use crate::platforms;
use crate::sandbox::{self, DATA_DIRECTORY};

/// Lists the checksums of the sandbox's saved plans, and the lineages of the states that began under it, which may
/// therefore hold other providers' objects too.
const OWN_MARKS: &str = "marks";
const WAY_OUT: &str = "Run it in a copy of the configuration that has no backend and no state.";

/// Refuses anything through which the sandbox could touch real state.
pub fn admit_to_sandbox(invocation: &Invocation, configuration: &Configuration, run: &Run) -> Result<()> {
    if touches_no_state(invocation) {
        return Ok(());
    }
    if let Some(doubt) = configuration.doubts.iter().find(|doubt| doubt.may_set_backend) {
        bail!("the sandbox cannot tell whether there is a backend, as it cannot read {}", doubt.reason);
    }
    let recorded = run.backend();
    let backends = [configuration.backend().map(|(kind, _)| kind), recorded["type"].as_str()];
    if let Some(remote) = backends.into_iter().flatten().find(|kind| *kind != "local") {
        bail!("the sandbox does not work with the {remote} backend, where it would mix with real state. {WAY_OUT}");
    }
    let own = own_marks(invocation);
    // A saved plan brings its own backend and state along.
    if let Some(plan) = applied_plans(invocation).find(|plan| !own.contains(&digest(plan))) {
        bail!(
            "{} was not planned under this sandbox, and could act on real state. Plan again with --sandbox.",
            plan.display()
        );
    }
    let declared = configuration.backend().and_then(|(_, settings)| settings["path"].as_str());
    for (path, state) in local_states(invocation, run, declared) {
        let state = state.with_context(|| format!("the sandbox cannot check {}. {WAY_OUT}", path.display()))?;
        let is_own = own.contains(&state.lineage) || state.managed().any(is_simulated);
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
    Ok(())
}

fn touches_no_state(invocation: &Invocation) -> bool {
    matches!(invocation.subcommand(), "" | "version" | "fmt")
}

/// Notes the states and the plan that a run under the sandbox has left. The states were admitted before it.
pub fn remember_results(invocation: &Invocation, run: &Run, has_planned: bool) -> Result<()> {
    // These bring a state in from elsewhere.
    if matches!(invocation.subcommand(), "init" | "state" | "workspace") || touches_no_state(invocation) {
        return Ok(());
    }
    let states = local_states(invocation, run, None).filter_map(|(_, state)| Some(state.ok()?.lineage));
    let plans = invocation.option("out").filter(|_| has_planned).map(|plan| digest(&invocation.directory.join(plan)));
    let marks: BTreeSet<_> = own_marks(invocation).into_iter().chain(states).chain(plans).collect();
    let lines: String = marks.into_iter().filter(|mark| !mark.is_empty()).map(|mark| mark + "\n").collect();
    let directory = invocation.directory.join(DATA_DIRECTORY);
    sandbox::prepare(&directory)?;
    Ok(flotilla_engine::write_private(&directory.join(OWN_MARKS), lines.as_bytes())?)
}

/// Refuses the sandbox's state early: the engine would do so only after asking for credentials.
pub fn admit_to_reality(invocation: &Invocation, run: &Run) -> Result<()> {
    if !invocation.directory.join(DATA_DIRECTORY).exists() || invocation.subcommand() == "workspace" {
        return Ok(());
    }
    if let Some(plan) = applied_plans(invocation).find(|plan| own_marks(invocation).contains(&digest(plan))) {
        bail!("{} belongs to the sandbox. Add --sandbox, or plan again without it.", plan.display());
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

fn own_marks(invocation: &Invocation) -> BTreeSet<String> {
    let listed = std::fs::read_to_string(invocation.directory.join(DATA_DIRECTORY).join(OWN_MARKS));
    listed.unwrap_or_default().lines().map(str::to_owned).collect()
}

fn applied_plans(invocation: &Invocation) -> impl Iterator<Item = PathBuf> {
    invocation.operand_files().filter(|_| invocation.subcommand() == "apply")
}

fn digest(file: &Path) -> String {
    crate::checksum::of_file(file).unwrap_or_default()
}

fn is_simulated(resource: &StateResource) -> bool {
    resource.instances.iter().all(|instance| is_from_sandbox(&instance.private()))
}

fn source(resource: &StateResource) -> &str {
    resource.provider_addresses().next().unwrap_or_default()
}

/// The existing state files that this command may read or write.
fn local_states(
    invocation: &Invocation,
    run: &Run,
    declared: Option<&str>,
) -> impl Iterator<Item = (PathBuf, Result<StateFile>)> + use<> {
    let written = invocation.option("state-out").map(|path| invocation.directory.join(path));
    let named = invocation.operands().skip(2).filter(|_| invocation.subcommand() == "workspace");
    let workspaces = named.map(str::to_owned).chain([run.workspace()]);
    let paths: Vec<_> =
        written.chain(workspaces.filter_map(|name| invocation.local_state(run, &name, declared))).collect();
    paths.into_iter().filter(|path| path.exists()).map(|path| {
        let state = std::fs::read(&path).map_err(Into::into).and_then(|bytes| Ok(StateFile::parse(&bytes)?));
        (path, state)
    })
}
