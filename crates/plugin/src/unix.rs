//! Everything that needs Unix: sockets, signals, processes and file modes.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::Pid;
pub use rustix::process::Signal;
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{self as signals, SignalKind};

/// The temporary directory where `TMPDIR` names no other.
pub const TEMPORARY_DIRECTORY: &str = "/tmp";
/// A socket's path has at most 104 bytes on macOS; this leaves room for the names that are added.
const MAX_SOCKET_PARENT_BYTES: usize = 70;

/// A new directory that only this user can enter, and whose path is short enough for a socket.
pub fn socket_directory() -> io::Result<TempDir> {
    let fits = |parent: &PathBuf| parent.is_absolute() && parent.as_os_str().len() <= MAX_SOCKET_PARENT_BYTES;
    let parent = Some(std::env::temp_dir()).filter(fits).unwrap_or_else(|| TEMPORARY_DIRECTORY.into());
    tempfile::Builder::new().prefix("flotilla-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

pub async fn connect(socket: &str) -> io::Result<UnixStream> {
    UnixStream::connect(socket).await
}

/// A listening socket in a directory that only this user can enter. Both go when it is dropped.
pub struct PrivateSocket {
    listener: UnixListener,
    directory: TempDir,
}

impl PrivateSocket {
    pub fn bind() -> io::Result<Self> {
        let directory = socket_directory()?;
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

pub fn parent() -> u32 {
    parent_id()
}

/// The process at the other end of a socket.
pub fn peer(stream: &UnixStream) -> Option<u32> {
    stream.peer_cred().ok()?.pid()?.try_into().ok()
}

/// How a running process was started.
pub struct Process {
    pub executable: PathBuf,
    /// Without the program's own name.
    pub arguments: Vec<OsString>,
    pub variables: BTreeMap<OsString, OsString>,
    /// Where it works now.
    pub directory: PathBuf,
}

/// `None` where the system does not tell, which is everywhere but on Linux.
pub fn describe_process(id: u32) -> Option<Process> {
    let process = PathBuf::from(format!("/proc/{id}"));
    let words = |file: &str| {
        let bytes = fs::read(process.join(file)).ok()?;
        let bytes = bytes.strip_suffix(b"\0").unwrap_or(&bytes);
        Some(bytes.split(|byte| *byte == 0).map(<[u8]>::to_vec).collect::<Vec<_>>())
    };
    let variable = |entry: &Vec<u8>| {
        let equals = entry.iter().position(|byte| *byte == b'=')?;
        Some((OsStr::from_bytes(&entry[..equals]).to_owned(), OsStr::from_bytes(&entry[equals + 1..]).to_owned()))
    };
    Some(Process {
        executable: fs::read_link(process.join("exe")).ok()?,
        arguments: words("cmdline")?.iter().skip(1).map(|word| OsStr::from_bytes(word).to_owned()).collect(),
        variables: words("environ")?.iter().filter_map(variable).collect(),
        directory: working_directory(id)?,
    })
}

/// Where a process works now, if the system tells.
pub fn working_directory(process: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/cwd")).ok()
}

/// Replaces this process with the command. It returns only if that fails.
pub fn replace_process(mut command: Command) -> io::Error {
    command.exec()
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Becomes `program`. On Linux it is killed when this process's parent dies, however that happens.
pub fn become_tied_to_parent(program: &Path) -> io::Error {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::set_parent_process_death_signal(Some(Signal::KILL)) {
        return error.into();
    }
    Command::new(program).exec()
}

/// Text that changes whenever a file does. Unlike the time of modification, it cannot be set back.
pub fn file_stamp(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    Ok(format!("{} {} {} {}.{}", file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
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

pub fn is_writable_by_others(metadata: &fs::Metadata) -> bool {
    metadata.mode() & 0o022 != 0
}
