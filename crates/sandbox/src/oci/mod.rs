//! Oracle Cloud Infrastructure: Kubernetes Engine, and the look-ups that go with it.

mod addons;
mod api;
mod auth;
mod catalogue;
mod clusters;
mod compartments;
mod images;
mod kubernetes;
mod node_pools;
mod nodes;
mod principals;
mod procedures;
mod virtual_node_pools;
mod work_requests;
mod workload_mappings;

use api::{ADDON, CLUSTER, NODE_POOL, VIRTUAL_NODE_POOL, WORK_REQUEST, WORKLOAD_MAPPING, error};
use auth::Account;
use principals::Principals;
use serde_json::Value as Json;
use work_requests::Action;

use crate::Error;
use crate::exchange::{Reply, Request};
use crate::simulator::{Simulator, Site};
use crate::world::World;

struct Oci {
    account: Account,
    principals: Principals,
    address: String,
    /// In PEM.
    authority: String,
}

pub fn new(site: &Site<'_>) -> Result<Box<dyn Simulator>, Error> {
    let account = Account::open(site.vault)?;
    Ok(Box::new(Oci {
        principals: Principals::open(site, &account)?,
        account,
        address: site.address.to_owned(),
        authority: site.authority.certificate.clone(),
    }))
}

impl Simulator for Oci {
    fn platform(&self) -> &'static str {
        "oci"
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        let clients = [
            "oci_containerengine.ContainerEngineClient",
            "oci_identity.IdentityClient",
            "oci_core.ComputeClient",
            "oci_core.VirtualNetworkClient",
        ];
        let overrides = clients.map(|client| format!("{client}=http://{}", self.address)).join(";");
        let mut variables = self.account.environment();
        // A client takes the first of three spellings, and this is the first.
        variables.push(("TF_VAR_CLIENT_HOST_OVERRIDES", overrides.clone()));
        variables.push(("CLIENT_HOST_OVERRIDES", overrides));
        variables.extend(self.principals.environment());
        variables
    }

    fn handle(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
        let reply = match (request.method.as_str(), request.route().as_slice()) {
            (_, ["kubernetes", cluster, route @ ..]) => {
                kubernetes::handle(world, request, &self.account, cluster, route)
            }
            ("GET", ["opc", "v2", route @ ..]) => principals::metadata(world, request, route, &self.authority),
            ("POST", ["v1", "x509"]) => principals::federate_instance(world, request),
            ("POST", ["resourcePrincipalSessionTokens"]) => self.principals.federate_pod(world, request),
            ("POST", ["oauth2", "v1", "token"]) => self.principals.exchange_token(world, request, &self.account),
            _ => self.api(world, request),
        };
        let request_id = request.header("opc-request-id").unwrap_or("sandbox");
        Ok(reply.unwrap_or_else(|refusal| refusal).header("opc-request-id", request_id))
    }

    fn advance(&self, world: &mut World<'_>, event: &Json) {
        work_requests::advance(world, event, |world, job| match job.kind.as_str() {
            _ if job.action == Action::Procedure => procedures::finish(world, job),
            CLUSTER => clusters::finish(world, job),
            ADDON => addons::finish(world, job),
            VIRTUAL_NODE_POOL => virtual_node_pools::finish(world, job),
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

impl Oci {
    /// The calls that need a signature.
    fn api(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
        self.account.authenticate(world, request)?;
        match (request.method.as_str(), request.route().as_slice()) {
            ("POST", ["20180222", "clusters", id, "kubeconfig", "content"]) => {
                kubernetes::kubeconfig(world, request, id, &self.address, &self.authority)
            }
            (_, ["20180222", route @ ..]) => {
                api::once_per_token(world, request, |world| container_engine(world, request, route))
            }
            ("GET", ["20160918", "availabilityDomains"]) => catalogue::availability_domains(request),
            ("GET", ["20160918", "compartments"]) => compartments::list(world, request),
            ("GET", ["20160918", "faultDomains"]) => catalogue::fault_domains(request),
            ("GET", ["20160918", "images"]) => images::list(world, request),
            ("GET", ["20160918", "services"]) => catalogue::services(world, request),
            ("GET", ["20160918", "subnets", id]) => catalogue::subnet(id),
            _ => Err(not_simulated(request)),
        }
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
        ("POST", ["clusters", id, "actions", action]) => procedures::begin(world, request, id, action),
        ("GET", ["clusters", id, status]) if status.ends_with("Status") => {
            procedures::status(world, request, id, status)
        }
        ("POST", ["clusters", id, "addons"]) => addons::install(world, request, id),
        ("GET", ["clusters", id, "addons"]) => addons::list(world, request, id),
        ("GET", ["clusters", id, "addons", name]) => addons::get(world, id, name),
        ("PUT", ["clusters", id, "addons", name]) => addons::update(world, request, id, name),
        ("DELETE", ["clusters", id, "addons", name]) => addons::disable(world, request, id, name),
        ("POST", ["clusters", id, "workloadMappings"]) => workload_mappings::create(world, request, id),
        ("GET", ["clusters", id, "workloadMappings"]) => list_parts(world, request, WORKLOAD_MAPPING, id, &[]),
        (_, ["clusters", id, "workloadMappings", mapping]) => workload_mappings::handle(world, request, id, mapping),
        ("POST", ["virtualNodePools"]) => virtual_node_pools::create(world, request),
        ("GET", ["virtualNodePools"]) => api::list(world, request, VIRTUAL_NODE_POOL, &[]),
        ("GET", ["virtualNodePools", id]) => {
            api::find(world, VIRTUAL_NODE_POOL, id).map(|pool| api::with_etag(&pool, &pool))
        }
        ("PUT", ["virtualNodePools", id]) => virtual_node_pools::update(world, request, id),
        ("DELETE", ["virtualNodePools", id]) => work_requests::delete(world, request, VIRTUAL_NODE_POOL, id),
        ("GET", ["clusterOptions", scope]) => catalogue::cluster_options(world, scope),
        ("GET", ["nodePoolOptions", scope]) => catalogue::node_pool_options(world, request, scope),
        ("GET", ["addonOptions"]) => addons::options(world, request),
        ("GET", ["podShapes"]) => catalogue::pod_shapes(world, request),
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

/// A page of a cluster's live add-ons or mappings.
fn list_parts(
    world: &World<'_>,
    request: &Request,
    kind: &str,
    cluster: &str,
    omitted: &[&str],
) -> Result<Reply, Reply> {
    api::find_live(world, CLUSTER, cluster)?;
    let parts = world.list(kind).filter(|part| part["clusterId"] == cluster && api::is_live(part));
    api::page(world, request, parts, |part| api::without(part, omitted))
}

fn not_simulated(request: &Request) -> Reply {
    error(404, "NotFound", &format!("The sandbox does not simulate {} {}.", request.method, request.path()))
}
