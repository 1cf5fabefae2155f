//! The habits that Alibaba Cloud's APIs share.

use serde_json::{Value as Json, json};

use crate::exchange::{Reply, Request};
use crate::world::World;

pub const CLUSTER: &str = "cluster";
pub const SWARM: &str = "swarm";
pub const NODE_POOL: &str = "nodepool";
pub const ADDON: &str = "addon";
const REQUEST_ID: &str = "SANDBOX-REQUEST";

pub type Answer<T = Reply> = Result<T, Reply>;

pub fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({"code": code, "message": message, "requestId": REQUEST_ID, "status": status}))
}

/// The services with actions in place of paths capitalise their errors.
pub fn in_rpc_form(refusal: Reply) -> Reply {
    let body: Json = serde_json::from_slice(&refusal.body).unwrap_or_default();
    Reply::json(
        refusal.status,
        &json!({"Code": body["code"], "Message": body["message"], "RequestId": REQUEST_ID, "HostId": "sandbox"}),
    )
}

pub fn invalid(message: &str) -> Reply {
    error(400, "InvalidParameter", message)
}

pub fn require(condition: bool, message: &str) -> Answer<()> {
    if condition { Ok(()) } else { Err(invalid(message)) }
}

pub fn not_simulated(request: &Request) -> Reply {
    error(
        404,
        "InvalidAction.NotFound",
        &format!("The sandbox does not simulate {} {}.", request.method, request.path()),
    )
}

pub fn accepted(status: u16, mut reply: Json, request_id: &str) -> Reply {
    reply[request_id] = REQUEST_ID.into();
    Reply::json(status, &reply)
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn body(request: &Request) -> Answer<Json> {
    request.json().filter(Json::is_object).ok_or_else(|| invalid("The body must be a JSON object."))
}

pub fn array_body(request: &Request) -> Answer<Vec<Json>> {
    request.json().and_then(|body| body.as_array().cloned()).ok_or_else(|| invalid("The body must be a JSON array."))
}

/// Refuses a body with a field outside the list, which is separated by spaces.
pub fn only_fields(body: &Json, known: &str) -> Answer<()> {
    // The vendor's SDK sends an empty list for each list of objects that it was not given.
    let given = body.as_object().into_iter().flatten().filter(|(_, value)| **value != json!([]));
    let mut fields = given.map(|(field, _)| field);
    match fields.find(|field| !known.split_whitespace().any(|name| name == *field)) {
        Some(field) => Err(invalid(&format!("This call does not take {field}, or the sandbox does not simulate it."))),
        None => Ok(()),
    }
}

pub fn merged(mut object: Json, changes: &Json) -> Json {
    json_patch::merge(&mut object, changes);
    object
}

/// An object without the sandbox's own fields, whose names start with `_`.
pub fn public(mut object: Json) -> Json {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| !name.starts_with('_')));
    object
}

pub fn new_id(world: &mut World<'_>, prefix: &str) -> String {
    format!("{prefix}{:032x}", world.next_number())
}

pub fn find(world: &World<'_>, kind: &str, id: &str) -> Answer<Json> {
    let code = match kind {
        NODE_POOL => "ErrorNodePoolNotFound",
        ADDON => "AddonNotFound",
        _ => "ErrorClusterNotFound",
    };
    world.get(kind, id).filter(Json::is_object).ok_or_else(|| error(404, code, &format!("There is no {kind} {id}.")))
}

/// An object on which no operation is under way.
pub fn find_idle(world: &World<'_>, kind: &str, id: &str) -> Answer<Json> {
    let object = find(world, kind, id)?;
    if object["_is_busy"] == true {
        return Err(error(400, "InvalidState", &format!("The {kind} {id} is {}.", text(&object["state"]))));
    }
    Ok(object)
}

/// Names are unique among the clusters of both kinds.
pub fn check_cluster_name(world: &World<'_>, name: &str) -> Answer<()> {
    let is_allowed = |character: char| character.is_alphanumeric() || matches!(character, '-' | '_');
    let is_valid = (1..=63).contains(&name.chars().count()) && !name.starts_with('-') && name.chars().all(is_allowed);
    require(is_valid, "A name has 1 to 63 letters, digits and hyphens, and does not start with a hyphen.")?;
    if world.list(CLUSTER).chain(world.list(SWARM)).any(|cluster| cluster["name"] == name) {
        return Err(error(400, "ErrorClusterNameAlreadyExist", &format!("The name {name} is in use.")));
    }
    Ok(())
}

/// One numbered page, and its description. The names are those of the parameters for its number and size.
pub fn page(all: Vec<Json>, request: &Request, [number, size]: [&str; 2]) -> Answer<(Vec<Json>, Json)> {
    let parameter = |name, default: usize| request.parameter(name).map_or(Some(default), |value| value.parse().ok());
    let (Some(number @ 1..), Some(size @ 1..=100)) = (parameter(number, 1), parameter(size, 10)) else {
        return Err(invalid("Pages are numbered from 1, and hold 1 to 100 items."));
    };
    let totals = json!({"page_number": number, "page_size": size, "total_count": all.len()});
    Ok((all.into_iter().skip((number - 1).saturating_mul(size)).take(size).collect(), totals))
}

/// The parameters of an action, from the query and the form.
pub struct Parameters(pub Vec<(String, String)>);

impl Parameters {
    pub fn of(request: &Request) -> Self {
        Self(request.query.iter().cloned().chain(form_urlencoded::parse(&request.body).into_owned()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn required(&self, name: &str) -> Answer<&str> {
        let missing = || error(400, "MissingParameter", &format!("{name} is mandatory for this action."));
        self.get(name).filter(|value| !value.is_empty()).ok_or_else(missing)
    }
}
