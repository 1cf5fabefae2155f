//! Logins for machines: an instance's metadata, and the services that trade a proof and a public key for a token.

use std::collections::HashMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use rcgen::{CertificateParams, DnType, KeyPair};
use serde_json::{Value as Json, json};

use super::api::Field::{ListOf, OneOf, Text};
use super::api::{self, Fields, ensure, error, invalid, text};
use super::auth::{self, Account, REGION, Signature, TENANCY, not_authenticated};
use crate::Error;
use crate::exchange::{Reply, Request};
use crate::simulator::Site;
use crate::world::World;

const SESSION: &str = "principalsession";
const IDENTITY: &str = "instanceidentity";
const INSTANCE: &str = "ocid1.instance.oc1.iad.sandbox";
const WORKLOAD: &str = "ocid1.workload.oc1.iad.sandbox";
const CLIENT_ID: &str = "sandbox";
const FEDERATION: Fields = &[
    ("certificate!", Text),
    ("publicKey!", Text),
    ("intermediateCertificates", ListOf(&Text)),
    ("fingerprintAlgorithm", OneOf(&["SHA256"])),
];

pub struct Principals {
    service_account_token: String,
    client_secret: String,
    environment: Vec<(&'static str, String)>,
}

impl Principals {
    pub fn open(site: &Site<'_>, account: &Account) -> Result<Self, Error> {
        let (vault, address) = (site.vault, site.address);
        let (service_account_token, client_secret) = (vault.secret("oci service account"), vault.secret("oci client"));
        let file = |name, text| vault.write(name, text).map(|path| path.display().to_string());
        let token_path = file("oci-service-account-token", &service_account_token)?;
        let environment = vec![
            ("OCI_METADATA_BASE_URL", format!("http://{address}/opc/v2")),
            ("OCI_SDK_AUTH_CLIENT_REGION_URL", format!("http://{address}")),
            ("OCI_RESOURCE_PRINCIPAL_VERSION", "2.2".into()),
            ("OCI_RESOURCE_PRINCIPAL_REGION", REGION.into()),
            ("OCI_RESOURCE_PRINCIPAL_RPST", file("oci-resource-token", &account.resource_token)?),
            ("OCI_RESOURCE_PRINCIPAL_PRIVATE_PEM", account.key_path.display().to_string()),
            ("OCI_KUBERNETES_PROXYMUX_ENDPOINT", format!("https://{address}")),
            (
                "OCI_KUBERNETES_SERVICE_ACCOUNT_CERT_PATH",
                vault.path(crate::authority::CERTIFICATE_FILE).display().to_string(),
            ),
            ("OCI_KUBERNETES_SERVICE_ACCOUNT_TOKEN_PATH", token_path.clone()),
            ("OCI_WORKLOAD_IDENTITY_TOKEN_PATH", token_path),
            ("OCI_TOKEN_EXCHANGE_DOMAIN_URL", format!("http://{address}")),
            ("OCI_TOKEN_EXCHANGE_CLIENT_ID", CLIENT_ID.into()),
            ("OCI_TOKEN_EXCHANGE_CLIENT_SECRET", client_secret.clone()),
        ];
        Ok(Self { service_account_token, client_secret, environment })
    }

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        self.environment.clone()
    }

    /// OKE's workload identity.
    pub fn federate_pod(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
        if request.header("authorization") != Some(&format!("Bearer {}", self.service_account_token)) {
            return Err(not_authenticated("The service account token is not valid."));
        }
        let body = api::body(request, &[&[("podKey!", Text)]])?;
        let key = pem::parse(text(&body, "podKey")).map_err(|_| invalid("podKey is not PEM."))?;
        let token = grant(world, WORKLOAD, &STANDARD.encode(key.contents()))?;
        Ok(Reply::json(200, &STANDARD.encode(json!({"token": format!("ST${token}")}).to_string()).into()))
    }

    /// An identity domain's token exchange, whose client has a secret or signs as an instance.
    pub fn exchange_token(&self, world: &mut World<'_>, request: &Request, account: &Account) -> Result<Reply, Reply> {
        let basic = format!("Basic {}", STANDARD.encode(format!("{CLIENT_ID}:{}", self.client_secret)));
        let form: HashMap<_, _> = form_urlencoded::parse(&request.body).collect();
        let field = |name| form.get(name).map_or("", |value| value);
        let is_client = request.header("authorization") == Some(&basic)
            || account.identify(world, request).as_deref() == Ok(INSTANCE);
        if !is_client || field("subject_token") != self.service_account_token {
            let refusal =
                json!({"error": "invalid_client", "error_description": "The client or its token is not valid."});
            return Err(Reply::json(401, &refusal));
        }
        ensure(
            request.header("content-type") == Some("application/x-www-form-urlencoded"),
            "The body must be a form.",
        )?;
        ensure(field("grant_type") == "urn:ietf:params:oauth:grant-type:token-exchange", "grant_type is invalid.")?;
        let is_for_resource =
            field("requested_token_type") == "urn:oci:token-type:oci-rpst" && !field("res_type").is_empty();
        ensure(
            is_for_resource || field("requested_token_type") == "urn:oci:token-type:oci-upst",
            "The token type is invalid.",
        )?;
        Ok(Reply::json(200, &json!({"token": grant(world, WORKLOAD, field("public_key"))?})))
    }
}

/// A JWT. The sandbox recognises the ones that it made, so `secret` stands in for a signature.
pub fn token(subject: &str, expiry: i64, secret: &str) -> String {
    let claims = json!({"sub": subject, "exp": expiry, "tenant": TENANCY, "res_tenant": TENANCY});
    let parts = [json!({"alg": "RS256"}).to_string(), claims.to_string(), secret.to_owned()];
    parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".")
}

/// Opens a session for a public key in base64, and gives its token.
fn grant(world: &mut World<'_>, subject: &str, public_key: &str) -> Result<String, Reply> {
    ensure(STANDARD.decode(public_key).is_ok_and(|key| !key.is_empty()), "The public key is not base64.")?;
    let expiry = world.now.as_second() + if world.has_variant("oci-short-sessions") { 4 } else { 1200 };
    let token = token(subject, expiry, &format!("{:032x}", fastrand::u128(..)));
    world.put_aside(SESSION, &token, json!({"subject": subject, "publicKey": public_key, "expiry": expiry}));
    Ok(token)
}

/// The subject and the public key of a session that has not expired.
pub fn session(world: &World<'_>, token: &str) -> Result<(String, Vec<u8>), &'static str> {
    let session = world.get(SESSION, token).ok_or("The signing key was not found.")?;
    if session["expiry"].as_i64() <= Some(world.now.as_second()) {
        return Err("The security token has expired.");
    }
    Ok((text(&session, "subject").to_owned(), STANDARD.decode(text(&session, "publicKey")).unwrap_or_default()))
}

/// The instance's certificate and key, which are made when they are first asked for.
fn identity(world: &mut World<'_>) -> Result<Json, Reply> {
    let make = || {
        let key_pem = auth::new_key().ok()?;
        let (key, mut params) = (KeyPair::from_pem(&key_pem).ok()?, CertificateParams::default());
        params.distinguished_name.push(DnType::CommonName, INSTANCE);
        params.distinguished_name.push(DnType::OrganizationalUnitName, format!("opc-tenant:{TENANCY}"));
        let certificate = params.self_signed(&key).ok()?;
        Some(json!({
            "cert.pem": certificate.pem(),
            "key.pem": key_pem,
            "der": STANDARD.encode(certificate.der()),
            "fingerprint": auth::with_colons(digest(&SHA256, certificate.der()).as_ref()),
            "publicKey": STANDARD.encode(key.public_key_raw()),
        }))
    };
    let identity = world.get(IDENTITY, "").or_else(make);
    let identity =
        identity.ok_or_else(|| error(500, "InternalServerError", "The sandbox cannot make a certificate."))?;
    world.put_aside(IDENTITY, "", identity.clone());
    Ok(identity)
}

pub fn metadata(world: &mut World<'_>, request: &Request, route: &[&str], authority: &str) -> Result<Reply, Reply> {
    let content = match route {
        _ if request.header("authorization") != Some("Bearer Oracle") => return Err(Reply::empty(401)),
        ["instance", "region"] => "iad".to_owned(),
        ["identity", "intermediate.pem"] => authority.to_owned(),
        ["identity", file @ ("cert.pem" | "key.pem")] => text(&identity(world)?, file).to_owned(),
        _ => return Err(super::not_simulated(request)),
    };
    Ok(Reply::text(200, "text/plain", content))
}

pub fn federate_instance(world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
    let (identity, body) = (identity(world)?, api::body(request, &[FEDERATION])?);
    let signature = Signature::of(request).map_err(not_authenticated)?;
    let key_id = format!("{TENANCY}/fed-x509-sha256/{}", text(&identity, "fingerprint"));
    if !signature.key_id().eq_ignore_ascii_case(&key_id) || body["certificate"] != identity["der"] {
        return Err(not_authenticated("The certificate is not that of an instance."));
    }
    let key = STANDARD.decode(text(&identity, "publicKey")).unwrap_or_default();
    signature.verify(request, &["date", "(request-target)"], &key).map_err(not_authenticated)?;
    Ok(Reply::json(200, &json!({"token": grant(world, INSTANCE, text(&body, "publicKey"))?})))
}
