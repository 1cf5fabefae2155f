//! [`Control`] over HTTP.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::exchange::{Reply, Request};
use crate::{Control, Record, Settings};

pub fn answer(control: &Control, token: &str, request: &Request) -> Result<Reply, Reply> {
    // Any page in a browser can reach loopback, and so can any user of this machine.
    if request.header("origin").is_some() {
        return Err(refusal(403, "The control API does not answer web pages."));
    }
    let presented = request.header("authorization").and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
    verify_slices_are_equal(presented.as_bytes(), token.as_bytes())
        .map_err(|_| refusal(401, "Send the value of FLOTILLA_SANDBOX_TOKEN as a bearer token."))?;

    let missing = || refusal(404, "There is no such object. GET /objects lists them.");
    Ok(match (request.method.as_str(), request.route().as_slice()) {
        ("GET", ["objects"]) => ok(control.objects()),
        ("PUT", ["objects", platform, kind, id]) => {
            let (platform, kind, id) = (platform.to_string(), kind.to_string(), id.to_string());
            let record = Record { platform, kind, id, is_live: true, body: object(request)? };
            control.put(record.clone());
            ok(record)
        }
        ("PATCH", ["objects", platform, kind, id]) => {
            ok(control.edit(platform, kind, id, &object(request)?).ok_or_else(missing)?)
        }
        ("DELETE", ["objects", platform, kind, id]) => ok(control.remove(platform, kind, id).ok_or_else(missing)?),
        ("GET", ["requests"]) => ok(control.requests()),
        ("DELETE", ["requests"]) => ok(control.take_requests()),
        ("GET", ["faults"]) => ok(control.faults()),
        ("POST", ["faults"]) => {
            control.inject(parse(object(request)?)?);
            ok(control.faults())
        }
        ("DELETE", ["faults"]) => ok(control.clear_faults()),
        ("POST", ["reset"]) => {
            control.reset();
            ok(control.objects())
        }
        ("GET", ["settings"]) => ok(control.settings()),
        ("PATCH", ["settings"]) => {
            let mut merged = json!(control.settings());
            json_patch::merge(&mut merged, &object(request)?);
            let merged: Settings = parse(merged)?;
            control.configure(|settings| *settings = merged);
            ok(control.settings())
        }
        _ => refusal(404, "The control API has /objects, /requests, /faults, /settings and /reset."),
    })
}

fn ok(body: impl Serialize) -> Reply {
    Reply::json(200, &json!(body))
}

fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": message}))
}

fn object(request: &Request) -> Result<Json, Reply> {
    request.json().filter(Json::is_object).ok_or_else(|| refusal(400, "The body must be a JSON object."))
}

fn parse<T: DeserializeOwned>(body: Json) -> Result<T, Reply> {
    serde_json::from_value(body).map_err(|error| refusal(400, &error.to_string()))
}
