//! `k8s/create`, from the request to the running cluster.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};

use super::clusters::{self, CLUSTER};
use super::parameters::Parameters;
use super::tasks::{self, Job};
use super::{Answer, amend, auth, catalogue, groups, machines, not_found, refusal};
use crate::authority::Authority;
use crate::world::{Mishap, World};

pub const KUBECONFIG: &str = "kubeconfig";
const CONFIGURATIONS: [&str; 5] = [
    "initConfiguration",
    "clusterConfiguration",
    "kubeletConfiguration",
    "kubeProxyConfiguration",
    "joinConfiguration",
];

pub fn begin(world: &mut World<'_>, given: &Parameters) -> Answer {
    let (name, group_id, plugin) = (given.required("name")?, given.id("rgId")?, given.required("networkPlugin")?);
    let item = catalogue_item(given.id("k8ciId")?, plugin)?;
    if let Some(name) = CONFIGURATIONS.iter().find(|name| given.text(name).is_some_and(|text| !is_json(text))) {
        return Err(refusal(400, format!("{name} is not JSON.")));
    }
    let count = given.number("masterNum")?.unwrap_or(1);
    if ![1, 3].contains(&count) {
        return Err(refusal(400, "masterNum must be 1 or 3."));
    }
    let (id, has_balancer) = (world.next_number(), given.flag("withLB")? != Some(false));
    let mut masters = machines::sizes(given, "master", (2, 2048))?;
    amend(&mut masters, json!({"id": world.next_number(), "name": "master"}));
    machines::add_nodes(world, &mut masters, count)?;
    let group = groups::describe(world, given, id, "workerGroupName")?;
    let is_private = has_balancer && given.flag("extnetOnly")? != Some(true);
    let made_network = if is_private { world.next_number() } else { 0 };
    let mut cluster = json!({
        "id": id, "name": name, "desc": given.text("desc").unwrap_or_default(), "networkPlugin": plugin.to_lowercase(),
        "accountId": 1, "accountName": "sandbox-account", "rgId": group_id, "rgName": format!("sandbox-{group_id}"),
        "ciId": item["id"], "k8ciName": item["name"], "bserviceId": world.next_number(), "lbId": 0,
        "extnetId": given.number("extnetId")?.unwrap_or(1), "vinsId": given.number("vinsId")?.unwrap_or(made_network),
        "status": "ENABLED", "techStatus": "STARTED", "createdBy": auth::USER, "createdTime": world.now.as_second(),
        "updatedBy": "", "updatedTime": 0, "deletedBy": "", "deletedTime": 0, "masters": masters,
        "serviceAccount": {"guid": "", "username": format!("k8s-{id}"), "password": format!("sandbox-password-{id}")},
    });
    if has_balancer {
        let balancer = machines::new_balancer(world, given, &cluster)?;
        amend(&mut cluster, json!({"lbId": balancer["id"], "balancer": balancer}));
    }
    let unlisted = world.has_variant("late-listing").then(|| cluster.clone());
    if unlisted.is_none() {
        model(world, &cluster);
    }
    tasks::begin(world, Job::Create { cluster, group }, unlisted)
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<Json>(text).is_ok()
}

fn catalogue_item(id: u64, plugin: &str) -> Answer<Json> {
    match catalogue::stock().into_iter().find(|item| item["id"] == id) {
        None => Err(not_found("k8ci", id)),
        Some(item) if item["status"] != "ENABLED" => Err(refusal(409, format!("Catalogue item {id} is disabled."))),
        Some(item) if catalogue::offers(&item, plugin) => Ok(item),
        Some(item) => Err(refusal(400, format!("Catalogue item {id} offers only {}.", item["networkPlugins"]))),
    }
}

/// Stores what there is to see of a cluster before it is built.
pub fn model(world: &mut World<'_>, cluster: &Json) {
    let mut model = cluster.clone();
    let masters = json!({"id": 0, "name": "", "cpu": 0, "ram": 0, "disk": 0, "detailedInfo": []});
    let blanks = json!({"lbId": 0, "balancer": null, "vinsId": 0, "extnetId": 0, "masters": masters});
    amend(&mut model, blanks);
    amend(&mut model, json!({"status": "CREATING", "techStatus": "STOPPED"}));
    clusters::save(world, model);
}

/// Ends a create, and gives its task's result.
pub fn build(
    world: &mut World<'_>,
    cluster: Json,
    group: Json,
    mishap: Option<Mishap>,
    authority: &Authority,
) -> Result<Json, String> {
    let id = cluster["id"].to_string();
    let model = world.get(CLUSTER, &id).filter(|model| model["status"] == "CREATING");
    let mut model = model.ok_or("The cluster has been removed.")?;
    match mishap.map(tasks::reason).map_or_else(|| kubeconfig(&cluster, authority), Err) {
        Ok(kubeconfig) => world.put_aside(KUBECONFIG, &id, kubeconfig.into()),
        Err(reason) => {
            amend(&mut model, json!({"status": "MODELED"}));
            clusters::save(world, model);
            return Err(reason);
        }
    }
    let result = json!([cluster["id"], cluster["name"]]);
    groups::save(world, group);
    clusters::save(world, cluster);
    Ok(result)
}

/// Its certificates are real, and its address is one that is reserved for documentation.
fn kubeconfig(cluster: &Json, authority: &Authority) -> Result<String, String> {
    let (certificate, key) = authority.issue(&["kubernetes-admin"]).map_err(|error| error.to_string())?;
    let [authority, certificate, key] =
        [authority.certificate.clone(), certificate.pem(), key.serialize_pem()].map(|pem| STANDARD.encode(pem));
    let address = machines::api_address(cluster);
    Ok(format!(
        "apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster:
    server: https://{address}:6443
    certificate-authority-data: {authority}
users:
- name: kubernetes-admin
  user:
    client-certificate-data: {certificate}
    client-key-data: {key}
contexts:
- name: kubernetes-admin@kubernetes
  context:
    cluster: kubernetes
    user: kubernetes-admin
current-context: kubernetes-admin@kubernetes
"
    ))
}
