//! Nirmata's object model: classes, and the envelope that every object has.

use flotilla_engine::documents::items;
use flotilla_engine::schema::{Attribute, Check, Effect, Text, Update, map, matching, optional, required};
use flotilla_engine::{Error, Id, Json, Result, json};

#[derive(Clone, Copy)]
pub struct Class {
    pub service: &'static str,
    /// As paths and `modelIndex` spell it.
    pub name: &'static str,
    /// As messages call it.
    pub noun: &'static str,
    /// The relation whose links a search brings along.
    pub linked: Option<&'static str>,
}

pub const fn class(service: &'static str, name: &'static str, noun: &'static str) -> Class {
    Class { service, name, noun, linked: None }
}

/// The relation in which a cluster holds its container for add-ons.
pub const ADD_ONS_RELATION: &str = "addOns";

pub const CLUSTER: Class = Class { linked: Some(ADD_ONS_RELATION), ..class("cluster", "KubernetesCluster", "cluster") };
pub const ADD_ON: Class = class("cluster", "ClusterAddOn", "add-on");
pub const NODE_POOL: Class = class("cluster", "NodePool", "node pool");
pub const CLUSTER_TYPE: Class = class("cluster", "ClusterType", "cluster type");
pub const VAULT_CREDENTIALS: Class = class("cluster", "VaultCredentials", "Vault credential");
pub const CATALOG: Class = class("catalog", "Catalogs", "catalog");
pub const APPLICATION: Class = class("catalog", "Application", "application");
pub const GIT_UPSTREAM: Class = class("catalog", "GitUpstream", "Git upstream");
pub const CHART_REPOSITORY: Class = class("catalog", "ChartRepository", "chart repository");
pub const GIT_CREDENTIAL: Class = class("environments", "GitCredential", "Git credential");
pub const USER: Class = class("users", "User", "user");
pub const TEAM: Class = class("users", "Team", "team");

impl Class {
    pub fn link(self, id: &str) -> Json {
        json!({"service": self.service, "modelIndex": self.name, "id": id})
    }
}

/// A string field, which is empty where the object has none.
pub fn text<'a>(object: &'a Json, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

pub fn id_of(object: &Json) -> Result<Id> {
    Id::from_json(&object["id"]).ok_or_else(|| Error::garbled("Nirmata's reply holds an object without an id."))
}

pub fn ids_of<'a>(objects: impl IntoIterator<Item = &'a Json>) -> Result<Vec<Id>> {
    objects.into_iter().map(id_of).collect()
}

/// The id in a link, which a relation may wrap in an array.
pub fn linked_id(link: &Json) -> Option<&str> {
    let link = items(link).first().unwrap_or(link);
    link.as_str().or(link["id"].as_str()).filter(|id| !id.is_empty())
}

/// Whether the object says that this field links to nothing. An object that lacks the field does not say.
pub fn is_unlinked(object: &Json, field: &str) -> bool {
    object.get(field).is_some_and(|link| link.is_null() || *link == json!([]))
}

/// Whether a child relation may hold something. An empty one is `[]`, so null does not rule it out.
pub fn may_hold(object: &Json, relation: &str) -> bool {
    object[relation] != json!([])
}

/// The first link of a child relation, for a write that must not make a second child of that kind.
pub fn first_link<'a>(object: &'a Json, relation: &str) -> Result<Option<&'a Json>> {
    let links = object[relation].as_array();
    Ok(links.ok_or_else(|| Error::garbled(format!("Nirmata's reply lacks the relation {relation}.")))?.first())
}

/// Parts are told apart by their names, so a list is of no use if one lacks it.
pub fn check_named(parts: &[Json], noun: &str) -> Result<()> {
    if parts.iter().any(|part| text(part, "name").is_empty()) {
        return Err(Error::garbled(format!("Nirmata's reply holds {noun} without a name.")));
    }
    Ok(())
}

/// The results of a search at any depth, less those that are known to lie under another object than this parent.
pub fn under(parent: &Json, mut objects: Vec<Json>) -> Vec<Json> {
    if let Some(parent) = linked_id(parent) {
        objects.retain(|object| linked_id(&object["parent"]).is_none_or(|id| id == parent));
    }
    objects
}

pub fn first(objects: Vec<Json>) -> Json {
    objects.into_iter().next().unwrap_or_default()
}

/// The fields of both objects, with those of `addition` winning.
pub fn with(object: Json, addition: Json) -> Json {
    let fields = |json| if let Json::Object(fields) = json { fields } else { Default::default() };
    fields(object).into_iter().chain(fields(addition)).collect()
}

/// The usual form of an id, if the text is a UUID in any of the forms that the vendor's provider takes.
pub fn as_uuid(reference: &str) -> Option<String> {
    uuid::Uuid::try_parse(&reference.to_ascii_lowercase()).ok().map(|id| id.to_string())
}

pub fn name(effect: Effect, description: &'static str) -> Attribute {
    let requirement = "be 1 to 64 characters, from ASCII letters, digits and _ + = , . @ -";
    required("name", Text, effect, description).check(matching("^[A-Za-z0-9_+=,.@-]{1,64}$", requirement))
}

pub fn not_empty() -> Check {
    matching("(?s).", "not be empty")
}

pub fn labels() -> Attribute {
    optional("labels", map(Text), Update, "Labels to put on the object.")
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "0a1b2c3d-0000-4000-8000-00000000000f";

    #[test]
    fn every_form_of_a_uuid_gives_the_usual_one() {
        for form in [ID.to_uppercase(), ID.replace('-', ""), format!("{{{ID}}}"), format!("urn:uuid:{ID}")] {
            assert_eq!(as_uuid(&form).as_deref(), Some(ID));
        }
    }

    #[test]
    fn a_uuid_with_one_character_more_is_a_name() {
        let mut dice = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let mut name = ID.to_owned();
            name.insert(dice.usize(..=ID.len()), dice.choice(['-', 'a', 'g', 'é', '{', '群']).unwrap());
            assert_eq!(as_uuid(&name), None, "{name}");
        }
    }
}
