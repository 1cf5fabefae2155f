//! The commands and the engine's recovery, with OKE as the platform wherever any would do.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod discover;
mod forwarding;
mod install;
mod interruption;
mod operating;
mod pipelines;
mod reading;
mod releases;
mod run;
mod sandbox;
mod way_back;

use std::path::Path;

/// The command lines of the live processes that work in or under this directory.
fn processes_in(directory: &Path) -> Vec<(u32, String)> {
    let processes = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let describe = |process: std::path::PathBuf| {
        std::fs::read_link(process.join("cwd")).ok().filter(|cwd| cwd.starts_with(directory))?;
        let line = std::fs::read_to_string(process.join("cmdline")).ok()?.replace('\0', " ");
        Some((process.file_name()?.to_str()?.parse().ok()?, line))
    };
    processes.filter_map(describe).collect()
}
