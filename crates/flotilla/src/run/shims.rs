//! Links to Flotilla that stand first on a command's `PATH` under the CLIs' names.
//!
//! They are links rather than scripts: a shell drops variables such as `TF_VAR_a-b`, and a temporary directory may not
//! allow programs.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flotilla_plugin::unix;
use tempfile::TempDir;

use crate::cli::{Flavor, Variables};

/// The file that marks a directory of shims. `nesting` says what it holds.
pub const RECORD: &str = "flotilla-run.json";
/// The file that a nested run leaves there.
const USED: &str = "used";
/// Terragrunt takes the path of its CLI from these.
const TERRAGRUNT_VARIABLES: [&str; 2] = ["TG_TF_PATH", "TERRAGRUNT_TFPATH"];
/// Beside a shim for such a path, the link to the program that was meant.
const TARGET: &str = "target";

/// They go when this is dropped.
pub struct Shims {
    directory: TempDir,
    /// What puts them in a command's way.
    pub variables: Variables,
}

impl Shims {
    /// For a CLI, whose provisioners may start another.
    pub fn of_both_clis() -> Result<Self> {
        Self::create(Flavor::ALL.map(|flavor| flavor.command().into()).into())
    }

    /// Also for those on `PATH` that have a version in their names.
    pub fn of_every_cli() -> Result<Self> {
        let files = search_path().into_iter().filter_map(|directory| directory.read_dir().ok()).flatten().flatten();
        let names = files.map(|file| file.file_name());
        Self::create(names.filter(|name| Flavor::of_file(Path::new(name)).is_some()).collect())
    }

    fn create(names: BTreeSet<OsString>) -> Result<Self> {
        let directory = unix::socket_directory().context("cannot create a temporary directory")?;
        let flotilla = std::env::current_exe()?;
        // A script may ask which CLI there is, so no shim stands for one that is missing.
        for name in names.iter().filter(|name| !programs_called(name).is_empty()) {
            unix::symlink(&flotilla, &directory.path().join(name))?;
        }
        let rest = search_path().into_iter().filter(|entry| !entry.join(RECORD).exists());
        let path = std::env::join_paths([directory.path().to_owned()].into_iter().chain(rest))?;
        let mut variables = Variables::from([("PATH".into(), path)]);
        for variable in TERRAGRUNT_VARIABLES {
            let Some((chosen, name)) = chosen_by_path(variable) else { continue };
            let folder = directory.path().join(variable);
            std::fs::create_dir(&folder)?;
            unix::symlink(&chosen, &folder.join(TARGET))?;
            unix::symlink(&flotilla, &folder.join(&name))?;
            variables.insert(variable.into(), folder.join(name).into());
        }
        Ok(Self { directory, variables })
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn were_used(&self) -> bool {
        self.directory().join(USED).exists()
    }
}

pub fn note_use(directory: &Path) {
    // Without it the outer run only prints a needless notice.
    let _ = std::fs::write(directory.join(USED), "");
}

/// The CLI that a variable names by its path, with its file's name.
fn chosen_by_path(variable: &str) -> Option<(PathBuf, OsString)> {
    let written = PathBuf::from(std::env::var_os(variable)?);
    let chosen = std::path::absolute(&written).ok()?;
    let is_cli = written.components().count() > 1 && Flavor::of_file(&chosen).is_some() && chosen.is_file();
    let name = chosen.file_name()?.to_owned();
    (is_cli && !is_shim(&chosen)).then_some((chosen, name))
}

fn search_path() -> Vec<PathBuf> {
    // That is where a shell looks if there is no such variable.
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into())).collect()
}

/// The directories of shims that this process was started through or has on its `PATH`, the nearest first.
pub fn directories_in_reach() -> impl Iterator<Item = PathBuf> {
    let own_name = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let above: Vec<_> =
        own_name.ancestors().skip(1).take(2).filter(|path| path.is_absolute()).map(Into::into).collect();
    above.into_iter().chain(search_path()).filter(|directory: &PathBuf| directory.join(RECORD).exists())
}

/// A user's own link from a CLI's name to Flotilla is one too.
fn is_shim(path: &Path) -> bool {
    let is_flotilla = || path.canonicalize().ok() == std::env::current_exe().and_then(|own| own.canonicalize()).ok();
    Flavor::of_file(path).is_some() && (path.with_file_name(RECORD).exists() || is_flotilla())
}

/// The programs that a command's name can mean, in the order of `PATH`, without any shim.
pub fn programs_called(name: &OsStr) -> Vec<PathBuf> {
    let path = Path::new(name);
    let name = if path.components().count() > 1 && is_shim(path) {
        let target = path.with_file_name(TARGET).read_link();
        target.map_or_else(|_| path.file_name().unwrap_or_default().to_owned(), Into::into)
    } else {
        name.to_owned()
    };
    which::which_all(name).into_iter().flatten().filter(|program| !is_shim(program)).collect()
}

/// The whole command line, if this process was started under a CLI's name.
pub fn invoked_as_shim() -> Option<Vec<OsString>> {
    let command: Vec<_> = std::env::args_os().collect();
    Flavor::of_file(Path::new(command.first()?))?;
    Some(command)
}
