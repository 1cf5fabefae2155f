//! BASIS Dynamix: the Kubernetes part of `cloudapi`, and the login services in front of it.

mod auth;
mod catalogue;
mod clusters;
mod creation;
mod groups;
mod machines;
mod parameters;
mod tasks;
mod views;

use std::sync::Arc;

use auth::Accounts;
use parameters::Parameters;
use serde_json::Value as Json;

use crate::Error;
use crate::authority::Authority;
use crate::exchange::{Reply, Request};
use crate::simulator::{Simulator, Site};
use crate::world::World;

/// The behaviours of releases before 3.8.7: lists are bare arrays, and the sysctl method has its old name alone.
const OLD_RELEASE: &str = "old-release";

type Answer<T = Reply> = Result<T, Reply>;

struct Dynamix {
    accounts: Accounts,
    address: String,
    authority: Arc<Authority>,
}

pub fn new(site: &Site<'_>) -> Result<Box<dyn Simulator>, Error> {
    let (address, authority) = (site.address.to_owned(), site.authority.clone());
    Ok(Box::new(Dynamix { accounts: Accounts::open(site.vault), address, authority }))
}

impl Simulator for Dynamix {
    fn platform(&self) -> &'static str {
        "dynamix"
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        let endpoints = ["DYNAMIX_CONTROLLER_URL", "DYNAMIX_OAUTH2_URL"];
        [endpoints.map(|name| (name, format!("http://{}", self.address))).into(), self.accounts.environment()].concat()
    }

    fn handle(&self, world: &mut World<'_>, request: &Request) -> Answer {
        let given = Parameters::of(request)?;
        // A client that is given a URL with a final slash doubles it.
        let route: Vec<_> = request.route().into_iter().filter(|segment| !segment.is_empty()).collect();
        match route[..] {
            _ if request.method != "POST" => Err(not_simulated(request)),
            ["v1", "oauth", "access_token"] => self.accounts.decs3o(world, &given),
            ["realms", realm, "protocol", "openid-connect", "token"] => self.accounts.bvs(world, realm, &given),
            ["restmachine", "cloudapi", "user", "authenticate"] => self.accounts.legacy(world, request, &given),
            ["restmachine", "cloudapi", group, method] => {
                self.accounts.authenticate(world, request, &given)?;
                cloud_api(world, &given, group, method).unwrap_or_else(|| Err(not_simulated(request)))
            }
            _ => Err(not_simulated(request)),
        }
    }

    fn advance(&self, world: &mut World<'_>, event: &Json) {
        tasks::advance(world, event, &self.authority);
    }

    fn failure(&self, status: u16) -> Reply {
        match status {
            500 => Reply::text(status, "text/html", "Injected by the sandbox. Support reference: eco-1-sandbox"),
            _ => refusal(status, "Injected by the sandbox."),
        }
    }
}

fn cloud_api(world: &mut World<'_>, given: &Parameters, group: &str, method: &str) -> Option<Answer> {
    Some(match (group, method) {
        ("k8s", "create") => creation::begin(world, given),
        ("k8s", "get") => views::get(world, given),
        ("k8s", "list" | "listDeleted") => views::list(world, given, method == "listDeleted"),
        ("k8s", "getConfig") => views::kubeconfig(world, given),
        ("k8s", "update") => clusters::update(world, given),
        ("k8s", "enable" | "disable" | "start" | "stop" | "restore") => clusters::switch(world, given, method),
        ("k8s", "delete") => clusters::delete(world, given),
        ("k8s", "deleteMasterFromGroup") => clusters::remove_masters(world, given),
        ("k8s", "workersGroupAdd") => groups::add(world, given),
        ("k8s", "workersGroupDelete") => groups::delete(world, given),
        ("k8s", "workersGroupGetByName") => groups::get_by_name(world, given),
        ("k8s", "workerAdd") => groups::add_workers(world, given),
        ("k8s", "deleteWorkerFromGroup") => groups::remove_worker(world, given),
        ("k8s", "getWorkerNodesMetaData") => groups::user_data(world, given),
        ("k8s", "updateWorkerNodesMetaData") => groups::set_user_data(world, given),
        ("tasks", "get") => tasks::get(world, given),
        ("compute", "get") => machines::compute(world, given),
        ("lb", "get") => machines::balancer(world, given),
        ("lb", "updateSysctParams") => machines::tune_balancer(world, given),
        ("lb", "updateSysctlParams") if !world.has_variant(OLD_RELEASE) => machines::tune_balancer(world, given),
        ("k8ci", "list") => catalogue::list(world, given),
        ("account" | "rg" | "extnet" | "vins", "list") => catalogue::surroundings(world, given),
        _ => return None,
    })
}

fn refusal(status: u16, reason: impl Into<String>) -> Reply {
    Reply::json(status, &reason.into().into())
}

fn not_found(kind: &str, id: impl std::fmt::Display) -> Reply {
    refusal(404, format!("Could not find {id} of type {kind}"))
}

fn not_simulated(request: &Request) -> Reply {
    let reason = format!("Could not find method: the sandbox does not simulate {} {}.", request.method, request.path());
    Reply::text(404, "text/plain", reason)
}

fn ok(body: impl Into<Json>) -> Answer {
    Ok(Reply::json(200, &body.into()))
}

/// A kubeconfig or user data.
fn document(world: &World<'_>, text: &str) -> Answer {
    if world.has_variant("quoted-documents") { ok(text) } else { Ok(Reply::text(200, "text/plain", text)) }
}

/// Sets the members of `changes`. A user can store anything through the control API, so nothing is assumed.
fn amend(object: &mut Json, changes: Json) {
    json_patch::merge(object, &changes);
}
