//! Oracle Cloud Infrastructure: Kubernetes Engine, and the look-ups that go with it.

mod api;
mod auth;
mod catalogue;
mod clusters;
mod node_pools;
mod nodes;
mod work_requests;

use api::{CLUSTER, NODE_POOL, WORK_REQUEST, error};
use auth::Account;
use serde_json::Value as Json;

use crate::Error;
use crate::exchange::{Reply, Request};
use crate::simulator::{Simulator, Site};
use crate::world::World;

struct Oci {
    account: Account,
    address: String,
}

pub fn new(site: &Site<'_>) -> Result<Box<dyn Simulator>, Error> {
    Ok(Box::new(Oci { account: Account::open(site.vault)?, address: site.address.to_owned() }))
}

impl Simulator for Oci {
    fn platform(&self) -> &'static str {
        "oci"
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        let clients = ["oci_containerengine.ContainerEngineClient", "oci_identity.IdentityClient"];
        let overrides = clients.map(|client| format!("{client}=http://{}", self.address)).join(";");
        let mut variables = self.account.environment();
        // A client takes the first of three spellings, and this is the first.
        variables.push(("TF_VAR_CLIENT_HOST_OVERRIDES", overrides.clone()));
        variables.push(("CLIENT_HOST_OVERRIDES", overrides));
        variables.push(("OCI_METADATA_BASE_URL", format!("http://{}/opc/v2", self.address)));
        variables
    }

    fn handle(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
        let reply = self.account.authenticate(request).and_then(|()| match request.route().as_slice() {
            ["20180222", route @ ..] => {
                api::once_per_token(world, request, |world| container_engine(world, request, route))
            }
            ["20160918", "availabilityDomains"] if request.method == "GET" => catalogue::availability_domains(request),
            _ => Err(not_simulated(request)),
        });
        let request_id = request.header("opc-request-id").unwrap_or("sandbox");
        Ok(reply.unwrap_or_else(|refusal| refusal).header("opc-request-id", request_id))
    }

    fn advance(&self, world: &mut World<'_>, event: &Json) {
        work_requests::advance(world, event, |world, job| match job.kind.as_str() {
            CLUSTER => clusters::finish(world, job),
            _ => node_pools::finish(world, job),
        });
    }

    fn failure(&self, status: u16) -> Reply {
        let code = match status {
            401 => "NotAuthenticated",
            404 => "NotAuthorizedOrNotFound",
            409 => "IncorrectState",
            429 => "TooManyRequests",
            503 => "ServiceUnavailable",
            500.. => "InternalServerError",
            _ => "InvalidParameter",
        };
        error(status, code, "Injected by the sandbox.")
    }
}

fn container_engine(world: &mut World<'_>, request: &Request, route: &[&str]) -> Result<Reply, Reply> {
    match (request.method.as_str(), route) {
        ("POST", ["clusters"]) => clusters::create(world, request),
        ("GET", ["clusters"]) => api::list(
            world,
            request,
            CLUSTER,
            &["kmsKeyId", "openIdConnectDiscoveryEndpoint", "openIdConnectDiscoveryKey"],
        ),
        ("GET", ["clusters", id]) => clusters::get(world, request, id),
        ("PUT", ["clusters", id]) => clusters::update(world, request, id),
        ("DELETE", ["clusters", id]) => work_requests::delete(world, request, CLUSTER, id),
        ("POST", ["clusters", id, "actions", "updateEndpointConfig"]) => clusters::update_endpoint(world, request, id),
        ("POST", ["clusters", id, "actions", "migrateToNativeVcn"]) => clusters::migrate(world, request, id),
        ("POST", ["nodePools"]) => node_pools::create(world, request),
        ("GET", ["nodePools"]) => api::list(world, request, NODE_POOL, &["nodes", "nodeMetadata"]),
        ("GET", ["nodePools", id]) => api::find(world, NODE_POOL, id).map(|pool| api::with_etag(&pool, &pool)),
        ("PUT", ["nodePools", id]) => node_pools::update(world, request, id),
        ("DELETE", ["nodePools", id]) => work_requests::delete(world, request, NODE_POOL, id),
        ("GET", ["workRequests"]) => api::list(world, request, WORK_REQUEST, &[]),
        ("GET", ["workRequests", id]) => {
            api::find(world, WORK_REQUEST, id).map(|found| Reply::json(200, &found).header("retry-after", 1))
        }
        ("GET", ["workRequests", id, entries @ ("errors" | "logs")]) => {
            work_requests::entries(world, request, id, entries)
        }
        _ => Err(not_simulated(request)),
    }
}

fn not_simulated(request: &Request) -> Reply {
    error(404, "NotFound", &format!("The sandbox does not simulate {} {}.", request.method, request.path()))
}
