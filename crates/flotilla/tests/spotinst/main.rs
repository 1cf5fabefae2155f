//! Provider `spotinst` under the real CLIs.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod connection;
mod harm;
mod moving;
mod ocean;
mod plans;
mod retired;
mod rolls;
mod round_trips;
mod vendor;
