//! The issuers of temporary keys, and KMS.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};

use super::api::{Answer, Parameters, error, merged, not_simulated, require};
use super::auth::Account;
use crate::exchange::{Reply, Request};
use crate::world::World;

/// Sessions last two seconds, so that a client has to renew them.
const SHORT_SESSIONS: &str = "alicloud-short-sessions";

fn session(account: &Account, world: &mut World<'_>, seconds: i64) -> Json {
    let seconds = if world.has_variant(SHORT_SESSIONS) { 2 } else { seconds };
    account.open_session(world, seconds)
}

/// Any well-formed role can be assumed, and any identity token is believed.
pub fn assume_role(account: &Account, world: &mut World<'_>, action: &str, parameters: &Parameters) -> Answer<Json> {
    let role = parameters.required("RoleArn")?;
    require(role.starts_with("acs:ram::") && role.contains(":role/"), "RoleArn is not the ARN of a role.")?;
    let name = parameters.required("RoleSessionName")?;
    if action == "AssumeRoleWithOIDC" {
        parameters.required("OIDCProviderArn")?;
        require(parameters.required("OIDCToken")?.len() >= 4, "OIDCToken is too short.")?;
    }
    let seconds = parameters.get("DurationSeconds").map_or(3600, |seconds| seconds.parse().unwrap_or(0));
    require((900..=43200).contains(&seconds), "DurationSeconds must be from 900 to 43200.")?;
    Ok(json!({"Credentials": session(account, world, seconds), "AssumedRoleUser": {"Arn": format!("{role}/{name}")}}))
}

/// What a credentials URI, or the metadata service, answers.
pub fn hand_out(account: &Account, world: &mut World<'_>) -> Reply {
    Reply::json(200, &merged(session(account, world, 3600), &json!({"Code": "Success"})))
}

/// The metadata service of a hardened instance that has every role.
pub fn metadata(account: &Account, world: &mut World<'_>, request: &Request, route: &[&str]) -> Answer {
    let pass = account.derive("metadata", "");
    match (request.method.as_str(), route) {
        ("PUT", ["api", "token"]) if request.header("x-aliyun-ecs-metadata-token-ttl-seconds").is_some() => {
            Ok(Reply::text(200, "text/plain", pass))
        }
        _ if request.header("x-aliyun-ecs-metadata-token") != Some(&pass) => {
            Err(Reply::text(403, "text/plain", "Forbidden"))
        }
        ("GET", ["meta-data", "ram", "security-credentials", _]) => Ok(hand_out(account, world)),
        _ => Err(not_simulated(request)),
    }
}

/// In the sandbox, a ciphertext is its plain text in base64.
pub fn decrypt(parameters: &Parameters) -> Answer<Json> {
    let context = serde_json::from_str::<Json>(parameters.get("EncryptionContext").unwrap_or("{}"));
    require(context.is_ok_and(|context| context.is_object()), "EncryptionContext must be a JSON object.")?;
    let plain = BASE64_STANDARD
        .decode(parameters.required("CiphertextBlob")?)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let plain = plain.ok_or_else(|| error(400, "InvalidCiphertext", "The sandbox takes a plain text in base64."))?;
    Ok(json!({"Plaintext": plain, "KeyId": "key-sandbox"}))
}
