//! What the services that issue tokens have in common.

use flotilla_engine::net::{Endpoint, Http, Method, Request, Response};
use flotilla_engine::{Error, Json, Result, Secret, Setting, Settings};

pub fn post(endpoint: &Endpoint, path: &[&str], content_type: &str, body: String) -> Result<Request> {
    let headers = vec![("content-type", content_type.to_owned())];
    Ok(Request { method: Method::POST, url: endpoint.url(path, &[])?, headers, body: body.into_bytes() })
}

/// A successful reply. A refusal gets this advice.
pub async fn send(http: &Http, request: Request, advice: &str) -> Result<Response> {
    let response = http.exchange(request).await?;
    if response.is_success() {
        return Ok(response);
    }
    let body = response.json().unwrap_or_default();
    let field = |names: [&str; 2]| names.iter().find_map(|name| body[name].as_str());
    let (code, message) = (field(["code", "error"]), field(["message", "error_description"]));
    Err(response.refusal(code, message, response.header("opc-request-id")).advise(advice))
}

/// The JWT in a reply's `token`.
pub fn token_in(reply: &Json, response: &Response) -> Result<Secret> {
    let token = reply["token"].as_str().ok_or_else(|| response.garbled("has no token"))?;
    Ok(Secret::new(token.trim_start_matches("ST$")))
}

pub fn required_variable(settings: &Settings<'_>, name: &str, setter: &str) -> Result<Setting> {
    let advice = format!("This way to log in works only in {setter}, which sets it. Elsewhere, choose another auth.");
    settings.first_variable(&[name]).ok_or_else(|| Error::new(format!("{name} is not set.")).advise(advice))
}
