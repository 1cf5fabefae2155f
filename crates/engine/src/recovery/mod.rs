//! Knowing, after a crash, which objects were being created, and whether state ever heard of them.

mod configuration;
mod journal;
mod removals;
mod run;
mod state_file;

pub use configuration::ConfigurationFacts;
pub use journal::{Abandoned, Entry, Journal};
pub(crate) use removals::Prospect;
pub use removals::Removals;
pub(crate) use run::KeptDrift;
pub use run::{Cli, Run};
pub use state_file::{StateFile, StateInstance, StateResource};
