//! Telling the user, while the CLI says "Still creating...", what is going on.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use crate::secret::redact;

/// What ends sooner than this needs no commentary.
pub(crate) const QUIET_TIME: Duration = Duration::from_secs(2);

/// Set once progress is shown, to whether lines are dimmed.
static IS_DIMMED: OnceLock<bool> = OnceLock::new();

/// Shows progress on standard error from now on. An installed provider cannot: the CLI takes that stream for its log.
pub fn show_progress(allows_colour: bool) {
    IS_DIMMED.get_or_init(|| allows_colour && std::io::stderr().is_terminal());
}

pub(crate) fn announce(subject: &str, status: &str, elapsed: Duration) {
    let elapsed = jiff::SignedDuration::from_secs(elapsed.as_secs().cast_signed());
    let line = format!("{subject}: {} [{elapsed:#}]", status.lines().next().unwrap_or_default());
    log::info!("{line}");
    if let Some(is_dimmed) = IS_DIMMED.get() {
        let (dim, undim) = if *is_dimmed { ("\x1b[2m", "\x1b[0m") } else { ("", "") };
        let plain: String = redact(&line).chars().filter(|character| !character.is_control()).collect();
        // One write, so that it never lands inside one of the CLI's lines. Nothing can be done if it fails.
        let _ = std::io::stderr().write_all(format!("{dim}flotilla: {plain}{undim}\n").as_bytes());
    }
}
