//! Logs under `TF_LOG`, in the line format that the CLI understands.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use log::{LevelFilter, Log, Metadata, Record};

/// Starts logging if the environment asks for it: to `file` if there is one, or else to standard error.
pub fn start(file: Option<&Path>) {
    let wanted = ["TF_LOG_PROVIDER", "TF_LOG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|level| !level.is_empty()));
    // Like the CLI, take any other word for "trace".
    let Some(level) = wanted.map(|level| level.parse().unwrap_or(LevelFilter::Trace)) else { return };
    let file = file.and_then(|path| File::options().create(true).append(true).open(path).ok());
    if log::set_boxed_logger(Box::new(Logger { file })).is_ok() {
        log::set_max_level(level);
    }
}

struct Logger {
    file: Option<File>,
}

impl Log for Logger {
    /// The libraries' own logs may hold URLs and headers that were never vetted for secrets.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("flotilla")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let line =
                format!("[{}] flotilla: {}\n", record.level(), crate::secret::redact(&record.args().to_string()));
            // There is nowhere left to report a failure to log.
            let _ = match self.file.as_ref() {
                Some(mut file) => file.write_all(line.as_bytes()),
                None => std::io::stderr().write_all(line.as_bytes()),
            };
        }
    }

    fn flush(&self) {}
}
