//! Provider `oci` under the real CLIs.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod connection;
mod defects;
mod edits;
mod vendor;
