//! The calls that are more than a read or a write of one object.

use serde_json::{Value as Json, json};

use super::classes::{self, APPLICATION, Class};
use super::tenant::{Node, Tenant, check, embedded};
use super::{invalid, life};
use crate::exchange::{Reply, Request};

/// The parent that a new object names, by a bare id or a link.
pub fn parent_for(tenant: &Tenant<'_, '_>, class: &Class, body: &Json) -> Result<Option<Node>, Reply> {
    let Some(parent_class) = class.place.and_then(|(parent, _)| classes::named(parent)) else { return Ok(None) };
    let id = body["parent"].as_str().or(body["parent"]["id"].as_str()).unwrap_or_default();
    let wrong = || invalid(&format!("The parent of a {} must be a {}.", class.name, parent_class.name));
    tenant.get(parent_class, id).ok_or_else(wrong).map(Some)
}

/// Checks every entry before it carries out any.
pub fn transact(tenant: &mut Tenant<'_, '_>, service: &str, body: &Json) -> Result<Json, Reply> {
    let class_of = |entry: &Json| {
        let class = entry["modelIndex"].as_str().and_then(classes::named);
        let class = class.filter(|class| class.service.eq_ignore_ascii_case(service));
        class.ok_or_else(|| invalid(&format!("Service {service} has no class {}.", entry["modelIndex"])))
    };
    let existing = |entry: &Json| tenant.find(class_of(entry)?, entry["id"].as_str().unwrap_or_default());
    let (mut creates, mut updates) = (Vec::new(), Vec::new());
    for entry in embedded(&body["create"]) {
        let class = class_of(entry)?;
        check(class, entry)?;
        creates.push((class, parent_for(tenant, class, entry)?, entry));
    }
    for entry in embedded(&body["update"]) {
        let node = existing(entry)?;
        check(node.class, entry)?;
        updates.push((node, entry));
    }
    let deletes = embedded(&body["delete"]).iter().map(existing).collect::<Result<Vec<_>, _>>()?;

    let (mut created, mut updated) = (Vec::new(), Vec::new());
    for (class, parent, entry) in creates {
        created.push(life::create(tenant, class, parent.as_ref(), entry)?.link());
    }
    for (node, entry) in updates {
        updated.push(tenant.update(tenant.find(node.class, node.id())?, entry)?.link());
    }
    let deleted: Vec<_> = deletes.iter().map(Node::link).collect();
    deletes.into_iter().try_for_each(|node| life::delete(tenant, node, None))?;
    let (number, timestamp) = (tenant.world.next_number(), tenant.world.now.as_millisecond());
    Ok(json!({"sequenceId": number, "timestamp": timestamp, "create": created, "update": updated, "delete": deleted}))
}

/// The service lists the new application as modified, not as created.
pub fn import_yaml(tenant: &mut Tenant<'_, '_>, catalog: &Node, request: &Request) -> Result<Json, Reply> {
    if !String::from_utf8_lossy(&request.body).contains("kind") {
        return Err(invalid("The YAML holds no Kubernetes object."));
    }
    let body = json!({"name": request.parameter("name"), "upstreamType": "catalog"});
    let application = life::create(tenant, &APPLICATION, Some(catalog), &body)?;
    let entry = |node: &Node| json!({"service": node.class.service, "modelIndex": node.class.name, "uuid": node.id()});
    Ok(json!({"changes": {"createdIds": [], "modifiedIds": [entry(catalog), entry(&application)], "deletedIds": []}}))
}

pub fn chart(request: &Json) -> Json {
    json!({"values.yaml": format!("# Defaults of {}\nreplicas: 1\n", request["name"])})
}

/// A document of each group, with a credential and with dashes inside a value, as real manifests have.
pub fn controller_manifest(cluster: &Node, credential: &str) -> Json {
    let object = |version: &str, kind: &str, rest: &str| {
        format!("---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: nirmata\n{rest}")
    };
    let namespaced = "  namespace: nirmata\n";
    let subjects = format!("subjects:\n- kind: ServiceAccount\n  name: nirmata\n{namespaced}");
    let secret = format!(
        "{namespaced}stringData:\n  cluster: {}\n  token: {credential}\n  ca: |\n    -----BEGIN EXAMPLE-----\n    \
         AAAA\n    -----END EXAMPLE-----\n",
        cluster.id()
    );
    let documents = [
        object("v1", "Namespace", ""),
        object("v1", "ServiceAccount", namespaced),
        object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", &subjects),
        object("v1", "Secret", &secret),
        object("apps/v1", "Deployment", namespaced),
    ];
    json!({"nirmata-kube-controller.yaml": documents.concat()})
}
