//! OKE's workload identity: a pod's service account token is traded for one of OCI's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flotilla_engine::net::{Endpoint, Http, HttpOptions, Trust};
use flotilla_engine::{Result, Secret, Setting, Settings, Token, async_trait, json, read_text};

use super::principal::Issuer;
use super::{PrivateKey, exchange};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const PORT: u16 = 12250;

pub struct Pod {
    http: Http,
    endpoint: Endpoint,
    token: Token,
    sources: Vec<(&'static str, String)>,
}

impl Pod {
    pub fn new(settings: &Settings<'_>) -> Result<Self> {
        let address = match settings.first_variable(&["OCI_KUBERNETES_PROXYMUX_ENDPOINT"]) {
            Some(address) => address,
            None => {
                let Setting { value, source } =
                    exchange::required_variable(settings, "KUBERNETES_SERVICE_HOST", "a pod")?;
                Setting::new(
                    if value.contains(':') { format!("[{value}]:{PORT}") } else { format!("{value}:{PORT}") },
                    source,
                )
            }
        };
        let file = |variable, name| {
            let path =
                settings.environment.variable(variable).map_or_else(|| format!("{SERVICE_ACCOUNT}/{name}"), Into::into);
            settings.environment.path(&path)
        };
        let authority = read_text(&file("OCI_KUBERNETES_SERVICE_ACCOUNT_CERT_PATH", "ca.crt"))
            .map_err(|error| error.advise("Mount the pod's service account: set automountServiceAccountToken."))?;
        let options = HttpOptions { trust: Trust::Only(authority), uses_proxy: false, ..HttpOptions::default() };
        let (endpoint, token) =
            (Endpoint::parse(&address)?, file("OCI_KUBERNETES_SERVICE_ACCOUNT_TOKEN_PATH", "token"));
        let sources =
            vec![("token", token.display().to_string()), ("token service", format!("{endpoint}, from {address}"))];
        Ok(Self { http: Http::new(settings.environment, options), endpoint, token: Token::File(token), sources })
    }
}

#[async_trait]
impl Issuer for Pod {
    async fn issue(&self) -> Result<(Secret, PrivateKey)> {
        let key = PrivateKey::generate()?;
        let unix_lines = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        let body = json!({"podKey": pem::encode_config(&pem::Pem::new("PUBLIC KEY", key.public_half()?), unix_lines)});
        let mut request =
            exchange::post(&self.endpoint, &["resourcePrincipalSessionTokens"], "application/json", body.to_string())?;
        request.headers.push(("authorization", format!("Bearer {}", self.token.read()?.expose())));
        let advice = "Workload identity needs an enhanced cluster, and a pod with a service account.";
        let response = exchange::send(&self.http, request, advice).await?;
        // The reply is JSON in base64, in quotes.
        let decoded = STANDARD.decode(response.text().trim().trim_matches('"')).unwrap_or_default();
        Ok((exchange::token_in(&serde_json::from_slice(&decoded).unwrap_or_default(), &response)?, key))
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        self.sources.clone()
    }
}
