//! Instance principals: a compute instance's certificate is traded for a token.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flotilla_engine::net::{Endpoint, Http, HttpOptions, Method, Request};
use flotilla_engine::{Environment, Error, Result, Secret, Setting, Settings, Value, async_trait, json, read_text};
use futures_util::future::try_join4;
use x509_cert::Certificate;
use x509_cert::der::Decode;

use super::principal::Issuer;
use super::private_key::with_colons;
use super::{PrivateKey, Signer, exchange};
use crate::endpoints::Region;
use crate::settings::{http_options, variable};

const METADATA: &str = "http://169.254.169.254/opc/v2";
/// The metadata service is on the instance's own link. Anywhere else, the user should soon hear that it is missing.
const METADATA_CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const NOT_AN_INSTANCE: &str =
    "This way to log in works only on a compute instance in OCI. Elsewhere, choose another auth.";

pub struct Instance {
    store: Store,
    http: Http,
    environment: Environment,
}

/// Where the certificates are. They are read for each login, because they are rotated several times a day.
enum Store {
    Metadata { http: Box<Http>, endpoint: Endpoint, source: String },
    Files { directory: PathBuf, region: Setting },
}

impl Instance {
    pub fn with_metadata(settings: &Settings<'_>) -> Result<Self> {
        let url = settings
            .first_variable(&["OCI_METADATA_BASE_URL"])
            .unwrap_or_else(|| Setting::new(METADATA, "the default"));
        let options =
            HttpOptions { uses_proxy: false, connect_timeout: METADATA_CONNECT_TIMEOUT, ..HttpOptions::default() };
        let http = Box::new(Http::new(settings.environment, options));
        Self::new(settings, Store::Metadata { http, endpoint: Endpoint::parse(&url)?, source: url.source })
    }

    pub fn with_files(settings: &Settings<'_>, region: Setting) -> Result<Self> {
        let location = variable(settings, "test_certificates_location").map(|location| location.value);
        Self::new(
            settings,
            Store::Files { directory: settings.environment.path(&location.unwrap_or_default()), region },
        )
    }

    fn new(settings: &Settings<'_>, store: Store) -> Result<Self> {
        let environment = settings.environment.clone();
        Ok(Self { store, http: Http::new(&environment, http_options(settings)?), environment })
    }

    /// The region, the certificate, its key, and the certificate that signed it.
    async fn read(&self) -> Result<(String, String, String, String)> {
        match &self.store {
            Store::Metadata { http, endpoint, .. } => {
                let get = async |path: [&str; 2]| {
                    let headers = vec![("authorization", "Bearer Oracle".to_owned())];
                    let request =
                        Request { method: Method::GET, url: endpoint.url(&path, &[])?, headers, body: Vec::new() };
                    let response = exchange::send(http, request, NOT_AN_INSTANCE).await;
                    response.map(|response| response.text()).map_err(|error| error.advise(NOT_AN_INSTANCE))
                };
                let [certificate, key, intermediate] =
                    ["cert.pem", "key.pem", "intermediate.pem"].map(|name| get(["identity", name]));
                try_join4(get(["instance", "region"]), certificate, key, intermediate).await
            }
            Store::Files { directory, region } => {
                let read = |name| {
                    read_text(&directory.join(name)).map_err(|error| error.advise("Set test_certificates_location."))
                };
                Ok((region.value.clone(), read("ip_cert.pem")?, read("ip_key.pem")?, read("intermediate.pem")?))
            }
        }
    }

    /// The federation service of the instance's own region, which need not be the provider's.
    fn federation(&self, region: &str) -> Result<Endpoint> {
        let settings = Settings { environment: &self.environment, block: &Value::Null, attributes: &[] };
        let host = match settings.first_variable(&["OCI_SDK_AUTH_CLIENT_REGION_URL"]) {
            Some(host) => host,
            None => Region::resolve(&settings, &Setting::new(region, "the instance's region"))?.host("auth", ""),
        };
        Ok(Endpoint::parse(&host)?.without_path())
    }
}

#[async_trait]
impl Issuer for Instance {
    async fn issue(&self) -> Result<(Secret, PrivateKey)> {
        let (region, certificate, key, intermediate) = self.read().await?;
        let key = PrivateKey::parse(&Setting::new(key, "the instance's identity"), None)?;
        let unusable =
            || Error::new("The instance's certificate is not PEM, or names no tenancy.").advise(NOT_AN_INSTANCE);
        let certificate = pem::parse(certificate).map_err(|_| unusable())?.into_contents();
        let tenancy = tenancy_of(&certificate).ok_or_else(unusable)?;
        let intermediates = pem::parse_many(intermediate).map_err(|_| unusable())?;

        let session_key = PrivateKey::generate()?;
        let body = json!({
            "certificate": STANDARD.encode(&certificate),
            "publicKey": STANDARD.encode(session_key.public_half()?),
            "intermediateCertificates": Vec::from_iter(intermediates.iter().map(|block| STANDARD.encode(block.contents()))),
            "fingerprintAlgorithm": "SHA256",
        });
        let mut request =
            exchange::post(&self.federation(&region)?, &["v1", "x509"], "application/json", body.to_string())?;
        let key_id = format!("{tenancy}/fed-x509-sha256/{}", with_colons(digest(&SHA256, &certificate).as_ref()));
        Signer::new(Arc::new(key), key_id, None).without_host().sign(&mut request, None)?;
        let response = exchange::send(&self.http, request, "Check the instance's certificate and clock.").await?;
        Ok((exchange::token_in(&response.json()?, &response)?, session_key))
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        let place = match &self.store {
            Store::Metadata { endpoint, source, .. } => format!("{endpoint}, from {source}"),
            Store::Files { directory, .. } => directory.display().to_string(),
        };
        vec![("certificate", place)]
    }
}

fn tenancy_of(certificate: &[u8]) -> Option<String> {
    let subject = Certificate::from_der(certificate).ok()?.tbs_certificate().subject().to_string();
    subject.split([',', '+']).find_map(|part| Some(part.split_once("=opc-tenant:")?.1.to_owned()))
}
