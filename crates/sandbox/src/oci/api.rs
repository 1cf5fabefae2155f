//! The conventions of OCI's APIs: errors, ids, bodies, paging, etags and retry tokens.

use serde_json::{Map, Value as Json, json};

use crate::exchange::{Reply, Request};
use crate::world::World;

pub const CLUSTER: &str = "cluster";
pub const NODE_POOL: &str = "nodepool";
pub const VIRTUAL_NODE_POOL: &str = "virtualnodepool";
pub const ADDON: &str = "addon";
pub const WORKLOAD_MAPPING: &str = "workloadmapping";
pub const WORK_REQUEST: &str = "clustersworkrequest";

pub fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({"code": code, "message": message}))
}

pub fn invalid(message: impl AsRef<str>) -> Reply {
    error(400, "InvalidParameter", message.as_ref())
}

pub fn ensure(condition: bool, message: &str) -> Result<(), Reply> {
    if condition { Ok(()) } else { Err(invalid(message)) }
}

/// Ids sort by age. The random end keeps state from an earlier sandbox from matching a new object.
pub fn new_id(world: &mut World<'_>, kind: &str) -> String {
    format!("ocid1.{kind}.oc1.iad.sandbox{:07}{:08x}", world.next_number(), fastrand::u32(..))
}

pub fn text<'a>(object: &'a Json, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

pub fn missing() -> Reply {
    error(404, "NotAuthorizedOrNotFound", "Authorization failed or requested resource not found.")
}

pub fn find(world: &World<'_>, kind: &str, id: &str) -> Result<Json, Reply> {
    world.get(kind, id).ok_or_else(missing)
}

/// Like [`find`], where a deleted object counts as missing.
pub fn find_live(world: &World<'_>, kind: &str, id: &str) -> Result<Json, Reply> {
    find(world, kind, id).and_then(|object| if is_live(&object) { Ok(object) } else { Err(missing()) })
}

pub fn is_live(object: &Json) -> bool {
    object["lifecycleState"] != "DELETED"
}

/// A cluster that can take a new pool, add-on or mapping.
pub fn find_usable_cluster(world: &World<'_>, id: &str) -> Result<Json, Reply> {
    let cluster = find(world, CLUSTER, id)?;
    match text(&cluster, "lifecycleState") {
        "ACTIVE" | "UPDATING" => Ok(cluster),
        "CREATING" => Err(error(409, "IncorrectState", "The cluster is CREATING.")),
        other => Err(error(409, "Conflict", &format!("The cluster is {other}."))),
    }
}

pub fn without(object: &Json, omitted: &[&str]) -> Json {
    let fields = object.as_object().into_iter().flatten().filter(|(name, _)| !omitted.contains(&name.as_str()));
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn etag(object: &Json) -> String {
    hex::encode(&aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, object.to_string().as_bytes()).as_ref()[..12])
}

pub fn with_etag(stored: &Json, shown: &Json) -> Reply {
    Reply::json(200, shown).header("etag", etag(stored))
}

/// An object that may be changed now.
pub fn find_idle(world: &World<'_>, request: &Request, kind: &str, id: &str) -> Result<Json, Reply> {
    let object = find(world, kind, id)?;
    match text(&object, "lifecycleState") {
        "DELETED" => Err(missing()),
        _ if request.header("if-match").is_some_and(|expected| expected != etag(&object)) => {
            Err(error(412, "NoEtagMatch", "The resource has changed since it was read."))
        }
        busy @ ("CREATING" | "UPDATING" | "DELETING") => {
            Err(error(409, "IncorrectState", &format!("The resource is {busy}.")))
        }
        _ => Ok(object),
    }
}

/// The JSON type of each field that a request may have, by name. A `!` after the name marks it as required.
pub enum Field {
    Text,
    /// An OCID. Any well-formed one is accepted for what the sandbox does not simulate.
    Ocid,
    /// An OCID, or `""` for none.
    OcidOrNone,
    Flag,
    Count,
    Decimal,
    OneOf(&'static [&'static str]),
    ListOf(&'static Field),
    MapOf(&'static Field),
    Object(Fields),
}

pub type Fields = &'static [(&'static str, Field)];

pub const FREEFORM_TAGS: (&str, Field) = ("freeformTags", Field::MapOf(&Field::Text));
pub const DEFINED_TAGS: (&str, Field) = ("definedTags", Field::MapOf(&Field::MapOf(&Field::Text)));
pub const SECURITY_ATTRIBUTES: (&str, Field) = (
    "securityAttributes",
    Field::MapOf(&Field::MapOf(&Field::Object(&[("value", Field::Text), ("mode", Field::Text)]))),
);
pub const PAIRS: Field = Field::ListOf(&Field::Object(&[("key!", Field::Text), ("value", Field::Text)]));
pub const OCIDS: Field = Field::ListOf(&Field::Ocid);

/// The request's body, checked against the fields of these models and with nulls left out.
pub fn body(request: &Request, models: &[Fields]) -> Result<Json, Reply> {
    let mut body = request.json().ok_or_else(|| error(400, "CannotParseRequest", "The body is not JSON."))?;
    check_object(&mut body, models, "")?;
    Ok(body)
}

fn check_object(object: &mut Json, models: &[Fields], prefix: &str) -> Result<(), Reply> {
    let fields = || models.iter().copied().flatten();
    let object = object.as_object_mut().ok_or_else(|| invalid(format!("{prefix} must be an object.")))?;
    object.retain(|_, value| !value.is_null());
    if let Some(name) = fields().filter_map(|(name, _)| name.strip_suffix('!')).find(|name| !object.contains_key(*name))
    {
        return Err(error(400, "MissingParameter", &format!("{prefix}{name} is required.")));
    }
    object.iter_mut().try_for_each(|(name, value)| {
        let field = fields().find(|(known, _)| known.trim_end_matches('!') == name);
        let (_, field) = field.ok_or_else(|| invalid(format!("{prefix}{name} is not a field of this request.")))?;
        check(value, field, &format!("{prefix}{name}"))
    })
}

fn check(value: &mut Json, field: &Field, name: &str) -> Result<(), Reply> {
    let is_valid = match (field, value) {
        (Field::Object(fields), value) => return check_object(value, &[fields], &format!("{name}.")),
        (Field::ListOf(item), Json::Array(items)) => {
            return items.iter_mut().try_for_each(|value| check(value, item, name));
        }
        (Field::MapOf(item), Json::Object(entries)) => {
            return entries.values_mut().try_for_each(|value| check(value, item, name));
        }
        (Field::Text, Json::String(_)) | (Field::Flag, Json::Bool(_)) | (Field::Decimal, Json::Number(_)) => true,
        (Field::Count, Json::Number(number)) => number.is_u64(),
        (Field::OcidOrNone, Json::String(id)) if id.is_empty() => true,
        (Field::Ocid | Field::OcidOrNone, Json::String(id)) => id.starts_with("ocid1.") && id.split('.').count() >= 5,
        (Field::OneOf(choices), Json::String(choice)) => choices.contains(&choice.as_str()),
        _ => false,
    };
    ensure(is_valid, &format!("{name} is invalid."))
}

/// Gives an object the fields of `defaults` that it lacks, at every depth.
pub fn fill(object: &mut Json, defaults: &Json) {
    match (object, defaults) {
        (Json::Object(object), Json::Object(defaults)) => {
            defaults.iter().for_each(|(name, default)| fill(object.entry(name).or_insert(Json::Null), default));
        }
        (object @ Json::Null, default) => *object = default.clone(),
        _ => {}
    }
}

/// Applies a PUT: each field that is sent replaces the stored one, except inside the objects named in `merged`.
pub fn overlay(object: &mut Json, changes: &Json, merged: &[&str]) {
    for (name, value) in changes.as_object().unwrap_or(&Map::new()) {
        if merged.contains(&name.as_str()) && object[name].is_object() {
            overlay(&mut object[name], value, &[]);
        } else {
            object[name] = value.clone();
        }
    }
}

/// What a tenancy's tag defaults add to a new object.
pub fn add_default_tags(world: &World<'_>, object: &mut Json) {
    if world.has_variant("oci-tag-defaults") {
        fill(
            &mut object["definedTags"],
            &json!({"Oracle-Tags": {"CreatedBy": "sandbox", "CreatedOn": world.now.to_string()}}),
        );
    }
}

pub fn required_parameter<'a>(request: &'a Request, name: &str) -> Result<&'a str, Reply> {
    request.parameter(name).ok_or_else(|| error(400, "MissingParameter", &format!("{name} is required.")))
}

/// A page of the objects that match the query, without the fields that a summary lacks.
pub fn list(world: &World<'_>, request: &Request, kind: &str, omitted: &[&str]) -> Result<Reply, Reply> {
    required_parameter(request, "compartmentId")?;
    let matches = |object: &&Json| {
        let subject = &object["resources"][0];
        let facts = ["compartmentId", "clusterId", "lifecycleState", "status"].map(|field| (field, &object[field]));
        let name = object.get("name").unwrap_or(&object["displayName"]);
        let more = [("name", name), ("resourceId", &subject["identifier"]), ("resourceType", &subject["entityType"])];
        facts.into_iter().chain(more).all(|(parameter, fact)| admits(request, parameter, fact))
    };
    page(world, request, world.list(kind).filter(matches), |object| without(object, omitted))
}

/// Whether the query leaves out a parameter, or gives this among its values.
pub fn admits(request: &Request, parameter: &str, fact: &Json) -> bool {
    let mut wanted = request.query.iter().filter(|(name, _)| name == parameter).map(|(_, value)| value).peekable();
    // Work requests spell in lower case the resource type that a query spells in upper case.
    wanted.peek().is_none()
        || wanted.any(|value| *fact == **value || parameter == "resourceType" && *fact == value.to_lowercase())
}

pub fn page<T>(
    world: &World<'_>,
    request: &Request,
    all: impl Iterator<Item = T>,
    show: impl Fn(T) -> Json,
) -> Result<Reply, Reply> {
    let number = |name| {
        request.parameter(name).map(str::parse::<usize>).transpose().map_err(|_| invalid(format!("{name} is invalid.")))
    };
    let (start, limit) =
        (number("page")?.unwrap_or(0), number("limit")?.unwrap_or(world.settings.page_size.clamp(1, 1000)));
    ensure((1..=1000).contains(&limit), "limit must be from 1 to 1000.")?;
    let mut rest = all.skip(start);
    let reply = Reply::json(200, &rest.by_ref().take(limit).map(show).collect());
    Ok(if rest.next().is_some() { reply.header("opc-next-page", start + limit) } else { reply })
}

/// Answers a request that repeats a retry token as it answered the first.
pub fn once_per_token(
    world: &mut World<'_>,
    request: &Request,
    handle: impl FnOnce(&mut World<'_>) -> Result<Reply, Reply>,
) -> Result<Reply, Reply> {
    const KIND: &str = "retrytoken";
    let Some(token) = request.header("opc-retry-token").filter(|_| request.method == "POST") else {
        return handle(world);
    };
    let call = json!([request.path(), request.json()]);
    if let Some(first) = world.get(KIND, token) {
        if first["call"] != call {
            return Err(error(409, "InvalidatedRetryToken", "The retry token was used for another request."));
        }
        let status = serde_json::from_value(first["status"].clone()).unwrap_or(200);
        let headers = serde_json::from_value(first["headers"].clone()).unwrap_or_default();
        return Ok(Reply { status, headers, body: text(&first, "body").into() });
    }
    let reply = handle(world)?;
    let body = String::from_utf8_lossy(&reply.body);
    world.put_aside(KIND, token, json!({"call": call, "status": reply.status, "headers": reply.headers, "body": body}));
    Ok(reply)
}
