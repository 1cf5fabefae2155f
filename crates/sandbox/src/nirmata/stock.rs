//! What a tenant has from the start, and what exists as soon as it is asked for.

use serde_json::{Value as Json, json};

use super::classes::{CATALOG, CLUSTER_TYPE, Class, EXTERNAL};
use super::tenant::{Maker, Node, Tenant};
use crate::exchange::Reply;

/// Types for clusters that Nirmata builds: the name, the cloud, and the number of node pool types.
const MANAGED_TYPES: [(&str, &str, usize); 5] = [
    ("eks", "AWS", 1),
    ("gke", "GoogleCloudPlatform", 1),
    ("aks", "Azure", 1),
    ("oke", "OracleCloudServices", 1),
    ("eks-three-pools", "AWS", 3),
];

pub fn provide(tenant: &mut Tenant<'_, '_>) -> Result<(), Reply> {
    if tenant.world.get("stocked", "").is_some() {
        return Ok(());
    }
    tenant.world.put_aside("stocked", "", true.into());
    let kyverno =
        json!({"name": "kyverno", "upstreamType": "catalog", "versions": {"name": "kyverno-1", "version": "1"}});
    for catalog in
        [json!({"name": "default-addon-catalog", "applications": kyverno}), json!({"name": "default-catalog"})]
    {
        tenant.insert(&CATALOG, None, &catalog, Maker::Service)?;
    }
    let add_ons = json!({"other": {
        "name": "kyverno", "addOnSelector": "kyverno", "catalog": "default-addon-catalog", "channel": "Rapid",
        "sequenceNumber": 1,
    }});
    let registered = ["default-add-ons", "default-policy-manager-type"]
        .map(|name| (name, json!({"clusterMode": "discovered", "cloud": "Other", "addons": add_ons})));
    let managed = MANAGED_TYPES.map(|(name, cloud, pools)| {
        let pools: Vec<_> = (1..=pools).map(|number| json!({"name": format!("{name}-pool-{number}")})).collect();
        let spec = json!({
            "clusterMode": "providerManaged", "cloud": cloud, "version": "1.27", "addons": add_ons,
            "cloudConfigSpec": {"nodePoolTypes": pools},
        });
        (name, spec)
    });
    for (name, spec) in registered.into_iter().chain(managed) {
        tenant.insert(&CLUSTER_TYPE, None, &json!({"name": name, "spec": spec}), Maker::Service)?;
    }
    Ok(())
}

pub fn is_external(class: &Class) -> bool {
    EXTERNAL.iter().any(|external| external.is(class))
}

/// Makes up a user, a credential or the like for a query that found none.
pub fn conjure(tenant: &mut Tenant<'_, '_>, class: &'static Class, query: &Json) -> Option<Node> {
    let is_named = query["name"].is_string() || query["email"].is_string();
    (is_external(class) && is_named).then(|| tenant.insert(class, None, query, Maker::Service).ok())?
}

/// The same for any well-formed id.
pub fn conjure_by_id(tenant: &mut Tenant<'_, '_>, class: &'static Class, id: &str) {
    let is_uuid = id.len() == 36 && id.chars().all(|character| character == '-' || character.is_ascii_hexdigit());
    if is_external(class) && is_uuid && tenant.get(class, id).is_none() {
        tenant.set(Node { class, body: json!({"id": id}) }, json!({"name": format!("external-{id}")}));
    }
}
