//! The sandbox's one OCI user, and the check of request signatures.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::{Digest, Md5};

use super::api::error;
use super::principals;
use crate::Error;
use crate::exchange::{Reply, Request};
use crate::vault::Vault;
use crate::world::World;

pub const TENANCY: &str = "ocid1.tenancy.oc1..sandbox";
pub const USER: &str = "ocid1.user.oc1..sandbox";
const RESOURCE: &str = "ocid1.fnfunc.oc1.iad.sandbox";
pub const REGION: &str = "us-ashburn-1";
const KEY_FILE: &str = "oci-key.pem";
const CLOCK_SKEW: Duration = Duration::from_mins(5);

pub struct Account {
    public_key: Vec<u8>,
    fingerprint: String,
    session_token: String,
    /// That of a resource principal, which shares the user's key so that start-up makes only one.
    pub resource_token: String,
    pub key_path: PathBuf,
    config_path: PathBuf,
}

impl Account {
    pub fn open(vault: &Vault) -> Result<Self, Error> {
        let key = vault.keep(KEY_FILE, new_key)?;
        let key = RsaKeyPair::from_pkcs8(pem::parse(key).map_err(Error::keys)?.contents()).map_err(Error::keys)?;
        let digest = Md5::digest(key.public_key().as_der().map_err(Error::keys)?.as_ref());
        let fingerprint = with_colons(&digest);

        let (key_path, session_token) = (vault.path(KEY_FILE), vault.secret("oci session"));
        let token_path = vault.write("oci-session-token", &session_token)?;
        let shared =
            format!("tenancy={TENANCY}\nfingerprint={fingerprint}\nkey_file={}\nregion={REGION}\n", key_path.display());
        let config = format!(
            "[DEFAULT]\nuser={USER}\n{shared}\n[SESSION]\nsecurity_token_file={}\n{shared}",
            token_path.display()
        );
        let config_path = vault.write("oci-config", &config)?;
        let resource_token =
            principals::token(RESOURCE, jiff::Timestamp::MAX.as_second(), &vault.secret("oci resource"));
        Ok(Self {
            resource_token,
            public_key: key.public_key().as_ref().to_vec(),
            fingerprint,
            session_token,
            key_path,
            config_path,
        })
    }

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("OCI_TENANCY_OCID", TENANCY.into()),
            ("OCI_USER_OCID", USER.into()),
            ("OCI_FINGERPRINT", self.fingerprint.clone()),
            ("OCI_PRIVATE_KEY_PATH", self.key_path.display().to_string()),
            ("OCI_REGION", REGION.into()),
            ("OCI_CONFIG_FILE", self.config_path.display().to_string()),
        ]
    }

    pub fn authenticate(&self, world: &World<'_>, request: &Request) -> Result<(), Reply> {
        self.identify(world, request).map(drop).map_err(not_authenticated)
    }

    /// The user or principal that signed a request.
    pub fn identify(&self, world: &World<'_>, request: &Request) -> Result<String, &'static str> {
        let signature = Signature::of(request)?;
        let token = signature.key_id().strip_prefix("ST$");
        let is_user = signature.key_id() == format!("{TENANCY}/{USER}/{}", self.fingerprint);
        let (subject, key) = match token {
            None if is_user => (USER.to_owned(), self.public_key.clone()),
            Some(token) if token == self.session_token => (USER.to_owned(), self.public_key.clone()),
            Some(token) if token == self.resource_token => (RESOURCE.to_owned(), self.public_key.clone()),
            Some(token) => principals::session(world, token)?,
            None => return Err("The signing key was not found."),
        };
        signature.verify(request, &["date", "(request-target)", "host"], &key).map(|()| subject)
    }
}

pub fn not_authenticated(reason: &str) -> Reply {
    error(401, "NotAuthenticated", reason)
}

pub fn new_key() -> Result<String, Error> {
    let der = RsaKeyPair::generate(KeySize::Rsa2048).and_then(|key| key.as_der()).map_err(Error::keys)?;
    Ok(pem::encode(&pem::Pem::new("PRIVATE KEY", der.as_ref())))
}

pub fn with_colons(digest: &[u8]) -> String {
    digest.iter().map(|byte| hex::encode([*byte])).collect::<Vec<_>>().join(":")
}

/// The parameters of an `authorization` header.
pub struct Signature<'a>(HashMap<&'a str, &'a str>);

impl<'a> Signature<'a> {
    pub fn of(request: &'a Request) -> Result<Self, &'static str> {
        let parameters = request.header("authorization").and_then(|value| value.strip_prefix("Signature "));
        let parameters = parameters.ok_or("The request is not signed.")?.split(',');
        let pairs = parameters.filter_map(|parameter| parameter.split_once('='));
        Ok(Self(pairs.map(|(name, value)| (name.trim(), value.trim_matches('"'))).collect()))
    }

    fn parameter(&self, name: &str) -> &'a str {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn key_id(&self) -> &'a str {
        self.parameter("keyId")
    }

    /// `required` are the headers that it must cover, beside those of a body.
    pub fn verify(&self, request: &Request, required: &[&str], public_key: &[u8]) -> Result<(), &'static str> {
        let signed: Vec<_> = self.parameter("headers").split(' ').collect();
        let has_body = ["POST", "PUT", "PATCH"].contains(&request.method.as_str());
        let of_body = ["content-length", "content-type", "x-content-sha256"].iter().filter(|_| has_body);
        if !required.iter().chain(of_body).all(|name| signed.contains(name)) {
            return Err("The signature leaves out a required header.");
        }
        if self.parameter("algorithm") != "rsa-sha256" {
            return Err("The algorithm is not rsa-sha256.");
        }
        if has_body && request.header("x-content-sha256") != Some(&STANDARD.encode(digest(&SHA256, &request.body))) {
            return Err("The body does not match x-content-sha256.");
        }
        let date = request
            .header("date")
            .and_then(|date| httpdate::parse_http_date(date).ok())
            .ok_or("The date is invalid.")?;
        if SystemTime::now().duration_since(date).unwrap_or_else(|ahead| ahead.duration()) > CLOCK_SKEW {
            return Err("The date is not within the allowed clock skew.");
        }

        let line = |name: &&str| match *name {
            "(request-target)" => Some(format!("{name}: {} {}", request.method.to_lowercase(), request.target)),
            _ => Some(format!("{name}: {}", request.header(name)?)),
        };
        let lines = signed.iter().map(line).collect::<Option<Vec<_>>>().ok_or("A signed header is missing.")?;
        let signature = STANDARD.decode(self.parameter("signature")).unwrap_or_default();
        UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key)
            .verify(lines.join("\n").as_bytes(), &signature)
            .map_err(|_| "The signature does not verify.")
    }
}
