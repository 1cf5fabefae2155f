//! What a simulated platform supplies.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::Error;
use crate::authority::Authority;
use crate::exchange::{Reply, Request};
use crate::vault::Vault;
use crate::world::World;

pub type Constructor = fn(&Site<'_>) -> Result<Box<dyn Simulator>, Error>;

/// Where a simulator runs.
pub struct Site<'a> {
    /// `127.0.0.1:<port>`, which takes both HTTP and HTTPS.
    pub address: &'a str,
    pub vault: &'a Vault,
    pub authority: &'a Arc<Authority>,
}

/// A simulator keeps all that changes in the [`World`], so that it survives from one run to the next.
pub trait Simulator: Send + Sync {
    /// The provider's name, such as `oci`.
    fn platform(&self) -> &'static str;

    /// The variables that give a client this simulator's endpoints and credentials.
    fn environment(&self) -> Vec<(&'static str, String)>;

    /// Either way the reply is sent; the error lets `?` end a handler early.
    fn handle(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply>;

    /// Carries out an event that [`World::schedule`] was given, now that its time has come.
    fn advance(&self, world: &mut World<'_>, event: &Json);

    /// An injected failure with this HTTP status, in the platform's error format.
    fn failure(&self, status: u16) -> Reply;
}
