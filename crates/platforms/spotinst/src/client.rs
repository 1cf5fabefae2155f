//! The provider block, and calls to Spot's API.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flotilla_engine::documents::items;
use flotilla_engine::net::{Endpoint, Http, HttpOptions, Method, Repeat, Request, Response, RetryPolicy, SharedReads};
use flotilla_engine::schema::*;
use flotilla_engine::{
    Blocks, Cause, Cleared, Client, Context, Dialect, Error, Id, Json, Result, Setting, Settings, async_trait,
    lower_camel_case,
};

use crate::credentials::Credentials;
use crate::intents::Intents;

const RETIRED: &str = "Spot has retired this generation of Ocean for AKS, and its routes may no longer answer. \
    Its successors are spotinst_ocean_aks_np and spotinst_ocean_aks_np_virtual_node_group.";

pub fn arguments() -> Vec<Attribute> {
    vec![
        setting("token", Text, "An API token.").env(["SPOTINST_TOKEN"]),
        setting("account", Text, "The account, as `act-…`. Without it, Spot uses the organisation's default.")
            .env(["SPOTINST_ACCOUNT"]),
        setting(
            "feature_flags",
            Text,
            "With `MergeCredentialsChain=true`, token and account may come from different sources.",
        )
        .env(["SPOTINST_FEATURE_FLAGS"]),
        setting("enabled", Bool, "With `false`, no credentials are needed and no resource can be used.")
            .kept_in_sandbox(),
    ]
}

/// A generation of Ocean for AKS. Each has routes of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    V1,
    Np,
}

pub struct Spot {
    http: Http,
    endpoint: Endpoint,
    endpoint_source: String,
    /// `None` if the provider block is not enabled.
    credentials: Option<Credentials>,
    retry_policy: RetryPolicy,
    started_rolls: Mutex<BTreeSet<Id>>,
    pub intents: Intents,
    /// The groups of each cluster.
    pub groups: SharedReads<(Generation, String), Arc<Vec<Json>>>,
}

#[async_trait]
impl Client for Spot {
    const DIALECT: Dialect = Dialect {
        name: lower_camel_case,
        blocks: Blocks::WholeWithRemovals,
        cleared: Cleared::Null,
        absent: Absent::Cleared,
    };

    fn connect(settings: &Settings<'_>, context: &Context) -> Result<Self> {
        let credentials = if settings.block["enabled"].as_bool() == Some(false) {
            context.warn(
                "The spotinst provider is disabled",
                "No credentials were read, and its resources cannot be used.",
            );
            None
        } else {
            Some(Credentials::resolve(settings, context)?)
        };
        let endpoint = settings.first_variable(&["SPOTINST_ENDPOINT"]);
        let endpoint = endpoint.unwrap_or_else(|| Setting::new("https://api.spotinst.io", "the default"));
        Ok(Self {
            http: Http::new(settings.environment, HttpOptions::default()),
            endpoint: Endpoint::parse(&endpoint)?,
            endpoint_source: endpoint.source,
            credentials,
            retry_policy: RetryPolicy::default(),
            started_rolls: Mutex::default(),
            intents: Intents::new(settings.environment),
            groups: SharedReads::default(),
        })
    }

    fn account(&self) -> String {
        format!("{} {}", self.endpoint, self.account_setting().map_or("", |account| &account.value))
    }

    fn retry_policy(&self) -> &RetryPolicy {
        &self.retry_policy
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        let token = self.credentials.as_ref().map_or("none: the provider is disabled", |found| &found.token_source);
        let account = self.account_setting().map(|account| format!("{}, from {account}", account.value));
        vec![
            ("token", token.to_owned()),
            ("account", account.unwrap_or_else(|| "the organisation's default".into())),
            ("endpoint", format!("{}, from {}", self.endpoint, self.endpoint_source)),
        ]
    }

    async fn probe(&self, context: &Context) -> Result<()> {
        self.call(context, Method::GET, Generation::Np, &["cluster"]).items().await.map(drop)
    }
}

impl Spot {
    fn account_setting(&self) -> Option<&Setting> {
        self.credentials.as_ref()?.account.as_ref()
    }

    /// The rolls that this provider instance has started, and need not ask about.
    pub fn started_rolls(&self) -> MutexGuard<'_, BTreeSet<Id>> {
        self.started_rolls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A call with the path after the generation's prefix.
    pub fn call<'a>(
        &'a self,
        context: &'a Context,
        method: Method,
        generation: Generation,
        path: &[&'a str],
    ) -> Call<'a> {
        let prefix = ["ocean", "azure", if generation == Generation::V1 { "k8s" } else { "np" }];
        let query = self.account_setting().map(|account| ("accountId", account.value.as_str())).into_iter().collect();
        let repeat = if method == Method::POST { Repeat::Harmful } else { Repeat::Harmless };
        Call {
            spot: self,
            context,
            method,
            generation,
            path: [&prefix, path].concat(),
            query,
            body: Vec::new(),
            repeat,
        }
    }
}

pub struct Call<'a> {
    spot: &'a Spot,
    context: &'a Context,
    method: Method,
    generation: Generation,
    path: Vec<&'a str>,
    query: Vec<(&'a str, &'a str)>,
    body: Vec<u8>,
    repeat: Repeat,
}

impl<'a> Call<'a> {
    pub fn query(mut self, name: &'a str, value: Option<&'a str>) -> Self {
        self.query.extend(value.map(|value| (name, value)));
        self
    }

    pub fn body(self, body: &Json) -> Self {
        Self { body: body.to_string().into_bytes(), ..self }
    }

    /// For a POST that stores nothing.
    pub fn harmless(self) -> Self {
        Self { repeat: Repeat::Harmless, ..self }
    }

    /// The items of the reply, of which there may be none.
    pub async fn items(&self) -> Result<Vec<Json>> {
        Ok(self.send().await?.unwrap_or_default())
    }

    /// The items of a list from which it is to be concluded that something does not exist.
    pub async fn whole_list(&self) -> Result<Vec<Json>> {
        let items = self.send().await?.filter(|items| items.iter().all(|item| item["id"].is_string()));
        items.ok_or_else(|| self.garbled("lacks its items or their ids"))
    }

    /// `None` if the reply has no items, and does not say that there are none.
    async fn send(&self) -> Result<Option<Vec<Json>>> {
        self.spot.retry_policy.run(self.context, self.repeat, || self.send_once()).await
    }

    /// The one item of the reply.
    pub async fn item(&self) -> Result<Json> {
        self.items().await?.into_iter().next().ok_or_else(|| self.garbled("holds no item"))
    }

    /// The id of the object that the call has made.
    pub async fn new_id(&self) -> Result<Id> {
        Id::from_json(&self.item().await?["id"]).ok_or_else(|| self.garbled("names no id"))
    }

    pub fn garbled(&self, flaw: &str) -> Error {
        Error::garbled(format!("Spot's reply to {} /{} {flaw}.", self.method, self.path.join("/")))
            .advise("Check that SPOTINST_ENDPOINT, if it is set, is Spot's API.")
    }

    async fn send_once(&self) -> Result<Option<Vec<Json>>> {
        let disabled =
            || Error::new("The provider block has enabled = false.").advise("Enable it, or remove its resources.");
        let credentials = self.spot.credentials.as_ref().ok_or_else(disabled)?;
        let headers = vec![
            ("authorization", format!("Bearer {}", credentials.token.expose())),
            ("accept", "application/json".into()),
            ("content-type", "application/json".into()),
        ];
        let url = self.spot.endpoint.url(&self.path, &self.query)?;
        let request = Request { method: self.method.clone(), url, headers, body: self.body.clone() };
        let response = self.spot.http.exchange(request).await?;
        if !response.is_success() {
            return Err(self.refusal(&response, credentials));
        }
        let envelope = response.json()?;
        let reply = &envelope["response"];
        match &reply["items"] {
            Json::Array(items) => Ok(Some(items.clone())),
            Json::Null if reply.is_object() => Ok((reply["count"] == 0).then(Vec::new)),
            _ => Err(response.garbled("is not Spot's envelope")),
        }
    }

    fn refusal(&self, response: &Response, credentials: &Credentials) -> Error {
        let envelope = response.json().unwrap_or_default();
        let errors = items(&envelope["response"]["errors"]);
        let describe = |error: &Json| {
            let field = error["field"].as_str().map(|field| format!(" (field {field})")).unwrap_or_default();
            format!("{}{field}", error["message"].as_str().unwrap_or_default())
        };
        let reasons = errors.iter().map(describe).reduce(|all, next| format!("{all}; {next}"));
        let reason = reasons.as_deref().or(envelope["response"]["status"]["message"].as_str());
        let codes: Vec<_> =
            errors.iter().filter_map(|error| error["code"].as_str()).filter(|code| !code.is_empty()).collect();
        let code = Some(codes.join(",")).filter(|code| !code.is_empty());
        let error = response.refusal(code.as_deref(), reason, envelope["request"]["id"].as_str());
        // A route that finds fault with a field has not been retired.
        let is_about_a_field = errors.iter().any(|error| error["field"].is_string());
        let may_be_retired = self.generation == Generation::V1 && error.cause() == Cause::Refused && !is_about_a_field;
        match response.status {
            401 | 403 => error
                .advise(format!("Check the token from {}, and that it may use the account.", credentials.token_source)),
            400.. if may_be_retired => error.advise(RETIRED),
            _ => error,
        }
    }
}

/// Whether Spot refused a call with this code among its errors.
pub fn has_code(error: &Error, code: &str) -> bool {
    error.code().is_some_and(|codes| codes.split(',').any(|given| given == code))
}
