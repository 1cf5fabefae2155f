//! A wrapped `init`, which installs a vendor's provider if the lock file names it or something needs it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use anyhow::Result;
use flotilla_engine::Platform;
use flotilla_engine::recovery::Run;

use super::Launch;
use super::addresses::{self, Addresses};
use super::reattach::Entries;
use super::supervise::supervise;
use super::survey::Survey;
use super::vendor::{Demand, Lock};
use crate::cli::Invocation;
use crate::platforms;

const IN_DOUBT: &str = "Every provider is installed, in case it is needed.";

pub async fn initialise(invocation: &Invocation, launch: &Launch) -> Result<ExitStatus> {
    let survey = Survey::take(invocation, &new_run(invocation));
    survey.report_doubts(IN_DOUBT);
    let skipped = not_to_install(invocation, &survey);
    let status = supervise(launch.command(invocation, reattached(invocation, &skipped)?)?).await?;
    if !status.success() || skipped.is_empty() {
        addresses::note_uninstalled(invocation, &skipped);
        return Ok(status);
    }

    // Only now are remote modules there, and a remote state within reach.
    let mut survey = Survey::take(invocation, &new_run(invocation));
    if !invocation.option("backend").any(|value| value == "false") {
        survey.state = survey.pull_state(&new_run(invocation)).await.unwrap_or(survey.state);
    }
    let still_skipped = not_to_install(invocation, &survey);
    let in_use = addresses::in_use(invocation, &survey, &Lock::read(&invocation.directory), false);
    let is_needed = |address: &String| in_use.contains(address) && !still_skipped.contains(address);
    // A launcher is the user's own, and runs once.
    if skipped.iter().any(is_needed) && !invocation.program.is_launcher {
        survey.report_doubts(IN_DOUBT);
        let status = install_rest(invocation, launch, &still_skipped).await?;
        if !status.success() {
            return Ok(status);
        }
    }
    addresses::note_uninstalled(invocation, &still_skipped);
    say_what_is_missing(invocation, &still_skipped);
    Ok(status)
}

/// It is made anew each time, as `init` changes where the state is.
fn new_run(invocation: &Invocation) -> Arc<Run> {
    Arc::new(invocation.run_in(invocation.environment()))
}

fn reattached(invocation: &Invocation, skipped: &Addresses) -> Result<String> {
    let mut entries = Entries::of_user(&invocation.variables)?;
    entries.add_absent(skipped);
    Ok(entries.to_string())
}

/// The addresses in use for which Flotilla is enough.
fn not_to_install(invocation: &Invocation, survey: &Survey) -> Addresses {
    let lock = Lock::read(&invocation.directory);
    let run = new_run(invocation);
    let configuration = &survey.configuration;
    // Under a launcher there is no second try, once the modules have been fetched.
    let is_in_doubt =
        !configuration.doubts.is_empty() || configuration.has_missing_modules && invocation.program.is_launcher;
    let needs_vendor = |platform: &'static Platform| {
        let is_locked = platforms::vendor_addresses(platform).any(|address| lock.has(&address));
        is_in_doubt || is_locked || Demand::of(platform, configuration, &survey.state).needs_vendor(&run)
    };
    let mut addresses = addresses::in_use(invocation, survey, &lock, false);
    addresses.retain(|address| !platforms::of_vendor(address).is_some_and(needs_vendor));
    addresses
}

/// Only `init` installs providers. Its output is shown if it fails; otherwise a pipeline would see it twice.
async fn install_rest(invocation: &Invocation, launch: &Launch, skipped: &Addresses) -> Result<ExitStatus> {
    eprintln!("flotilla: a module or the state needs a vendor's provider, so init runs once more.");
    let mut again = invocation.clone();
    again.arguments = without_from_module(&invocation.arguments);
    let output = tempfile::NamedTempFile::new()?;
    let mut command = launch.command(&again, reattached(invocation, skipped)?)?;
    command.stdin(Stdio::null()).stdout(output.reopen()?);
    let status = supervise(command).await?;
    if !status.success() {
        std::io::stdout().write_all(&std::fs::read(output.path())?)?;
    }
    Ok(status)
}

/// That option works only in an empty directory.
fn without_from_module(arguments: &[OsString]) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        match text.trim_start_matches('-').strip_prefix("from-module") {
            Some("") => drop(rest.next()),
            Some(value) if value.starts_with('=') => {}
            _ => kept.push(argument.clone()),
        }
    }
    kept
}

fn say_what_is_missing(invocation: &Invocation, skipped: &Addresses) {
    let vendors = skipped.iter().filter_map(|address| platforms::of_vendor(address));
    let names: BTreeSet<_> = vendors.map(|platform| platform.name).collect();
    if !names.is_empty() && !invocation.configuration().is_empty() {
        eprintln!(
            "flotilla: the vendor's provider was not installed for {}, as nothing needs it and no lock file names it. \
            To work here without Flotilla too, run an ordinary init and keep the lock file.",
            Vec::from_iter(names).join(", ")
        );
    }
}
