//! Workload identity federation: an identity domain trades another issuer's token for one of OCI's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flotilla_engine::net::{Endpoint, Http};
use flotilla_engine::{Error, Result, Secret, Settings, Token, async_trait};

use super::instance::Instance;
use super::principal::{Issuer, open_session};
use super::{PrivateKey, exchange};
use crate::settings::http_options;

const FOR_RESOURCE: &str = "urn:oci:token-type:oci-rpst";

pub struct Federation {
    http: Http,
    domain: Endpoint,
    subject: Token,
    client: Client,
    /// The fields that every exchange has.
    form: Vec<(&'static str, String)>,
    sources: Vec<(&'static str, String)>,
}

/// How the identity domain knows who is asking.
enum Client {
    /// The id and the secret, as basic authentication has them.
    OAuth(Secret),
    Instance(Box<Instance>),
}

impl Federation {
    pub fn new(settings: &Settings<'_>) -> Result<Self> {
        let require = |name: &str| {
            let advice = format!("Set it in the provider block, or as OCI_{}.", name.to_uppercase());
            settings
                .get(name)
                .ok_or_else(|| Error::new(format!("WorkloadIdentityFederation needs {name}.")).advise(advice))
        };
        let (url, path) = (require("token_exchange_domain_url")?, require("workload_identity_token_path")?);
        let requested = require("token_exchange_requested_token_type")?.value;
        let subject_type = settings.get("token_exchange_subject_token_type").map_or("jwt".into(), |kind| kind.value);
        let mut form = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange".to_owned()),
            ("subject_token_type", subject_type),
        ];
        if requested == FOR_RESOURCE {
            form.push(("res_type", require("token_exchange_resource_type")?.value));
            form.extend(settings.get("token_exchange_rpst_exp").map(|life| ("rpst_exp", life.value)));
        }
        form.push(("requested_token_type", requested));

        let domain = Endpoint::parse(&url)?.without_path();
        let mut sources = vec![("token", path.to_string()), ("token service", format!("{domain}, from {url}"))];
        let client = match settings.get("token_exchange_auth") {
            Some(kind) if kind.value.eq_ignore_ascii_case("InstancePrincipal") => {
                let instance = Instance::with_metadata(settings)?;
                sources.extend(instance.sources());
                Client::Instance(Box::new(instance))
            }
            Some(kind) if !kind.value.eq_ignore_ascii_case("OAuthClientCredentials") => {
                return Err(kind.invalid("be OAuthClientCredentials or InstancePrincipal"));
            }
            _ => {
                let (id, secret) = (require("token_exchange_client_id")?, require("token_exchange_client_secret")?);
                sources.extend([("client id", id.to_string()), ("client secret", secret.to_string())]);
                Client::OAuth(Secret::new(STANDARD.encode(format!("{}:{}", id.value, secret.secret().expose()))))
            }
        };
        let (http, subject) = (
            Http::new(settings.environment, http_options(settings)?),
            Token::File(settings.environment.path(&path.value)),
        );
        Ok(Self { http, domain, subject, client, form, sources })
    }
}

#[async_trait]
impl Issuer for Federation {
    async fn issue(&self) -> Result<(Secret, PrivateKey)> {
        let key = PrivateKey::generate()?;
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&self.form)
            .append_pair("public_key", &STANDARD.encode(key.public_half()?))
            .append_pair("subject_token", self.subject.read()?.expose())
            .finish();
        let mut request =
            exchange::post(&self.domain, &["oauth2", "v1", "token"], "application/x-www-form-urlencoded", form)?;
        match &self.client {
            Client::OAuth(basic) => request.headers.push(("authorization", format!("Basic {}", basic.expose()))),
            Client::Instance(instance) => open_session(instance.as_ref()).await?.0.sign(&mut request, None)?,
        }
        let advice = "Check the client's credentials, and that the identity domain trusts the token's issuer.";
        let response = exchange::send(&self.http, request, advice).await?;
        Ok((exchange::token_in(&response.json()?, &response)?, key))
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        self.sources.clone()
    }
}
