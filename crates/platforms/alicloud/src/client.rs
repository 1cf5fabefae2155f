//! Calls to Alibaba Cloud's APIs.

use flotilla_engine::documents::items;
use flotilla_engine::net::{Method, Repeat, Response, RetryPolicy, all_pages};
use flotilla_engine::schema::Absent;
use flotilla_engine::{
    Blocks, Cause, Cleared, Client, Context, Dialect, Environment, Error, Json, OperationId, Report, Result, Settings,
    async_trait,
};

use crate::credentials::{Credentials, Profile};
use crate::endpoints::Service;
use crate::signing::Scheme;
use crate::transport::{Message, Transport};
use crate::{settings, task};

const PAGE_SIZE: usize = 100;

pub struct Alicloud {
    pub environment: Environment,
    transport: Transport,
    credentials: Credentials,
    retry_policy: RetryPolicy,
}

#[async_trait]
impl Client for Alicloud {
    const DIALECT: Dialect = Dialect {
        name: str::to_owned,
        blocks: Blocks::ChangedMembers,
        cleared: Cleared::Empty,
        absent: Absent::Untold,
    };

    fn connect(settings: &Settings<'_>, context: &Context) -> Result<Self> {
        let profile = Profile::load(settings)?;
        Ok(Self {
            environment: settings.environment.clone(),
            transport: Transport::new(settings, settings::region(settings, profile.get("region_id"))?)?,
            credentials: Credentials::resolve(settings, context, &profile)?,
            retry_policy: settings::retry_policy(settings)?,
        })
    }

    fn account(&self) -> String {
        format!("{} {} {}", self.transport.endpoints.of(Service::Cs), self.region(), self.credentials.identity())
    }

    fn retry_policy(&self) -> &RetryPolicy {
        &self.retry_policy
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        let mut sources = self.credentials.sources(&self.transport.endpoints);
        sources.push(("region", format!("{}, from {}", self.region(), self.transport.region)));
        let services = [
            ("endpoint", Service::Cs),
            ("ECS endpoint", Service::Ecs),
            ("VPC endpoint", Service::Vpc),
            ("KMS endpoint", Service::Kms),
        ];
        sources.extend(services.map(|(name, service)| (name, self.transport.endpoints.describe(service))));
        sources
    }

    async fn probe(&self, context: &Context) -> Result<()> {
        self.cluster_list(context).query("page_size", 1).query("page_number", 1).json().await.map(drop)
    }

    async fn poll(&self, context: &Context, operation: &OperationId) -> Result<Report> {
        task::poll(self, context, operation).await
    }
}

/// One call, which can be sent any number of times.
#[derive(Clone)]
pub struct Call<'a> {
    cloud: &'a Alicloud,
    context: &'a Context,
    message: Message,
    repeat: Repeat,
    is_brief: bool,
}

impl Alicloud {
    pub fn region(&self) -> &str {
        &self.transport.region.value
    }

    /// A call to the container service.
    pub fn cs<'a>(&'a self, context: &'a Context, action: &'static str, method: Method, path: &[&str]) -> Call<'a> {
        let mut call = self.rpc(context, Service::Cs, action).signed(Scheme::Acs3);
        (call.message.method, call.message.path) = (method, path.iter().map(ToString::to_string).collect());
        call
    }

    pub fn rpc<'a>(&'a self, context: &'a Context, service: Service, action: &'static str) -> Call<'a> {
        Call { cloud: self, context, message: Message::rpc(service, action), repeat: Repeat::Harmless, is_brief: false }
    }

    fn cluster_list<'a>(&'a self, context: &'a Context) -> Call<'a> {
        self.cs(context, "DescribeClustersV1", Method::GET, &["api", "v1", "clusters"])
            .query("region_id", self.region())
    }

    /// The region's managed Kubernetes clusters, or those with exactly this name.
    pub async fn managed_clusters(&self, context: &Context, name: Option<&str>) -> Result<Vec<Json>> {
        let list = self.cluster_list(context).query("cluster_type", crate::kubernetes::CLUSTER_TYPE);
        let mut clusters =
            list.query_if("name", name).pages(["page_number", "page_size"], "clusters", "page_info").await?;
        // The service matches parts of names.
        clusters.retain(|cluster| cluster["state"] != "deleted" && name.is_none_or(|name| cluster["name"] == name));
        Ok(clusters)
    }
}

/// For a look whose failure is no reason to fail: the failure as a value, unless the step itself must end.
pub fn tolerated<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if matches!(error.cause(), Cause::Interrupted | Cause::TimedOut) => Err(error),
        other => Ok(other),
    }
}

/// For such a look, which may not hold up a plan.
pub fn brief_policy() -> RetryPolicy {
    RetryPolicy { max_attempts: 3, ..RetryPolicy::default() }
}

fn is_about_credentials(error: &Error) -> bool {
    let starts = ["InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidSecurityToken", "IncompleteSignature"];
    error.status() == Some(401) || error.code().is_some_and(|code| starts.iter().any(|start| code.starts_with(start)))
}

impl Call<'_> {
    pub fn signed(mut self, scheme: Scheme) -> Self {
        self.message.scheme = scheme;
        self
    }

    pub fn query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.message.query.push((name, value.to_string()));
        self
    }

    pub fn query_if(self, name: &'static str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |call, value| call.query(name, value))
    }

    pub fn body(mut self, body: &Json) -> Self {
        self.message.body = body.to_string().into_bytes();
        self
    }

    /// It is not sent again while it may have taken effect.
    pub fn harmful(self) -> Self {
        Self { repeat: Repeat::Harmful, ..self }
    }

    pub fn briefly(self) -> Self {
        Self { is_brief: true, ..self }
    }

    pub async fn send(&self) -> Result<Response> {
        let Alicloud { transport, credentials, retry_policy, .. } = self.cloud;
        let attempt = || async {
            let keys = credentials.keys(transport, self.context, retry_policy).await?;
            transport
                .send(&self.message, Some(&keys))
                .await
                .map_err(|error| if is_about_credentials(&error) { error.advise(credentials.advice()) } else { error })
        };
        let brief = brief_policy();
        (if self.is_brief { &brief } else { retry_policy }).run(self.context, self.repeat, attempt).await
    }

    pub async fn json(&self) -> Result<Json> {
        self.send().await?.json()
    }

    /// The list at a JSON pointer of the reply. A reply without it is an error, never an empty list.
    pub async fn list(&self, pointer: &str) -> Result<Vec<Json>> {
        let response = self.send().await?;
        match response.json()?.pointer_mut(pointer).map(Json::take) {
            Some(Json::Array(items)) => Ok(items),
            _ => Err(response.garbled("holds no list")),
        }
    }

    /// The items of a list with numbered pages, given the names of the page's number and size.
    pub async fn pages(&self, [number, size]: [&'static str; 2], list: &str, totals: &str) -> Result<Vec<Json>> {
        all_pages(|token| async move {
            let page = token.and_then(|page| page.parse().ok()).unwrap_or(1_usize);
            let response = self.clone().query(number, page).query(size, PAGE_SIZE).send().await?;
            let reply = response.json()?;
            let total = reply[totals]["total_count"].as_u64().ok_or_else(|| response.garbled("is not a page"))?;
            let page_size = reply[totals]["page_size"].as_u64().unwrap_or(PAGE_SIZE as u64);
            let found = items(&reply[list]).to_vec();
            let has_more = !found.is_empty() && page_size.saturating_mul(page as u64) < total;
            Ok((found, has_more.then(|| (page + 1).to_string())))
        })
        .await
    }
}
