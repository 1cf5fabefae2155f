//! Provider `nirmata` under the real CLIs.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod add_ons;
mod catalogs;
mod clusters;
mod connection;
mod moving;
mod plans;
mod replay;
mod round_trips;
mod scene;
mod vendor;
