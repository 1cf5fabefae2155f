//! Everything that needs Unix: sockets, signals, processes and file modes.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::Pid;
pub use rustix::process::Signal;
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{self as signals, SignalKind};

/// A socket's path has at most 104 bytes on macOS; this leaves room for the names that are added.
const MAX_SOCKET_PARENT_BYTES: usize = 70;

/// A listening socket in a directory that only this user can enter. Both go when it is dropped.
pub struct PrivateSocket {
    listener: UnixListener,
    directory: TempDir,
}

impl PrivateSocket {
    pub fn bind() -> io::Result<Self> {
        let fits = |parent: &PathBuf| parent.is_absolute() && parent.as_os_str().len() <= MAX_SOCKET_PARENT_BYTES;
        let parent = Some(std::env::temp_dir()).filter(fits).unwrap_or_else(|| "/tmp".into());
        let directory = tempfile::Builder::new()
            .prefix("flotilla-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        Ok(Self { listener: UnixListener::bind(directory.path().join("socket"))?, directory })
    }

    pub fn path(&self) -> PathBuf {
        self.directory.path().join("socket")
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.listener.accept().await?.0)
    }
}

/// The signals that ask a program to stop. Once caught, they no longer end this process.
pub struct Signals {
    interrupt: signals::Signal,
    terminate: signals::Signal,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: signals::signal(SignalKind::interrupt())?,
            terminate: signals::signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
        }
    }
}

pub fn send_signal(process: u32, signal: Signal) -> io::Result<()> {
    let process = Pid::from_raw(process.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::kill_process(process, signal)?)
}

/// The code that a shell reports for this status.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).and_then(|code| code.try_into().ok()).unwrap_or(1)
}

/// Ends when the process that is the parent now has died.
pub fn parent_exit() -> impl Future<Output = ()> {
    let parent = parent_id();
    async move {
        while parent_id() == parent {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }
}

/// The parent process, with its executable where the system tells.
pub fn parent() -> (u32, Option<PathBuf>) {
    (parent_id(), fs::read_link(format!("/proc/{}/exe", parent_id())).ok())
}

/// Whether a process exists, or has ended and waits for its parent to notice.
pub fn process_exists(process: u32) -> bool {
    Pid::from_raw(process.cast_signed()).is_some_and(|process| rustix::process::test_kill_process(process).is_ok())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// Creates a directory, and those above it that are missing, for this user alone.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}
