//! Who owns a registered cluster, and who else may use it.

use flotilla_engine::schema::{Attribute, Text, block, one_of, required};
use flotilla_engine::{Json, Result, Value, json};
use futures_util::future::try_join_all;

use super::SET_AT_CREATION;
use crate::api::{Api, Reference};
use crate::model::{TEAM, USER, first, not_empty, text, under, with};

pub fn blocks() -> Vec<Attribute> {
    let kind = |name| required(name, Text, SET_AT_CREATION, "`user` or `team`.").check(one_of(&["user", "team"]));
    let who =
        |name| required(name, Text, SET_AT_CREATION, "A user's email address or a team's name.").check(not_empty());
    let permission = required("permission", Text, SET_AT_CREATION, "`admin`, `edit` or `view`.")
        .check(one_of(&["admin", "edit", "view"]));
    let grant = [kind("entity_type"), who("name").wire("entityName"), permission];
    vec![
        block(
            "owner_info",
            "The cluster's owner; Nirmata chooses if omitted.",
            [kind("owner_type"), who("owner_name")],
        )
        .single()
        .computed()
        .not_in_body(),
        block("access_control_list", "One user's or team's access.", grant)
            .unordered()
            .not_in_body()
            .read_from("grants"),
    ]
}

/// The `accessControlList` of a new cluster. Only the users and teams that it names are looked up.
pub async fn request(api: Api<'_>, wanted: &Value) -> Result<Json> {
    let owner = async {
        let [owner] = wanted["owner_info"].items() else { return Ok(json!({"ownerType": "user"})) };
        let (kind, name) = (&owner["owner_type"], &owner["owner_name"]);
        Ok(
            json!({"ownerType": kind.to_json(), "ownerName": name.to_json(), "ownerId": identify(api, kind, name).await?}),
        )
    };
    let grants = wanted["access_control_list"].items().iter().map(|grant| async move {
        Result::<_>::Ok(json!({
            "modelIndex": "AccessControl",
            "entityType": grant["entity_type"].to_json(),
            "entityName": grant["name"].to_json(),
            "entityId": identify(api, &grant["entity_type"], &grant["name"]).await?,
            "permission": grant["permission"].to_json(),
        }))
    });
    let (owner, grants) = tokio::try_join!(owner, try_join_all(grants))?;
    Ok(json!([with(owner, json!({"modelIndex": "AccessControlList", "accessControls": grants}))]))
}

async fn identify(api: Api<'_>, kind: &Value, name: &Value) -> Result<String> {
    let (class, field) = if kind.as_str() == Some("team") { (TEAM, "name") } else { (USER, "email") };
    let name = name.as_str().unwrap_or_default();
    Ok(Reference::only(class, name, &api.search(class, field, name).await?)?.id)
}

/// The two blocks, from the access lists and entries found anywhere below a cluster.
pub fn shown(cluster: &Json, lists: Vec<Json>, grants: Vec<Json>) -> Json {
    let list = first(under(cluster, lists));
    let owner = Some(&list).filter(|list| !text(list, "ownerName").is_empty());
    let grants = if list.is_null() { Vec::new() } else { under(&list, grants) };
    json!({"ownerInfo": owner, "grants": grants})
}
