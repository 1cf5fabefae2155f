//! Spot: Ocean for AKS, in both generations.

mod envelope;
mod import;
mod objects;
mod rolls;
mod rules;

use envelope::{Answer, Refusal};
use objects::Kind;
use serde_json::Value as Json;

use crate::Error;
use crate::exchange::{Reply, Request};
use crate::simulator::{Simulator, Site};
use crate::world::World;

const ACCOUNT: &str = "act-5a4db0c5";

struct Spot {
    token: String,
    address: String,
}

pub fn new(site: &Site<'_>) -> Result<Box<dyn Simulator>, Error> {
    Ok(Box::new(Spot { token: site.vault.secret("spotinst token"), address: site.address.to_owned() }))
}

impl Simulator for Spot {
    fn platform(&self) -> &'static str {
        "spotinst"
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("SPOTINST_ENDPOINT", format!("http://{}", self.address)),
            ("SPOTINST_TOKEN", self.token.clone()),
            ("SPOTINST_ACCOUNT", ACCOUNT.into()),
        ]
    }

    fn handle(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
        let answer = self.authenticate(request).and_then(|()| route(world, request));
        Ok(envelope::seal(answer, Some((request, world.now))))
    }

    fn advance(&self, world: &mut World<'_>, event: &Json) {
        rolls::advance(world, event);
    }

    fn failure(&self, status: u16) -> Reply {
        let code = match status {
            401 => "UNAUTHORIZED",
            429 => "RATE_LIMIT_EXCEEDED",
            _ => "GENERAL_ERROR",
        };
        envelope::seal(Err(Refusal::new(code, "Injected by the sandbox.").status(status)), None)
    }
}

impl Spot {
    fn authenticate(&self, request: &Request) -> Result<(), Refusal> {
        if request.header("authorization").and_then(|header| header.strip_prefix("Bearer ")) != Some(&self.token) {
            return Err(Refusal::new("UNAUTHORIZED", "The token is not the sandbox's.").status(401));
        }
        if request.parameter("accountId").is_some_and(|account| account != ACCOUNT) {
            return Err(Refusal::new("FORBIDDEN", format!("The sandbox's only account is {ACCOUNT}.")).status(403));
        }
        Ok(())
    }
}

fn route(world: &mut World<'_>, request: &Request) -> Answer {
    let not_simulated = || {
        let message = format!("The sandbox does not simulate {} {}.", request.method, request.path());
        Refusal::new("NOT_SIMULATED", message).status(404)
    };
    let segments = request.route();
    let ["ocean", "azure", generation @ ("np" | "k8s"), collection @ ("cluster" | "virtualNodeGroup"), rest @ ..] =
        segments.as_slice()
    else {
        return Err(not_simulated());
    };
    let kind = Kind { is_v1: *generation == "k8s", is_group: *collection == "virtualNodeGroup" };
    if kind.is_v1 && world.has_variant("spotinst-v1-retired") {
        return Err(Refusal::new("NOT_FOUND", "There is no such route.").status(404));
    }
    match (request.method.as_str(), kind.name(), rest) {
        ("POST", _, []) => objects::create(world, kind, request),
        ("GET", _, []) => objects::list(world, kind, request.parameter("oceanId")),
        ("GET", _, [id]) => objects::get(world, kind, id),
        ("PUT", _, [id]) => objects::update(world, kind, id, request),
        ("DELETE", _, [id]) => objects::delete(world, kind, id),
        ("POST", "v1-cluster", ["aks", "import", identifier]) => import::import(world, identifier, request),
        ("POST", "cluster", [id, "roll"]) => rolls::start(world, id, request),
        ("GET", "cluster", [id, "roll"]) => rolls::list(world, id),
        ("GET", "cluster", [id, "roll", roll]) => rolls::get(world, id, roll),
        ("PUT", "cluster", [id, "roll", roll, "stop"]) => rolls::stop(world, id, roll),
        _ => Err(not_simulated()),
    }
}
