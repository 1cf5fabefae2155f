//! Alibaba Cloud: the container service with ACK and Swarm, and what it needs of ECS, VPC, STS and KMS.

mod addons;
mod api;
mod auth;
mod cluster_access;
mod clusters;
mod compute;
mod identity;
mod node_pools;
mod nodes;
mod swarm;
mod tasks;

use std::sync::Arc;

use api::{Answer, Parameters, error};
use auth::Account;
use serde_json::Value as Json;

use crate::Error;
use crate::authority::Authority;
use crate::exchange::{Reply, Request};
use crate::simulator::{Simulator, Site};
use crate::world::World;

struct Alicloud {
    account: Account,
    address: String,
    authority: Arc<Authority>,
}

pub fn new(site: &Site<'_>) -> Result<Box<dyn Simulator>, Error> {
    let account = Account::open(site.vault);
    Ok(Box::new(Alicloud { account, address: site.address.to_owned(), authority: site.authority.clone() }))
}

impl Simulator for Alicloud {
    fn platform(&self) -> &'static str {
        "alicloud"
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        let endpoints = [
            "ALIBABA_CLOUD_ENDPOINT_CS",
            "ALIBABA_CLOUD_ENDPOINT_ECS",
            "ALIBABA_CLOUD_ENDPOINT_VPC",
            "ALIBABA_CLOUD_ENDPOINT_STS",
            "ALIBABA_CLOUD_ENDPOINT_KMS",
            "ALIBABA_CLOUD_ENDPOINT_METADATA",
        ];
        let mut variables = self.account.environment();
        variables.extend(endpoints.map(|name| (name, format!("http://{}", self.address))));
        variables
    }

    fn handle(&self, world: &mut World<'_>, request: &Request) -> Answer {
        match (request.method.as_str(), request.route().as_slice()) {
            (_, [""]) => self.procedure(world, request).map_err(api::in_rpc_form),
            (_, ["latest", route @ ..]) => identity::metadata(&self.account, world, request, route),
            ("GET", ["credentials"]) => Ok(identity::hand_out(&self.account, world)),
            ("GET", ["swarm-master", id, "hosts", ""]) => swarm::hosts(world, request, id),
            ("GET", ["kubernetes", id, "version"]) => cluster_access::server_version(world, request, id),
            (_, route) => {
                self.account.check_resource_call(world, request)?;
                self.container_service(world, request, route)
            }
        }
    }

    fn advance(&self, world: &mut World<'_>, event: &Json) {
        tasks::advance(world, event);
    }

    fn failure(&self, status: u16) -> Reply {
        let code = match status {
            401 => "InvalidAccessKeyId.Inactive",
            403 => "Forbidden.RAM",
            404 => "InvalidAction.NotFound",
            429 => "Throttling.User",
            503 => "ServiceUnavailable",
            500.. => "InternalError",
            _ => "InvalidParameter",
        };
        error(status, code, "Injected by the sandbox.")
    }
}

impl Alicloud {
    fn procedure(&self, world: &mut World<'_>, request: &Request) -> Answer {
        let parameters = Parameters::of(request);
        let action = parameters.get("Action").or(request.header("x-acs-action")).unwrap_or_default();
        if action != "AssumeRoleWithOIDC" {
            self.account.check_procedure_call(world, request, &parameters)?;
        }
        let reply = match action {
            "AssumeRole" | "AssumeRoleWithOIDC" => identity::assume_role(&self.account, world, action, &parameters),
            "Decrypt" => identity::decrypt(&parameters),
            "DescribeVSwitchAttributes" => compute::vswitch(&parameters),
            "DescribeNatGateways" => compute::nat_gateways(&parameters),
            "DescribeAvailableResource" => compute::stock(&parameters),
            "DescribeImages" => Ok(compute::images(&parameters)),
            "DescribeInstances" => compute::instances(world, &parameters),
            "DescribeDisks" => compute::disks(world, &parameters),
            _ => Err(error(
                404,
                "InvalidAction.NotFound",
                &format!("The sandbox does not simulate the action {action:?}."),
            )),
        };
        reply.map(|reply| api::accepted(200, reply, "RequestId"))
    }

    fn container_service(&self, world: &mut World<'_>, request: &Request, route: &[&str]) -> Answer {
        match (request.method.as_str(), route) {
            ("POST", ["clusters"]) if api::body(request)?["cluster_type"].is_null() => swarm::create(world, request),
            ("POST", ["clusters"]) => clusters::create(world, request),
            ("GET", ["clusters"]) => Ok(swarm::list_with_others(self, world, request)),
            ("GET", ["api", "v1", "clusters"]) => clusters::list(world, request),
            (_, ["clusters", id, rest @ ..]) if world.get(api::SWARM, id).is_some() => {
                swarm::route(self, world, request, id, rest)
            }
            (_, ["clusters", id, "nodepools", rest @ ..]) => node_pools::route(world, request, id, rest),
            (_, ["clusters", id, rest @ ..]) if matches!(rest, ["components" | "addon_instances", ..]) => {
                addons::route(world, request, id, rest)
            }
            ("GET", ["clusters", id, "nodes"]) => nodes::list(world, request, id),
            (_, ["clusters", id, rest @ ..]) => clusters::route(world, request, id, rest),
            ("PUT", ["api", "v2", "clusters", id]) => clusters::modify(world, request, id),
            ("POST", ["api", "v2", "clusters", id, "upgrade"]) => clusters::upgrade(world, request, id),
            ("GET", ["k8s", id, "user_config"]) => cluster_access::kubeconfig(self, world, request, id),
            ("GET", ["addons", name]) => addons::describe_offer(request, name),
            ("GET", ["tasks", id]) => tasks::describe(world, id),
            ("POST", ["tasks", id, "cancel"]) => tasks::describe(world, id).map(|_| Reply::empty(200)),
            _ => Err(api::not_simulated(request)),
        }
    }

    /// A client certificate and its key, in PEM.
    fn issue(&self) -> Result<(String, String), Reply> {
        let (certificate, key) = self.authority.issue(&["client"]).map_err(|_| self.failure(500))?;
        Ok((certificate.pem(), key.serialize_pem()))
    }
}
