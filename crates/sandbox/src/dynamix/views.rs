//! A stored cluster as each call shows it, and the paging of lists.

use serde_json::{Value as Json, json};

use super::clusters::{self, CLUSTER};
use super::creation::KUBECONFIG;
use super::parameters::Parameters;
use super::{Answer, OLD_RELEASE, amend, auth, document, groups, ok, refusal};
use crate::documents::{items, pick};
use crate::world::World;

const COMMON: &str = "id name accountId accountName rgId rgName bserviceId ciId lbId networkPlugin status techStatus \
    createdBy createdTime updatedBy updatedTime deletedBy deletedTime";
const OF_GROUP: &str = "id guid name num cpu ram disk labels taints annotations detailedInfo";

/// A group, whose nodes run when the cluster does.
pub fn group(cluster: &Json, group: &Json) -> Json {
    let mut shown = pick(group, OF_GROUP);
    let mut nodes = items(&group["detailedInfo"]).to_vec();
    for node in nodes.iter_mut().filter(|node| node["techStatus"].is_null()) {
        amend(node, json!({"status": cluster["status"], "techStatus": cluster["techStatus"]}));
    }
    amend(&mut shown, json!({"num": nodes.len(), "detailedInfo": nodes}));
    shown
}

fn worker_groups(world: &World<'_>, cluster: &Json) -> Vec<Json> {
    groups::of(world, cluster).iter().map(|stored| group(cluster, stored)).collect()
}

pub fn get(world: &World<'_>, given: &Parameters) -> Answer {
    let cluster = clusters::find(world, given)?;
    let owner = json!([{
        "explicit": true, "guid": "", "right": "ARCXDU", "status": "CONFIRMED", "type": "U", "userGroupId": auth::USER,
    }]);
    let mut record = pick(&cluster, &format!("{COMMON} k8ciName"));
    let groups = json!({"masters": group(&cluster, &cluster["masters"]), "workers": worker_groups(world, &cluster)});
    amend(&mut record, json!({"ACL": {"accountAcl": owner, "k8sAcl": [], "rgAcl": owner}, "k8sGroups": groups}));
    ok(record)
}

pub fn list(world: &World<'_>, given: &Parameters, is_bin: bool) -> Answer {
    let includes_deleted = given.flag("includedeleted")? == Some(true);
    let is_shown = |cluster: &&Json| match cluster["status"].as_str() {
        Some("DELETED") => is_bin || includes_deleted,
        Some("DESTROYED") => !is_bin && includes_deleted,
        _ => !is_bin,
    };
    let has_address = |cluster: &&Json| {
        given.text("ipAddress").is_none_or(|address| cluster["balancer"]["primaryNode"]["frontendIp"] == address)
    };
    let item = |cluster: &Json| {
        let mut item = pick(cluster, &format!("{COMMON} desc extnetId vinsId serviceAccount"));
        let groups = worker_groups(world, cluster);
        amend(&mut item, json!({"gid": 1, "guid": cluster["id"], "milestones": 1, "acl": [], "workersGroups": groups}));
        item
    };
    let filters = [
        ("by_id", "id"),
        ("name", "name"),
        ("rgId", "rgId"),
        ("lbId", "lbId"),
        ("basicServiceId", "bserviceId"),
        ("status", "status"),
        ("techStatus", "techStatus"),
    ];
    page(world, given, world.list(CLUSTER).filter(is_shown).filter(has_address).map(item).collect(), &filters)
}

/// Filters, sorts and pages. Each filter is a parameter with the field that it tests; a name matches in part.
pub fn page(world: &World<'_>, given: &Parameters, mut items: Vec<Json>, filters: &[(&str, &str)]) -> Answer {
    for (wanted, field) in filters.iter().filter_map(|(parameter, field)| Some((given.text(parameter)?, *field))) {
        items.retain(|item| match &item[field] {
            Json::String(text) if field == "name" => text.contains(wanted),
            Json::String(text) => text == wanted,
            number => number.as_u64().is_some_and(|number| wanted.parse() == Ok(number)),
        });
    }
    let order = given.text("sortBy").unwrap_or("+id");
    let field = order.strip_prefix(['+', '-']).ok_or_else(|| refusal(400, "sortBy must be +field or -field."))?;
    items.sort_by_key(|item| (item[field].as_u64(), item[field].as_str().map(str::to_owned)));
    if order.starts_with('-') {
        items.reverse();
    }
    let (total, is_old) = (items.len(), world.has_variant(OLD_RELEASE));
    let size =
        given.number("size")?.map_or(if is_old { total } else { world.settings.page_size }, |size| size as usize);
    let skipped = (given.number("page")?.unwrap_or(1) as usize - 1).saturating_mul(size);
    let items: Vec<_> = items.into_iter().skip(skipped).take(size).collect();
    if is_old { ok(items) } else { ok(json!({"data": items, "entryCount": total})) }
}

pub fn kubeconfig(world: &World<'_>, given: &Parameters) -> Answer {
    let cluster = clusters::find(world, given)?;
    clusters::require_running(&cluster)?;
    let text = world.get(KUBECONFIG, &cluster["id"].to_string()).unwrap_or_default();
    document(world, text.as_str().unwrap_or_default())
}
