//! `flotilla run`: a command as a child, with Flotilla's providers listening for each CLI that it is or starts.

mod addresses;
mod guard;
mod init;
mod nesting;
mod reattach;
mod shims;
mod supervise;
mod survey;
mod vendor;
mod wrapper;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result, bail};
use flotilla_engine::{logging, show_progress};
use flotilla_plugin::unix;
use nesting::{Nesting, Wrapped};
use shims::Shims;
pub use shims::invoked_as_shim;
pub use supervise::witness;

use crate::cli::{Flavor, Invocation, Program, Variables};
use crate::sandbox;

pub async fn run(command: &[OsString], asks_for_sandbox: bool) -> Result<ExitCode> {
    let (name, arguments) = command.split_first().context("name the command, as in: flotilla run -- tofu plan")?;
    let directory = std::env::current_dir()?;
    let outer = Nesting::around_this_process();
    let invoke = |path: &Path| {
        let program = Program::at(path)?;
        Some(Invocation::new(program, arguments, std::env::vars_os().collect(), &directory))
    };
    let mut programs = shims::programs_called(name);
    let mut entered = Vec::new();
    if let Some(wrapped) = programs.first().and_then(|path| outer.wrapping(&invoke(path)?)) {
        // A launcher has led back here, so what it was meant to start is the next program of its name.
        entered = wrapped.entered.clone();
        programs.retain(|path| !entered.contains(&nesting::identify(path)));
    }
    let Some(path) = programs.first() else { bail!("{}", not_found(name)) };
    let invocation = invoke(path);
    entered.push(nesting::identify(path));
    // Terragrunt asks for a version through PATH even if it then starts the CLI by its path.
    if !invocation.as_ref().is_some_and(|invocation| matches!(invocation.subcommand(), "" | "version")) {
        outer.note_use();
    }

    let begins_sandbox = asks_for_sandbox && outer.sandbox.is_none();
    if let Some(invocation) = invocation.as_ref().filter(|invocation| !begins_sandbox && outer.serves(invocation)) {
        let error = unix::replace_process(outer.continued_by(invocation, entered)?);
        return Err(error).with_context(|| format!("cannot run {}", path.display()));
    }

    let sandbox_directory = invocation.as_ref().map_or(&directory, |invocation| &invocation.directory);
    let own_sandbox = if begins_sandbox { Some(sandbox::of_directory(sandbox_directory)?.0) } else { None };
    let sandbox = own_sandbox.as_ref().map(sandbox::variables).or(outer.sandbox);
    let status = match invocation {
        Some(invocation) => run_cli(invocation, sandbox, entered).await?,
        None => run_other(name, arguments, sandbox).await?,
    };
    Ok(unix::exit_code(status).into())
}

fn not_found(name: &OsString) -> String {
    match Flavor::of_file(Path::new(name)) {
        Some(_) => format!(
            "cannot find {}; install OpenTofu (https://opentofu.org/docs/intro/install/) or Terraform",
            name.display()
        ),
        None => format!("cannot find {}; give its path, or put it on PATH", name.display()),
    }
}

/// The variables that aim a client at the sandbox, if the run is under one.
type SandboxVariables = Option<Vec<(String, String)>>;

async fn run_cli(invocation: Invocation, sandbox: SandboxVariables, entered: Vec<String>) -> Result<ExitStatus> {
    // Seeding the random source is slow in some builds, and can be over by the time that the CLI has started.
    tokio::task::spawn_blocking(flotilla_engine::random_hex);
    logging::start(std::env::var_os("TF_LOG_PATH").map(PathBuf::from).as_deref());
    show_progress(
        std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && !invocation.has_option("no-color"),
    );
    let launch = Launch { wrapped: Wrapped::new(&invocation, entered), shims: Shims::of_both_clis()?, sandbox };
    if invocation.subcommand() == "init" && launch.sandbox.is_none() {
        init::initialise(&invocation, &launch).await
    } else {
        wrapper::wrap(invocation, &launch).await
    }
}

/// What every start of a wrapped CLI has in common.
struct Launch {
    wrapped: Wrapped,
    shims: Shims,
    sandbox: SandboxVariables,
}

impl Launch {
    /// The CLI's command, with this value of `TF_REATTACH_PROVIDERS`.
    fn command(&self, invocation: &Invocation, reattached: String) -> Result<tokio::process::Command> {
        let mut wrapped = self.wrapped.clone();
        wrapped.reattached = reattached.clone();
        let mut command = tokio::process::Command::new(&invocation.program.path);
        command.args(&invocation.arguments).env(reattach::VARIABLE, reattached);
        command.envs(Nesting::begin(&self.shims, self.sandbox.clone(), Some(wrapped))?);
        Ok(command)
    }
}

/// Runs anything but a CLI, once. The shims lead each CLI that it starts back to [`run`].
async fn run_other(name: &OsString, arguments: &[OsString], sandbox: SandboxVariables) -> Result<ExitStatus> {
    let shims = Shims::of_every_cli()?;
    let mut command = tokio::process::Command::new(name);
    command.args(arguments);
    let variables: Variables = std::env::vars_os().collect();
    let mut entries = reattach::Entries::of_user(&variables)?;
    if sandbox.is_some() {
        entries.stop_unwrapped_clis();
    }
    if entries.is_empty() {
        command.env_remove(reattach::VARIABLE);
    } else {
        command.env(reattach::VARIABLE, entries.to_string());
    }
    command.envs(Nesting::begin(&shims, sandbox, None)?);
    let status = supervise::supervise(command).await?;
    if !shims.were_used() {
        eprintln!("flotilla: {} gave no work to a tofu or terraform on PATH, so nothing was wrapped.", name.display());
    }
    Ok(status)
}
