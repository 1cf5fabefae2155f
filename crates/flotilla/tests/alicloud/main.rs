//! Provider `alicloud` under the real CLIs.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod addon;
mod cluster;
mod connection;
mod credential;
mod fixtures;
mod moving;
mod node_pool;
mod plans;
mod releases;
mod swarm;
mod vendor;
