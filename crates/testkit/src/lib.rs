//! Drives Flotilla through the real CLIs. Everything here panics where a test should fail.

mod audit;
mod controls;
pub mod mock;
pub mod oke;
mod plan;
mod process;
mod project;
mod release;
mod schema;
pub mod tools;

pub use audit::SECRET_MARKER;
pub use controls::Controls;
pub use flotilla_sandbox::{Damage, Effect, Fault, LoggedRequest, Record};
pub use plan::Plan;
pub use process::{Output, Running, eventually};
pub use project::{Cli, Project, Way};
pub use release::MADE_BY_VENDOR;
pub use rustix::process::Signal;
pub use schema::schema_differences;
pub use serde_json::{Value as Json, json};
