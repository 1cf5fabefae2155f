//! What Flotilla knows of tofu and terraform: their programs, command lines, settings and saved plans.

mod dev_overrides;
mod invocation;
mod program;
mod saved;

pub use dev_overrides::dev_overrides;
pub use invocation::{Invocation, Variables};
pub use program::{Flavor, Program, find_cli};
pub use saved::Saved;
