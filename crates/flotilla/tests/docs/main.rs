//! The manual's generated pages and its examples.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod examples;
mod reference;
