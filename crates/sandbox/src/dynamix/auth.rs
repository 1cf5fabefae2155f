//! The three login services, and the check of each call. Tokens are signed, so none needs storing.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value as Json, json};

use super::parameters::Parameters;
use super::{Answer, ok, refusal};
use crate::exchange::{Reply, Request};
use crate::vault::Vault;
use crate::world::World;

pub const USER: &str = "sandbox";
const APP_ID: &str = "sandbox-app";
const REALM: &str = "dynamix";

pub struct Accounts {
    key: hmac::Key,
    app_secret: String,
    password: String,
    bvs_password: String,
}

impl Accounts {
    pub fn open(vault: &Vault) -> Self {
        // These characters only get through if the client escapes them.
        let secret = |purpose: &str| format!("{}+&=", vault.secret(&format!("dynamix {purpose}")));
        Self {
            key: hmac::Key::new(hmac::HMAC_SHA256, secret("tokens").as_bytes()),
            app_secret: secret("app"),
            password: secret("legacy"),
            bvs_password: secret("bvs"),
        }
    }

    /// The credentials for every authenticator, so that a configuration can choose any.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("DYNAMIX_AUTHENTICATOR", "decs3o".into()),
            ("DYNAMIX_APP_ID", APP_ID.into()),
            ("DYNAMIX_APP_SECRET", self.app_secret.clone()),
            ("DYNAMIX_USER", USER.into()),
            ("DYNAMIX_PASSWORD", self.password.clone()),
            ("DYNAMIX_BVS_USER", USER.into()),
            ("DYNAMIX_BVS_PASSWORD", self.bvs_password.clone()),
            ("DYNAMIX_DOMAIN", REALM.into()),
            ("DYNAMIX_JWT", self.sign("access", None)),
        ]
    }

    fn sign(&self, purpose: &str, expiry: Option<i64>) -> String {
        let claims = json!({"username": USER, "iss": "sandbox", "purpose": purpose, "exp": expiry});
        let signed =
            [json!({"alg": "HS256", "typ": "JWT"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        let signed = signed.join(".");
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(hmac::sign(&self.key, signed.as_bytes())))
    }

    fn issue(&self, world: &World<'_>, purpose: &str) -> String {
        // Rounded up, so that it lasts at least as long as the reply says.
        self.sign(purpose, Some(world.now.as_second() + 1 + life_in_seconds(world)))
    }

    fn is_valid(&self, world: &World<'_>, token: &str, purpose: &str) -> bool {
        let claims = || {
            let (signed, signature) = token.rsplit_once('.')?;
            hmac::verify(&self.key, signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
            serde_json::from_slice::<Json>(&URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()
        };
        let is_current = |claims: &Json| claims["exp"].as_i64().is_none_or(|expiry| world.now.as_second() < expiry);
        claims().is_some_and(|claims| claims["purpose"] == purpose && is_current(&claims))
    }

    fn is_known_client(&self, given: &Parameters) -> bool {
        given.text("client_id") == Some(APP_ID) && given.text("client_secret") == Some(&self.app_secret)
    }

    pub fn decs3o(&self, world: &World<'_>, given: &Parameters) -> Answer {
        if (given.required("grant_type")?, given.required("response_type")?) != ("client_credentials", "id_token") {
            return Err(refusal(400, "Only an id_token for client_credentials is granted."));
        }
        if !self.is_known_client(given) {
            return Err(unauthorized());
        }
        Ok(Reply::text(200, "text/plain", self.issue(world, "access")))
    }

    pub fn bvs(&self, world: &World<'_>, realm: &str, given: &Parameters) -> Answer {
        let failure = |status, code: &str, reason: &str| {
            Err(Reply::json(status, &json!({"error": code, "error_description": reason})))
        };
        let is_renewable = || given.text("refresh_token").is_some_and(|token| self.is_valid(world, token, "refresh"));
        match given.required("grant_type")? {
            _ if realm != REALM => failure(404, "not_found", "Realm does not exist"),
            _ if !self.is_known_client(given) => failure(401, "unauthorized_client", "Invalid client credentials"),
            "password" if !is_user(given, &self.bvs_password) => {
                failure(401, "invalid_grant", "Invalid user credentials")
            }
            "refresh_token" if !is_renewable() => failure(400, "invalid_grant", "Invalid refresh token"),
            "password" | "refresh_token" => ok(json!({
                "access_token": self.issue(world, "access"),
                "token_type": "Bearer",
                "refresh_token": self.sign("refresh", Some(world.now.as_second() + 1800)),
                "expires_in": life_in_seconds(world),
            })),
            _ => failure(400, "unsupported_grant_type", "Unsupported grant type"),
        }
    }

    pub fn legacy(&self, world: &World<'_>, request: &Request, given: &Parameters) -> Answer {
        if !is_user(given, &self.password) {
            return Err(refusal(401, "Unauthorized"));
        }
        // Unlike a JWT, a key does not tell its holder when it expires.
        let key = hex::encode(self.issue(world, "key"));
        if request.header("accept") == Some("application/json") {
            ok(key)
        } else {
            Ok(Reply::text(200, "text/plain", key))
        }
    }

    pub fn authenticate(&self, world: &World<'_>, request: &Request, given: &Parameters) -> Answer<()> {
        if let Some(key) = given.text("authkey") {
            let token = String::from_utf8(hex::decode(key).unwrap_or_default()).unwrap_or_default();
            return self
                .is_valid(world, &token, "key")
                .then_some(())
                .ok_or_else(|| refusal(419, "Invalid or expired authkey"));
        }
        match request.header("authorization").and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") && self.is_valid(world, token, "access") => {
                Ok(())
            }
            _ => Err(unauthorized()),
        }
    }
}

fn life_in_seconds(world: &World<'_>) -> i64 {
    if world.has_variant("short-logins") { 2 } else { 3600 }
}

fn is_user(given: &Parameters, password: &str) -> bool {
    given.text("username") == Some(USER) && given.text("password") == Some(password)
}

fn unauthorized() -> Reply {
    Reply::text(401, "text/plain", "Unauthorized")
}
