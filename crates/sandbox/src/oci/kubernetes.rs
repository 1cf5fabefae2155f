//! Each cluster's kubeconfig, and just enough of a Kubernetes API to show that a token is good.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use serde_json::{Value as Json, json};

use super::api::Field::{Count, OneOf};
use super::api::{self, CLUSTER, Fields, NODE_POOL, text};
use super::auth::{Account, REGION};
use crate::documents::items;
use crate::exchange::{Reply, Request};
use crate::world::World;

const OPTIONS: Fields = &[
    ("tokenVersion", OneOf(&["2.0.0"])),
    ("expiration", Count),
    ("endpoint", OneOf(&["LEGACY_KUBERNETES", "PUBLIC_ENDPOINT", "PRIVATE_ENDPOINT", "VCN_HOSTNAME"])),
];

/// Whichever endpoint is asked for, the server is the sandbox itself.
pub fn kubeconfig(
    world: &World<'_>,
    request: &Request,
    id: &str,
    address: &str,
    authority: &str,
) -> Result<Reply, Reply> {
    if !request.body.is_empty() {
        api::body(request, &[OPTIONS])?;
    }
    api::find_live(world, CLUSTER, id)?;
    let (authority, suffix) = (STANDARD.encode(authority), id.rsplit('.').next().unwrap_or_default());
    let kubeconfig = format!(
        "---
apiVersion: v1
kind: Config
clusters:
- name: cluster-{suffix}
  cluster:
    server: https://{address}/kubernetes/{id}
    certificate-authority-data: {authority}
users:
- name: user-{suffix}
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: oci
      args: [ce, cluster, generate-token, --cluster-id, {id}, --region, {REGION}]
contexts:
- name: context-{suffix}
  context:
    cluster: cluster-{suffix}
    user: user-{suffix}
current-context: context-{suffix}
"
    );
    Ok(Reply::text(200, "application/x-yaml", kubeconfig))
}

/// A token is the URL of a request about the cluster, with the signed headers in its query.
fn request_in(token: &str, cluster: &str) -> Option<Request> {
    let url: http::Uri = String::from_utf8(URL_SAFE.decode(token).ok()?).ok()?.parse().ok()?;
    let (host, path) = (format!("containerengine.{REGION}.oraclecloud.com"), format!("/cluster_request/{cluster}"));
    if url.scheme_str() != Some("https") || url.host() != Some(&host) || url.path() != path {
        return None;
    }
    let signed = http::Request::get(path).header("host", host);
    let signed = form_urlencoded::parse(url.query()?.as_bytes())
        .fold(signed, |signed, (name, value)| signed.header(&*name, &*value));
    Some(Request::new(signed.body(()).ok()?.into_parts().0, Default::default(), false))
}

fn status(code: u16, reason: &str, message: &str) -> Reply {
    let status = json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": reason, "message": message});
    Reply::json(code, &status)
}

pub fn handle(
    world: &World<'_>,
    request: &Request,
    account: &Account,
    id: &str,
    route: &[&str],
) -> Result<Reply, Reply> {
    let token = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let signed = token.and_then(|token| request_in(token, id)).ok_or("There is no token for this cluster.");
    let user = signed
        .and_then(|signed| account.identify(world, &signed))
        .map_err(|reason| status(401, "Unauthorized", reason))?;
    let cluster =
        api::find_live(world, CLUSTER, id).map_err(|_| status(404, "NotFound", "There is no such cluster."))?;
    let nodes =
        json!({"name": "nodes", "singularName": "node", "kind": "Node", "namespaced": false, "verbs": ["list"]});
    let reply = match (request.method.as_str(), route) {
        ("GET", ["version"]) => json!({"gitVersion": cluster["kubernetesVersion"]}),
        ("GET", ["api"]) => json!({"kind": "APIVersions", "versions": ["v1"]}),
        ("GET", ["apis"]) => json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": []}),
        ("GET", ["api", "v1"]) => json!({"kind": "APIResourceList", "groupVersion": "v1", "resources": [nodes]}),
        ("GET", ["api", "v1", "nodes"]) => {
            json!({"kind": "NodeList", "apiVersion": "v1", "items": nodes_of(world, id)})
        }
        ("POST", ["apis", "authentication.k8s.io", "v1", "selfsubjectreviews"]) => json!({
            "kind": "SelfSubjectReview",
            "apiVersion": "authentication.k8s.io/v1",
            "status": {"userInfo": {"username": user, "groups": ["system:authenticated"]}},
        }),
        _ => return Err(status(404, "NotFound", "The sandbox does not simulate this part of Kubernetes.")),
    };
    Ok(Reply::json(200, &reply))
}

fn nodes_of(world: &World<'_>, cluster: &str) -> Json {
    let pools = world.list(NODE_POOL).filter(|pool| pool["clusterId"] == cluster && api::is_live(pool));
    let nodes = pools.flat_map(|pool| items(&pool["nodes"])).filter(|node| text(node, "lifecycleState") == "ACTIVE");
    let node = |node: &Json| {
        json!({
            "metadata": {"name": node["privateIp"]},
            "spec": {"providerID": node["id"]},
            "status": {"nodeInfo": {"kubeletVersion": node["kubernetesVersion"]}},
        })
    };
    nodes.map(node).collect()
}
