//! Passing signals to the CLI exactly once.
//!
//! A second interrupt makes the CLI quit at once and lose whatever it is creating. Ctrl-C and most job runners signal
//! the whole process group, CLI included, while others signal this process alone, and a signal does not say which it
//! was. So a witness sits in the group: if the signal killed it too, the CLI has had its copy.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::Context;
use flotilla_plugin::unix::{Signals, send_signal};
use tokio::process::{Child, Command};
use tokio::time::timeout;

/// How long after this process the rest of its group may get a signal.
const DELIVERY_TIME: Duration = Duration::from_millis(200);

pub async fn supervise(command: Command) -> anyhow::Result<ExitStatus> {
    let program = command.as_std().get_program().to_owned();
    pass_signals(command).await.with_context(|| format!("cannot run {}", program.display()))
}

async fn pass_signals(mut cli: Command) -> io::Result<ExitStatus> {
    let mut signals = Signals::catch()?;
    let mut cli = cli.spawn()?;
    loop {
        let (mut witness, _lifeline) = summon_witness()?;
        let signal = tokio::select! {
            status = cli.wait() => return status,
            signal = signals.next() => signal,
        };
        if timeout(DELIVERY_TIME, witness.wait()).await.is_ok() {
            // `timeout` and the like signal this process and then its group, which is still one request.
            while timeout(DELIVERY_TIME / 4, signals.next()).await.is_ok() {}
        } else if let Some(process) = cli.id() {
            send_signal(process, signal)?;
        }
    }
}

/// The witness lives for as long as the other end of its standard input does.
fn summon_witness() -> io::Result<(Child, impl Sized)> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["internal", "witness"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut witness = command.spawn()?;
    let lifeline = witness.stdin.take();
    Ok((witness, lifeline))
}

pub fn witness() -> io::Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
