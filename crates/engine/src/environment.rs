//! The variables and files that a provider may consult.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flotilla_plugin::unix::TEMPORARY_DIRECTORY;

use crate::{Error, Result};

/// No credential, key or settings file comes near this.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Providers see this and never the process's own environment, so that the sandbox can hide real credentials.
#[derive(Clone, Debug)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    home: Option<PathBuf>,
    /// The CLI's working directory, which differs from this process's under `-chdir`.
    directory: PathBuf,
    is_sandbox: bool,
}

impl Environment {
    pub fn of_process(directory: PathBuf) -> Self {
        Self::of_command(directory, std::env::vars_os())
    }

    /// That of a command which this user runs with these variables.
    pub fn of_command(directory: PathBuf, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let as_text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        let environment = Self::new(directory, variables.into_iter().filter_map(as_text));
        let home = environment.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        Self { home, ..environment }
    }

    /// Exactly these variables, with `HOME` among them as the home directory.
    pub fn new<K: Into<String>, V: Into<String>>(
        directory: PathBuf,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let variables: BTreeMap<_, _> =
            variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { home: variables.get("HOME").map(PathBuf::from), variables, directory, is_sandbox: false }
    }

    /// Under the sandbox, provider blocks lose their credentials and endpoints, and requests can only go to loopback.
    pub fn for_sandbox(self) -> Self {
        Self { is_sandbox: true, ..self }
    }

    pub fn is_sandbox(&self) -> bool {
        self.is_sandbox
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The same directory under a sandbox with these variables. Of the others, only the CLI's own settings remain.
    pub fn under_sandbox(&self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let kept = self.variables.iter().filter(|(name, _)| ["TF_DATA_DIR", "TF_WORKSPACE"].contains(&name.as_str()));
        let kept = kept.map(|(name, value)| (name.clone(), value.clone()));
        Self::new(self.directory.clone(), kept.chain(variables)).for_sandbox()
    }

    /// Where the CLI keeps what `init` has installed.
    pub fn data_directory(&self) -> PathBuf {
        self.directory.join(self.variable("TF_DATA_DIR").unwrap_or(".terraform"))
    }

    /// Where a run leaves what the next one needs if it is killed. It may not exist yet.
    pub fn journal_directory(&self) -> PathBuf {
        self.data_directory().join("flotilla-journal")
    }

    pub fn temporary_directory(&self) -> &str {
        self.variable("TMPDIR").unwrap_or(TEMPORARY_DIRECTORY)
    }

    /// A variable, unless it is empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A file under the home directory, if there is a home directory.
    pub fn in_home(&self, path: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(path))
    }

    /// A path as a user writes it: absolute, under `~`, or relative to the working directory.
    pub fn path(&self, written: &str) -> PathBuf {
        let in_home = written.strip_prefix("~/").and_then(|rest| self.in_home(rest));
        in_home.unwrap_or_else(|| self.directory.join(written))
    }
}

/// Reads a small text file as UTF-8, or as its byte order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::from_source(format!("Cannot read {}", printable(path)), &error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::new(format!("{} is larger than the limit of 1 MiB.", path.display())));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A key or a token is easily given in place of its file's path, and must not be printed then.
fn printable(path: &Path) -> String {
    const LONGEST_LIKELY_PATH: usize = 512;
    let text = path.display().to_string();
    if text.contains('\n') || text.contains("-----BEGIN") || text.len() > LONGEST_LIKELY_PATH {
        return "a path that looks like a file's contents, and so is not shown".into();
    }
    text
}

/// Replaces a file, all at once, with one that only this user can read.
pub fn write_private(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(contents)?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| Error::from_source(format!("Cannot write {}", path.display()), &error))
}
