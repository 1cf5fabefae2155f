//! Access keys, and the three signing schemes.

use aws_lc_rs::{digest, hmac};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use md5::{Digest, Md5};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::api::{Answer, Parameters, error, text};
use crate::exchange::{Reply, Request};
use crate::vault::Vault;
use crate::world::World;

const KEY_ID: &str = "LTAIsandbox";
const SESSION: &str = "session";
const ALLOWED_SKEW_SECONDS: i64 = 900;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Account {
    secret: String,
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

fn mac(algorithm: hmac::Algorithm, key: &str, text: &str) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(algorithm, key.as_bytes()), text.as_bytes())
}

fn sha1_signature(key: &str, text: &str) -> String {
    BASE64_STANDARD.encode(mac(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key, text))
}

fn canonical_query(pairs: &[(String, String)], spell: fn(&str) -> String) -> String {
    let mut pairs: Vec<_> = pairs.iter().filter(|(name, _)| name != "Signature").collect();
    pairs.sort();
    pairs.iter().map(|(name, value)| format!("{}={}", spell(name), spell(value))).collect::<Vec<_>>().join("&")
}

fn incomplete(flaw: &str) -> Reply {
    error(400, "IncompleteSignature", flaw)
}

fn verdict(is_match: bool) -> Answer<()> {
    if is_match {
        Ok(())
    } else {
        Err(error(400, "SignatureDoesNotMatch", "The signature is not that of this request."))
    }
}

fn check_freshness(world: &World<'_>, time: Option<Timestamp>) -> Answer<()> {
    let is_fresh = |time: &Timestamp| (time.as_second() - world.now.as_second()).abs() <= ALLOWED_SKEW_SECONDS;
    time.filter(is_fresh)
        .map(drop)
        .ok_or_else(|| error(400, "InvalidTimeStamp.Expired", "The time is missing or too far off."))
}

impl Account {
    pub fn open(vault: &Vault) -> Self {
        Self { secret: vault.secret("alicloud") }
    }

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![("ALICLOUD_ACCESS_KEY", KEY_ID.into()), ("ALICLOUD_SECRET_KEY", self.secret.clone())]
    }

    /// A secret that follows from the account's, so that the store need hold none.
    pub fn derive(&self, purpose: &str, id: &str) -> String {
        hex::encode(mac(hmac::HMAC_SHA256, &self.secret, &format!("{purpose} {id}")))
    }

    /// Temporary keys, in the form in which all their issuers give them.
    pub fn open_session(&self, world: &mut World<'_>, seconds: i64) -> Json {
        let (id, expiry) = (format!("STS.sandbox{}", world.next_number()), world.now.as_second() + seconds);
        world.put_aside(SESSION, &id, expiry.into());
        json!({
            "AccessKeyId": id,
            "AccessKeySecret": self.derive("secret", &id),
            "SecurityToken": self.derive("token", &id),
            "Expiration": Timestamp::from_second(expiry).unwrap_or_default().to_string(),
        })
    }

    fn secret_of(&self, world: &World<'_>, id: &str, token: Option<&str>) -> Answer<String> {
        match world.get(SESSION, id).and_then(|expiry| expiry.as_i64()) {
            None if id == KEY_ID => Ok(self.secret.clone()),
            None => Err(error(404, "InvalidAccessKeyId.NotFound", "Specified access key is not found.")),
            Some(_) if token != Some(&self.derive("token", id)) => {
                Err(error(400, "InvalidSecurityToken.MismatchWithAccessKey", "The token is not this key's."))
            }
            Some(expiry) if expiry < world.now.as_second() => {
                Err(error(400, "InvalidSecurityToken.Expired", "The token has expired."))
            }
            Some(_) => Ok(self.derive("secret", id)),
        }
    }

    pub fn check_procedure_call(&self, world: &World<'_>, request: &Request, parameters: &Parameters) -> Answer<()> {
        let Some(signature) = parameters.get("Signature") else { return self.check_resource_call(world, request) };
        let secret = self.secret_of(world, parameters.required("AccessKeyId")?, parameters.get("SecurityToken"))?;
        parameters.required("SignatureNonce")?;
        check_freshness(world, parameters.required("Timestamp")?.parse().ok())?;
        let signed = format!("{}&%2F&{}", request.method, escape(&canonical_query(&parameters.0, escape)));
        // The vendor's SDK expects the string after the first colon.
        let mismatch = |_| error(400, "SignatureDoesNotMatch", &format!("The string to sign is:{signed}"));
        verdict(sha1_signature(&format!("{secret}&"), &signed) == signature).map_err(mismatch)
    }

    pub fn check_resource_call(&self, world: &World<'_>, request: &Request) -> Answer<()> {
        match request.header("authorization").and_then(|header| header.split_once(' ')) {
            Some(("acs", claim)) => self.check_roa(world, request, claim),
            Some(("ACS3-HMAC-SHA256", claim)) => self.check_acs3(world, request, claim),
            _ => Err(incomplete("The request is not signed.")),
        }
    }

    fn check_roa(&self, world: &World<'_>, request: &Request, claim: &str) -> Answer<()> {
        let header = |name: &str| request.header(name).unwrap_or_default();
        let (id, signature) = claim.split_once(':').unwrap_or_default();
        let secret = self.secret_of(world, id, request.header("x-acs-security-token"))?;
        let time = httpdate::parse_http_date(header("date")).ok().and_then(|time| time.try_into().ok());
        // The vendor's older SDK sends no nonce in this scheme.
        check_freshness(world, time)?;
        verdict(
            request.header("content-md5").is_none_or(|sum| sum == BASE64_STANDARD.encode(Md5::digest(&request.body))),
        )?;
        let mut names: Vec<_> =
            request.headers.keys().map(|name| name.as_str()).filter(|name| name.starts_with("x-acs-")).collect();
        names.sort_unstable();
        let own: String = names.iter().map(|name| format!("{name}:{}\n", header(name))).collect();
        let standard = ["accept", "content-md5", "content-type", "date"].map(header).join("\n");
        let query = canonical_query(&request.query, str::to_owned);
        let unescaped =
            if query.is_empty() { request.path().to_owned() } else { format!("{}?{query}", request.path()) };
        // The vendor's Python client signs the one, and its Go client the other.
        let signs =
            |resource: &String| sha1_signature(&secret, &format!("{}\n{standard}\n{own}{resource}", request.method));
        verdict([&unescaped, &request.target].into_iter().any(|resource| signs(resource) == signature))
    }

    fn check_acs3(&self, world: &World<'_>, request: &Request, claim: &str) -> Answer<()> {
        let claim: Json = claim.split(',').filter_map(|part| part.trim().split_once('=')).collect();
        let secret = self.secret_of(world, text(&claim["Credential"]), request.header("x-acs-security-token"))?;
        let time = request.header("x-acs-date").and_then(|time| time.parse().ok());
        check_freshness(world, time)?;
        request.header("x-acs-signature-nonce").ok_or_else(|| incomplete("The nonce is missing."))?;
        let list = text(&claim["SignedHeaders"]);
        let must_be_signed = |name: &&str| name.starts_with("x-acs-") || ["host", "content-type"].contains(name);
        let mut needed = request.headers.keys().map(|name| name.as_str()).filter(must_be_signed);
        if let Some(name) = needed.find(|name| !list.split(';').any(|signed| signed == *name)) {
            return Err(incomplete(&format!("The header {name} must be signed.")));
        }
        let line = |name| format!("{name}:{}\n", request.header(name).unwrap_or_default().trim());
        let (headers, sum) = (list.split(';').map(line).collect::<String>(), sha256(&request.body));
        verdict(request.header("x-acs-content-sha256") == Some(&sum))?;
        let query = canonical_query(&request.query, escape);
        let canonical = format!("{}\n{}\n{query}\n{headers}\n{list}\n{sum}", request.method, request.path());
        let signed = format!("ACS3-HMAC-SHA256\n{}", sha256(canonical.as_bytes()));
        verdict(claim["Signature"] == hex::encode(mac(hmac::HMAC_SHA256, &secret, &signed)))
    }
}
