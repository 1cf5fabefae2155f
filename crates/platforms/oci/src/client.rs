//! Calls to Oracle's APIs.

use std::sync::Arc;

use flotilla_engine::net::{Http, Method, Repeat, Request, Response, RetryPolicy, SharedReads, all_pages};
use flotilla_engine::schema::Absent;
use flotilla_engine::{
    Blocks, Cause, Cleared, Client, Context, Dialect, Error, Json, OperationId, Report, Result, Settings, async_trait,
    lower_camel_case, random_hex,
};

use crate::auth::{Choices, Credentials, Signer};
use crate::cluster_token::ClusterToken;
use crate::endpoints::{CONTAINER_ENGINE, Endpoints, IDENTITY, Service, home_region};
use crate::watch::Watch;
use crate::{retries, settings, work_request};

/// The most items on a page that Kubernetes Engine allows.
pub const LONGEST_PAGE: &str = "1000";

pub struct Oci {
    http: Http,
    credentials: Credentials,
    endpoints: Endpoints,
    retry_policy: RetryPolicy,
    ignored_tags: Vec<String>,
    pub(crate) watch: Watch,
    /// By collection, compartment and cluster.
    pub(crate) lists: SharedReads<String, Arc<Vec<Json>>>,
}

#[async_trait]
impl Client for Oci {
    const DIALECT: Dialect =
        Dialect { name: wire_name, blocks: Blocks::Whole, cleared: Cleared::Empty, absent: Absent::Untold };

    fn connect(settings: &Settings<'_>, context: &Context) -> Result<Self> {
        let credentials = Credentials::resolve(settings, &Choices::of(settings), context)?;
        let ignored_tags = settings.block["ignore_defined_tags"].items().iter().filter_map(|tag| tag.text());
        Ok(Self {
            http: Http::new(settings.environment, settings::http_options(settings)?),
            endpoints: Endpoints::resolve(settings, &credentials.region)?,
            credentials,
            watch: Watch::default(),
            lists: SharedReads::default(),
            retry_policy: retries::policy(settings)?,
            ignored_tags: ignored_tags.map(str::to_owned).collect(),
        })
    }

    fn account(&self) -> String {
        let endpoint = self.endpoints.of(CONTAINER_ENGINE).map(|endpoint| endpoint.to_string()).unwrap_or_default();
        format!("{endpoint} {}", self.credentials.stated_tenancy().unwrap_or_default())
    }

    fn retry_policy(&self) -> &RetryPolicy {
        &self.retry_policy
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        let endpoint = self.endpoints.of(CONTAINER_ENGINE).map(|endpoint| endpoint.to_string()).unwrap_or_default();
        let origin = self.endpoints.overridden(CONTAINER_ENGINE).unwrap_or_else(|| self.credentials.region.clone());
        [self.credentials.sources(), vec![("endpoint", format!("{endpoint}, from {origin}"))]].concat()
    }

    async fn probe(&self, context: &Context) -> Result<()> {
        let domains = self.get(context, &["availabilityDomains"]).to(IDENTITY);
        domains.query("compartmentId", self.compartment(context, None).await?).json().await.map(drop)
    }

    async fn poll(&self, context: &Context, operation: &OperationId) -> Result<Report> {
        work_request::poll(self, context, operation).await
    }

    fn is_foreign_entry(&self, map: &str, key: &str) -> bool {
        map == "defined_tags" && self.ignored_tags.iter().any(|ignored| ignored.eq_ignore_ascii_case(key))
    }
}

fn wire_name(name: &str) -> String {
    lower_camel_case(name).replace("InGbs", "InGBs")
}

/// One call, which can be sent any number of times.
#[derive(Clone)]
pub struct Call<'a> {
    oci: &'a Oci,
    context: &'a Context,
    service: Service,
    method: Method,
    path: Vec<&'a str>,
    query: Vec<(&'a str, String)>,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    repeat: Repeat,
}

impl Oci {
    /// A call to Kubernetes Engine, with the path after the API's version.
    pub fn call<'a>(&'a self, context: &'a Context, method: Method, path: &[&'a str]) -> Call<'a> {
        let (query, headers, body) = Default::default();
        let (service, path, repeat) = (CONTAINER_ENGINE, path.to_vec(), Repeat::Harmless);
        Call { oci: self, context, service, method, path, query, headers, body, repeat }
    }

    pub fn get<'a>(&'a self, context: &'a Context, path: &[&'a str]) -> Call<'a> {
        self.call(context, Method::GET, path)
    }

    /// The compartment that the user chose, or else the tenancy's root.
    pub async fn compartment(&self, context: &Context, scope: Option<&str>) -> Result<String> {
        if let Some(scope) = scope {
            return Ok(scope.to_owned());
        }
        let unknown = || Error::new("The credentials do not name a tenancy.").advise("Name a compartment.");
        let signer = || self.credentials.with_signer(|signer| async { Ok(signer) });
        self.retry_policy.run(context, Repeat::Harmless, signer).await?.tenancy.clone().ok_or_else(unknown)
    }

    /// A bearer token for a cluster's Kubernetes API.
    pub async fn cluster_token(&self, context: &Context, cluster: &str) -> Result<ClusterToken> {
        let region = home_region(cluster).unwrap_or(&self.endpoints.region.name);
        self.retry_policy
            .run(context, Repeat::Harmless, || ClusterToken::make(&self.credentials, region, cluster))
            .await
    }

    pub fn ignores_tags(&self) -> bool {
        !self.ignored_tags.is_empty()
    }

    fn refusal(&self, response: &Response) -> Error {
        let body = response.json().unwrap_or_default();
        let (code, message) = (body["code"].as_str(), body["message"].as_str());
        let error = response.refusal(code, message, response.header("opc-request-id"));
        match (response.status, code) {
            (401, _) => error.advise(self.credentials.advice()),
            // The conflicts that Oracle's table of API errors, or its SDK, takes to be worth another try.
            (409, Some("IncorrectState" | "ExternalServerIncorrectState" | "LockConflict")) => {
                error.because(Cause::Busy)
            }
            // The service has no code of its own for this.
            (500, _) if message.is_some_and(|message| message.contains("Out of host capacity")) => {
                error.because(Cause::Final).advise("Choose another shape or availability domain, or try later.")
            }
            _ => error,
        }
    }
}

/// Whether the service itself said that the object in the path is not there. A proxy's 404 has no code, and
/// `NotFound` means that the path is no operation at all.
pub fn is_gone(error: &Error) -> bool {
    error.status() == Some(404) && error.code().is_some_and(|code| code != "NotFound")
}

impl<'a> Call<'a> {
    pub fn to(self, service: Service) -> Self {
        Self { service, ..self }
    }

    pub fn query(mut self, name: &'a str, value: impl Into<String>) -> Self {
        self.query.push((name, value.into()));
        self
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(self, body: &Json) -> Self {
        Self { body: body.to_string().into_bytes(), ..self }
    }

    /// Makes the create's token this call's, so that sending it again does nothing twice.
    pub fn with_create_token(self) -> Self {
        let token = self.context.token();
        self.header("opc-retry-token", token)
    }

    /// A token of its own makes an action safe to repeat within this run.
    pub fn with_new_token(self) -> Result<Self> {
        Ok(self.header("opc-retry-token", random_hex()?))
    }

    /// For a write without a token, which is sent again only if the service surely did nothing.
    pub fn unrepeated(self) -> Self {
        Self { repeat: Repeat::Harmful, ..self }
    }

    pub async fn send(&self) -> Result<Response> {
        self.oci.retry_policy.run(self.context, self.repeat, || self.send_once()).await
    }

    pub async fn send_once(&self) -> Result<Response> {
        self.oci.credentials.with_signer(|signer| self.exchange(signer)).await
    }

    async fn exchange(&self, signer: Arc<Signer>) -> Result<Response> {
        let query: Vec<_> = self.query.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let url =
            self.oci.endpoints.of(self.service)?.url(&[&[self.service.version], &self.path[..]].concat(), &query)?;
        let mut request =
            Request { method: self.method.clone(), url, headers: self.headers.clone(), body: self.body.clone() };
        request.headers.extend([("accept", "*/*".into()), ("opc-request-id", random_hex()?)]);
        self.oci.credentials.sign(&signer, &mut request)?;
        let response = self.oci.http.exchange(request).await?;
        if response.is_success() { Ok(response) } else { Err(self.oci.refusal(&response)) }
    }

    pub async fn json(&self) -> Result<Json> {
        self.send().await?.json()
    }

    /// The reply, or `None` if the service says that what the path names is gone.
    pub async fn unless_gone(&self) -> Result<Option<Response>> {
        match self.send().await {
            Err(error) if is_gone(&error) => {
                let home = self.path.iter().find_map(|id| self.oci.endpoints.foreign_region(id));
                let Some(home) = home else { return Ok(None) };
                let advice = format!("The object is in {home}. Set region to that, or remove the object from state.");
                Err(error.because(Cause::Final).advise(advice))
            }
            other => other.map(Some),
        }
    }

    /// The object whose id ends the path, or `None` if it is gone. An add-on has a name in place of an id.
    pub async fn object(&self) -> Result<Option<Json>> {
        let Some(response) = self.unless_gone().await? else { return Ok(None) };
        let object = response.json()?;
        let id = object["id"].as_str().or(object["name"].as_str());
        if !id.zip(self.path.last()).is_some_and(|(id, asked_for)| id.eq_ignore_ascii_case(asked_for)) {
            return Err(response.garbled("is not that object"));
        }
        Ok(Some(object).filter(|object| object["lifecycleState"] != "DELETED"))
    }

    /// The items of every page.
    pub async fn list(&self) -> Result<Vec<Json>> {
        all_pages(|page| async move {
            let response = page.into_iter().fold(self.clone(), |call, page| call.query("page", page)).send().await?;
            let Json::Array(items) = response.json()? else { return Err(response.garbled("is not a list")) };
            Ok((items, response.header("opc-next-page").map(str::to_owned)))
        })
        .await
    }

    /// Sends an asynchronous call, and gives its work request.
    pub async fn start(&self) -> Result<OperationId> {
        work_request::named_by(&self.send().await?)
    }

    /// Sends an asynchronous call, and waits for its work request.
    pub async fn complete(&self) -> Result<()> {
        self.context.complete(self.oci, self.start().await?).await
    }
}
