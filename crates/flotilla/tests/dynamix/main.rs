//! Provider `dynamix` under the real CLIs.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod connection;
mod creation;
mod edits;
mod fixture;
mod groups;
mod lookups;
mod plans;
mod recorded;
mod round_trips;
mod statuses;
