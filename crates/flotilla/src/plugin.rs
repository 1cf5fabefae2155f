//! Running as an installed provider, which the CLI starts.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use flotilla_engine::recovery::{Journal, Run};
use flotilla_engine::{Environment, Platform, logging};
use flotilla_plugin::{Ending, unix};

use crate::cli::Invocation;
use crate::platforms;

/// The platform that this process was started as. Only the first argument tells: the executable's own path has any
/// link resolved.
pub fn invoked_as() -> Option<&'static Platform> {
    // The CLI passes no arguments, whereas a provider that starts a helper process does.
    let program = std::env::args_os().next().filter(|_| std::env::args_os().len() == 1)?;
    let name = Path::new(&program).file_name()?.to_str()?.strip_prefix("terraform-provider-")?;
    platforms::named(name.split(['_', '.']).next()?)
}

pub async fn serve(platform: &Platform) -> Result<()> {
    ensure!(flotilla_plugin::started_by_cli(), "this file is a provider, which tofu or terraform starts by itself");
    logging::start(None);
    let cli = unix::parent();
    let environment = Environment::of_process(std::env::current_dir()?);
    let run = Arc::new(match Invocation::of_process(cli) {
        Some(invocation) => invocation.run_in(environment),
        // A script may stand between the CLI and its provider, and must not be asked for the state.
        None => Run::new(environment, None),
    });
    let ending = flotilla_plugin::launch((platform.build)().instantiate(run.clone())).await?;
    // Once the CLI has died, the journal is all that remembers what was created.
    if let Some((name, lock)) = run.journal.own_run().filter(|_| ending == Ending::Dismissed) {
        run.journal.let_go();
        let mut settler = Command::new(std::env::current_exe()?);
        settler.args(["internal", "settle"]).arg(run.journal.directory()).args([name, &cli.to_string()]);
        // The lock goes along as standard input, which keeps the run alive for as long as the settler is.
        settler.stdin(lock.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    }
    Ok(())
}

/// The CLI dismisses a provider before it saves state, so this process stays behind to see the CLI end. Whatever
/// kills the CLI's process group kills it too, and the journal then stays.
pub fn settle(journal: PathBuf, run: &str, cli: u32) {
    const GLANCE: Duration = Duration::from_millis(25);
    while unix::process_exists(cli) {
        std::thread::sleep(GLANCE);
    }
    // If the CLI was killed, its killer may need a moment to get to this process.
    std::thread::sleep(GLANCE);
    // That is where the CLI leaves a state which it could not save.
    if !Path::new("errored.tfstate").exists() {
        Journal::new(journal).settle(run);
    }
}
