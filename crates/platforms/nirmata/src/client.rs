//! The provider block, and one authenticated exchange.

use flotilla_engine::net::{Endpoint, Http, HttpOptions, Request, Response, RetryPolicy};
use flotilla_engine::schema::Absent;
use flotilla_engine::schema::{Attribute, Text, setting};
use flotilla_engine::{
    Blocks, Cleared, Client, Context, Dialect, Environment, Error, Result, Secret, Setting, Settings, async_trait,
    lower_camel_case,
};

use crate::model::CLUSTER;
use crate::recent::Recent;

const DEFAULT_URL: &str = "https://nirmata.io";

pub fn arguments() -> Vec<Attribute> {
    vec![
        setting("token", Text, "An API key, which carries the rights of its user.").sensitive().env(["NIRMATA_TOKEN"]),
        setting("url", Text, "The address of the service; `https://nirmata.io` if omitted.").env(["NIRMATA_URL"]),
    ]
}

pub struct Nirmata {
    pub endpoint: Endpoint,
    pub environment: Environment,
    pub recent: Recent,
    http: Http,
    token: Secret,
    token_source: String,
    url_source: String,
    retry_policy: RetryPolicy,
}

#[async_trait]
impl Client for Nirmata {
    const DIALECT: Dialect =
        Dialect { name: lower_camel_case, blocks: Blocks::Whole, cleared: Cleared::Empty, absent: Absent::Untold };

    fn connect(settings: &Settings<'_>, _: &Context) -> Result<Self> {
        let token = settings.get("token").ok_or_else(|| {
            Error::new("No Nirmata API key is set.").advise("Set NIRMATA_TOKEN, or token in the provider block.")
        })?;
        let url = settings.get("url").unwrap_or_else(|| Setting::new(DEFAULT_URL, "the default"));
        Ok(Self {
            endpoint: Endpoint::parse(&url)?,
            environment: settings.environment.clone(),
            recent: Recent::default(),
            http: Http::new(settings.environment, HttpOptions::default()),
            // A key that `file()` has read usually ends in a line break.
            token: Secret::new(token.value.trim()),
            token_source: token.source,
            url_source: url.source,
            retry_policy: RetryPolicy::default(),
        })
    }

    /// A key does not show its tenant, so a checksum, too short to give the key away, tells tenants apart.
    fn account(&self) -> String {
        format!("{} {:04x}", self.endpoint, crc32fast::hash(self.token.expose().as_bytes()) >> 16)
    }

    fn retry_policy(&self) -> &RetryPolicy {
        &self.retry_policy
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        vec![("token", self.token_source.clone()), ("endpoint", format!("{}, from {}", self.endpoint, self.url_source))]
    }

    async fn probe(&self, context: &Context) -> Result<()> {
        self.api(context).reach(CLUSTER).await
    }
}

impl Nirmata {
    /// Sends a request once. Any status but success is an error.
    pub async fn exchange(&self, mut request: Request) -> Result<Response> {
        request.headers.push(("authorization", format!("NIRMATA-API {}", self.token.expose())));
        request.headers.push(("accept", "application/json".into()));
        let response = self.http.exchange(request).await?;
        if response.is_success() {
            return Ok(response);
        }
        let body = response.json().unwrap_or_default();
        let error = response.refusal(None, body["message"].as_str(), response.header("x-request-id"));
        Err(match response.status {
            401 => error.advise(format!("Check the API key, which comes from {}.", self.token_source)),
            403 => error.advise("The user who owns the API key lacks this permission."),
            _ => error,
        })
    }
}
