//! Simulated platform APIs on loopback, on one clock, one store and one fault injector.
//!
//! The simulators share no code or wire types with Flotilla's clients, so that one misreading of an API cannot pass on
//! both sides.

mod alicloud;
mod authority;
mod control;
mod control_api;
mod documents;
mod dynamix;
mod exchange;
mod faults;
mod lost_fields;
mod nirmata;
mod oci;
mod server;
mod simulator;
mod spotinst;
mod store;
mod vault;
mod world;

pub use control::{Control, LoggedRequest};
pub use exchange::{Reply, Request};
pub use faults::{Damage, Effect, Fault};
pub use lost_fields::Turns;
pub use server::{Options, Sandbox};
pub use simulator::{Simulator, Site};
pub use store::Record;
pub use world::Settings;

/// Every simulated platform, in the order of their ports.
const SIMULATORS: &[simulator::Constructor] = &[oci::new, spotinst::new, dynamix::new, nirmata::new, alicloud::new];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}", path.display())]
    File { path: std::path::PathBuf, source: std::io::Error },
    #[error("another sandbox is using {}; stop it, or wait for it to end", .0.display())]
    InUse(std::path::PathBuf),
    #[error("{} is damaged or was written by a later Flotilla; upgrade, or delete its directory to start afresh", .0.display())]
    Unreadable(std::path::PathBuf),
    #[error("cannot listen on loopback")]
    Listen(#[source] std::io::Error),
    #[error("cannot make the sandbox's keys")]
    Keys(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    fn file(path: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    fn keys(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Keys(source.into())
    }
}
