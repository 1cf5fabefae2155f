//! Provider `oci` under the real CLIs.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod access;
mod blanks;
mod companions;
mod connection;
mod defects;
mod edits;
mod family;
mod lookups;
mod mishaps;
mod plans;
mod principals;
mod vendor;
