//! Kubeconfigs, and just enough of an API server to show that one works.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::json;

use super::Alicloud;
use super::api::{self, Answer, CLUSTER, require, text};
use crate::exchange::{Reply, Request};
use crate::world::World;

const CREDENTIAL: &str = "credential";
const LONG_LIFE_MINUTES: i64 = 3 * 365 * 24 * 60;

pub fn kubeconfig(site: &Alicloud, world: &mut World<'_>, request: &Request, id: &str) -> Answer {
    api::find(world, CLUSTER, id)?;
    let minutes = request.parameter("TemporaryDurationMinutes").map(|minutes| minutes.parse().unwrap_or(0));
    require(
        minutes.is_none_or(|minutes| (15..=4320).contains(&minutes)),
        "TemporaryDurationMinutes must be from 15 to 4320.",
    )?;
    // The long-lived credential is the same every time.
    let credential = match world.get(CREDENTIAL, id).filter(|_| minutes.is_none()) {
        Some(credential) => credential,
        None => {
            let (certificate, key) = site.issue()?;
            let expiry = Timestamp::from_second(world.now.as_second() + 60 * minutes.unwrap_or(LONG_LIFE_MINUTES));
            json!([
                BASE64_STANDARD.encode(certificate),
                BASE64_STANDARD.encode(key),
                expiry.unwrap_or_default().to_string()
            ])
        }
    };
    if minutes.is_none() {
        world.put_aside(CREDENTIAL, id, credential.clone());
    }
    let is_private = request.parameter("PrivateIpAddress").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    let address = if is_private { site.address.replace("127.0.0.1", "localhost") } else { site.address.clone() };
    let (authority, certificate, key) =
        (BASE64_STANDARD.encode(&site.authority.certificate), text(&credential[0]), text(&credential[1]));
    let config = format!(
        "apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster:
    server: https://{address}/kubernetes/{id}
    certificate-authority-data: {authority}
users:
- name: admin
  user:
    client-certificate-data: {certificate}
    client-key-data: {key}
contexts:
- name: admin-{id}
  context:
    cluster: kubernetes
    user: admin
current-context: admin-{id}
"
    );
    Ok(Reply::json(200, &json!({"config": config, "expiration": credential[2]})))
}

pub fn server_version(world: &World<'_>, request: &Request, id: &str) -> Answer {
    if !request.has_client_certificate {
        return Err(Reply::json(
            401,
            &json!({"kind": "Status", "status": "Failure", "reason": "Unauthorized", "code": 401}),
        ));
    }
    Ok(Reply::json(
        200,
        &json!({"gitVersion": format!("v{}", text(&api::find(world, CLUSTER, id)?["current_version"]))}),
    ))
}
