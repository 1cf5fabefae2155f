//! What the service does of its own accord when an object is made or deleted, and as time passes.

use serde_json::{Value as Json, json};

use super::classes::{
    self, ADD_ON, ADD_ON_SPEC, ADD_ONS, APPLICATION, CATALOG, CHANNEL, CLUSTER, CLUSTER_TYPE, Class, GIT_UPSTREAM,
    VERSION,
};
use super::invalid;
use super::tenant::{Maker, Node, Tenant, has_ended};
use crate::exchange::Reply;

/// A second object of a name under one parent is refused.
const UNIQUE_NAMES: &str = "nirmata-unique-names";
/// A deleted cluster can still be read, in the state `removed` or `deleted`.
const CLUSTER_REMAINS: &str = "nirmata-cluster-remains";

/// A client's create.
pub fn create(
    tenant: &mut Tenant<'_, '_>,
    class: &'static Class,
    parent: Option<&Node>,
    body: &Json,
) -> Result<Node, Reply> {
    admit(tenant, class, parent, body)?;
    let node = tenant.insert(class, parent, body, Maker::User)?;
    let fails = tenant.world.mishap.is_some();
    if class.is(&CLUSTER) {
        start_cluster(tenant, &node, fails)?;
    } else if class.is(&ADD_ON) {
        start_add_on(tenant, &node, fails);
    } else if class.is(&APPLICATION) {
        start_application(tenant, &node, fails)?;
    }
    tenant.find(class, node.id())
}

fn admit(tenant: &Tenant<'_, '_>, class: &'static Class, parent: Option<&Node>, body: &Json) -> Result<(), Reply> {
    if !class.stands_alone() {
        return Ok(());
    }
    let text = |field: &str| body[field].as_str().unwrap_or_default();
    let name = text("name");
    let siblings = parent.map_or_else(|| tenant.all(class), |parent| tenant.children(parent, class));
    let is_taken = siblings.iter().any(|sibling| sibling.text("name") == name && !has_ended(sibling));
    if name.is_empty() {
        return Err(invalid(&format!("A {} needs a name.", class.name)));
    } else if is_taken && tenant.world.has_variant(UNIQUE_NAMES) {
        return Err(invalid(&format!("A {} called {name} already exists.", class.name)));
    } else if class.is(&CLUSTER) && tenant.named(&CLUSTER_TYPE, text("typeSelector")).is_none() {
        return Err(invalid(&format!("There is no cluster type {}.", text("typeSelector"))));
    } else if class.is(&ADD_ON) {
        let catalog = tenant.named(&CATALOG, text("catalog")).or_else(|| tenant.get(&CATALOG, text("catalog")));
        let applications = catalog.map(|catalog| tenant.children(&catalog, &APPLICATION)).unwrap_or_default();
        if !applications.iter().any(|application| application.text("name") == text("application")) {
            return Err(invalid(&format!("Catalog {} has no application {}.", text("catalog"), text("application"))));
        }
    }
    Ok(())
}

fn later(tenant: &mut Tenant<'_, '_>, share: f64, node: &Node, step: &str, fields: Json) {
    tenant.world.schedule(share, json!({"class": node.class.name, "id": node.id(), "step": step, "fields": fields}));
}

/// A registered cluster connects by itself, as if its manifest had been applied at once.
fn start_cluster(tenant: &mut Tenant<'_, '_>, cluster: &Node, fails: bool) -> Result<(), Reply> {
    let new = json!({"state": "pendingCreate", "configurationState": "pending", "connectionState": "notConnected", "status": []});
    let cluster = tenant.set(tenant.find(&CLUSTER, cluster.id())?, new);
    tenant.insert(&ADD_ONS, Some(&cluster), &json!({}), Maker::Service)?;
    if fails {
        later(
            tenant,
            0.6,
            &cluster,
            "set",
            json!({"state": "failed", "status": ["The cloud has no capacity for a node."]}),
        );
    } else {
        let ready = json!({"state": "ready", "connectionState": "connected", "configurationState": "inProgress"});
        later(tenant, 0.6, &cluster, "set", ready);
        later(tenant, 0.8, &cluster, "install", Json::Null);
        later(tenant, 1.0, &cluster, "set", json!({"configurationState": "completed"}));
    }
    Ok(())
}

/// Installs the add-ons that a cluster's type prescribes.
fn install(tenant: &mut Tenant<'_, '_>, cluster: &Node) -> Option<()> {
    let kind = tenant.named(&CLUSTER_TYPE, cluster.text("typeSelector"))?;
    let container = tenant.children(cluster, &ADD_ONS).pop()?;
    for spec in tenant.descendants(&kind, &ADD_ON_SPEC) {
        let add_on = json!({
            "name": spec.body["name"], "application": spec.body["addOnSelector"], "catalog": spec.body["catalog"],
            "channel": spec.body["channel"], "namespace": spec.body["namespace"], "type": "required",
        });
        let add_on = tenant.insert(&ADD_ON, Some(&container), &add_on, Maker::Service).ok()?;
        tenant.set(add_on, json!({"runningState": "running", "deployState": "completed"}));
    }
    Some(())
}

fn start_add_on(tenant: &mut Tenant<'_, '_>, add_on: &Node, fails: bool) {
    tenant.set(add_on.clone(), json!({"runningState": "pending", "deployState": "pending", "additionalInfo": {}}));
    later(tenant, 0.3, add_on, "set", json!({"runningState": "executing", "deployState": "inProgress"}));
    let (running, deploy) = if fails { ("failed", "failed") } else { ("running", "completed") };
    later(tenant, 1.0, add_on, "set", json!({"runningState": running, "deployState": deploy}));
}

fn start_application(tenant: &mut Tenant<'_, '_>, application: &Node, fails: bool) -> Result<(), Reply> {
    let version = json!({"name": format!("{}-1", application.text("name")), "version": "1"});
    tenant.insert(&VERSION, Some(application), &version, Maker::Service)?;
    for name in ["Rapid", "Stable"] {
        tenant.insert(&CHANNEL, Some(application), &json!({"name": name}), Maker::Service)?;
    }
    for upstream in tenant.children(application, &GIT_UPSTREAM) {
        let failure = json!({"lastGitSyncStatus": "failed", "lastGitSyncError": "The repository refused the login."});
        later(tenant, 1.0, &upstream, "set", if fails { failure } else { json!({"lastGitSyncStatus": "success"}) });
    }
    Ok(())
}

/// A client's delete. Clusters and add-ons take time to go, and with a mishap they stay.
pub fn delete(tenant: &mut Tenant<'_, '_>, node: Node, action: Option<&str>) -> Result<(), Reply> {
    let (meanwhile, end) = match action {
        _ if has_ended(&node) => return Ok(()),
        _ if node.class.is(&ADD_ON) => (json!({"deployState": "inProgress"}), Json::Null),
        _ if !node.class.is(&CLUSTER) => {
            tenant.remove(&node);
            return Ok(());
        }
        Some("remove") => (json!({"state": "removing"}), json!({"state": "removed"})),
        Some("delete") | None => (json!({"state": "shuttingDown"}), json!({"state": "deleted"})),
        Some(other) => return Err(invalid(&format!("The action {other:?} is neither remove nor delete."))),
    };
    let node = tenant.set(tenant.find(node.class, node.id())?, meanwhile);
    if tenant.world.mishap.is_none() {
        later(tenant, 1.0, &node, "end", end);
    }
    Ok(())
}

pub fn advance(tenant: &mut Tenant<'_, '_>, event: &Json) -> Option<()> {
    let node =
        tenant.get(classes::named(event["class"].as_str()?)?, event["id"].as_str()?).filter(|node| !has_ended(node))?;
    match event["step"].as_str()? {
        "install" => install(tenant, &node)?,
        "end" if node.class.is(&CLUSTER) && tenant.world.has_variant(CLUSTER_REMAINS) => {
            tenant.remove_children(&node);
            tenant.set(node, event["fields"].clone());
        }
        "end" => tenant.remove(&node),
        _ => drop(tenant.set(node, event["fields"].clone())),
    }
    Some(())
}
