//! Knowing, after a crash, which objects were being created, and whether state ever heard of them.

mod journal;
mod run;
mod state_file;

pub use journal::{Abandoned, Entry, Journal};
pub use run::{Cli, Run};
pub use state_file::{StateFile, StateInstance, StateResource};
