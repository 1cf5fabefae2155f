//! The connection to a controller. Every call is a form that is posted to `/restmachine/cloudapi/<group>/<method>`.

use std::sync::Arc;
use std::time::Duration;

use flotilla_engine::net::{Endpoint, Http, HttpOptions, Repeat, Response, RetryPolicy, SharedReads, Trust, all_pages};
use flotilla_engine::schema::Absent;
use flotilla_engine::{
    Blocks, Cause, Cleared, Client, Context, Dialect, Error, Json, Login, OperationId, Report, Result, Secret,
    Settings, async_trait, json, lower_camel_case,
};

use crate::auth::{Authenticator, needed};
use crate::form::Form;
use crate::task;
use crate::worker_group::Followed;

/// For reads and logins. A change holds its request until it is done, so only the operation's deadline bounds it.
const PROMPT_REPLY: Duration = Duration::from_secs(60);
/// How long the platform may take to show the first sign of a request whose reply was lost.
pub const LISTING_LAG: Duration = Duration::from_secs(15);

pub struct Dynamix {
    controller: Endpoint,
    controller_source: String,
    authenticator: Authenticator,
    login: Login<Secret>,
    http: Http,
    retries: RetryPolicy,
    /// By the cluster's id; `None` for one that is gone.
    pub records: SharedReads<i64, Option<Arc<Json>>>,
    pub followed: Followed,
}

#[async_trait]
impl Client for Dynamix {
    const DIALECT: Dialect =
        Dialect { name: lower_camel_case, blocks: Blocks::Whole, cleared: Cleared::Empty, absent: Absent::Untold };

    fn connect(settings: &Settings<'_>, _: &Context) -> Result<Self> {
        let address = needed(settings, "controller_url")?;
        let controller = Endpoint::parse(&address)?;
        let trust = if settings.flag("allow_unverified_ssl")? { Trust::Anyone } else { Trust::System };
        let margin = settings.get("time_to_refresh").map(|minutes| minutes.parse::<u32>("be a number of minutes"));
        let renewed_early = |minutes: u32| Login::renewed_early_by(Duration::from_mins(minutes.max(1).into()));
        Ok(Self {
            authenticator: Authenticator::resolve(settings, &controller)?,
            controller,
            controller_source: address.source,
            login: margin.transpose()?.map(renewed_early).unwrap_or_default(),
            http: Http::new(settings.environment, HttpOptions { trust, request_timeout: None, ..Default::default() }),
            retries: RetryPolicy::default(),
            records: SharedReads::default(),
            followed: Followed::default(),
        })
    }

    fn account(&self) -> String {
        format!("{} as {}", self.controller, self.authenticator.principal)
    }

    fn retry_policy(&self) -> &RetryPolicy {
        &self.retries
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        let controller = format!("{}, from {}", self.controller, self.controller_source);
        [&[("controller_url", controller)], &self.authenticator.sources[..]].concat()
    }

    async fn probe(&self, context: &Context) -> Result<()> {
        self.call(context, "k8s/list", &json!({"page": 1, "size": 1})).list().await.map(drop)
    }

    async fn poll(&self, context: &Context, task: &OperationId) -> Result<Report> {
        self.followed.note_task();
        let record = self.call(context, "tasks/get", &json!({"auditId": task.as_str()})).json().await?;
        task::report(task, &record)
    }
}

impl Dynamix {
    pub fn call<'a>(&'a self, context: &'a Context, path: &'static str, parameters: &Json) -> Call<'a> {
        self.call_with(context, path, Form::of(parameters))
    }

    pub fn call_with<'a>(&'a self, context: &'a Context, path: &'static str, form: Form) -> Call<'a> {
        Call { dynamix: self, context, path, form, retries: self.retries.clone() }
    }
}

#[derive(Clone)]
pub struct Call<'a> {
    dynamix: &'a Dynamix,
    context: &'a Context,
    /// `<group>/<method>`.
    path: &'static str,
    form: Form,
    retries: RetryPolicy,
}

/// Reads.
impl Call<'_> {
    pub fn at_most(mut self, attempts: u32) -> Self {
        self.retries.max_attempts = attempts;
        self
    }

    async fn read<T>(&self, decode: impl Fn(&Response) -> Result<T>) -> Result<T> {
        self.retries.run(self.context, Repeat::Harmless, || async { decode(&promptly(self.attempt()).await?) }).await
    }

    pub async fn json(self) -> Result<Json> {
        self.read(Response::json).await
    }

    /// The record of the object with this id.
    pub async fn record(self, id: i64) -> Result<Json> {
        let is_it = |record: &Json| record["id"] == id;
        self.read(|reply| Some(reply.json()?).filter(is_it).ok_or_else(|| reply.garbled("is about something else")))
            .await
    }

    /// A document, which the server sends bare or as a JSON string. `None` if it sends null.
    pub async fn text(self) -> Result<Option<String>> {
        self.read(|reply| Ok(serde_json::from_slice(&reply.body).unwrap_or_else(|_| Some(reply.text())))).await
    }

    /// The items that one request gives, and the total that the platform claims.
    pub async fn list(self) -> Result<(Vec<Json>, usize)> {
        self.read(|reply| {
            let page = reply.json()?;
            let total = page["entryCount"].as_u64();
            // Older releases answer with a bare array.
            let items = page.as_array().or(page["data"].as_array()).cloned().or((total == Some(0)).then(Vec::new));
            let items = items.ok_or_else(|| reply.garbled("is not a list"))?;
            let total = total.and_then(|total| total.try_into().ok()).unwrap_or(items.len());
            Ok((items, total))
        })
        .await
    }

    /// Every item. Asked for no page, a controller usually gives them all; otherwise it has shown its page size.
    pub async fn whole_list(self) -> Result<Vec<Json>> {
        let (first, total) = self.clone().list().await?;
        let size = first.len();
        if size == 0 || size >= total {
            return Ok(first);
        }
        let call = &self;
        let rest = all_pages(|token| async move {
            let page = token.and_then(|token| token.parse().ok()).unwrap_or(2);
            let form = call.form.clone().and("page", page).and("size", size);
            let (items, _) = Call { form, ..call.clone() }.list().await?;
            let has_more = !items.is_empty() && page * size < total;
            Ok((items, has_more.then(|| (page + 1).to_string())))
        });
        Ok([first, rest.await?].concat())
    }
}

/// What a change is answered with.
pub enum Answer {
    Done(Json),
    Task(OperationId),
}

/// Changes.
impl Call<'_> {
    /// Sends a change, again only if the platform surely did nothing.
    pub async fn begin(&self) -> Result<Answer> {
        self.send(Repeat::Harmful).await
    }

    /// Makes a change that sets absolute values.
    pub async fn set(self) -> Result<()> {
        self.see_out(self.send(Repeat::Harmless).await?).await
    }

    /// Makes a change that must not be repeated blindly: after an unclear failure, `is_done` says whether it happened.
    pub async fn change<F: Future<Output = Result<bool>>>(self, is_done: impl Fn() -> F) -> Result<()> {
        let look = || async { Ok(is_done().await?.then_some(Answer::Done(Json::Null))) };
        self.see_out(self.retries.run_unless_done(self.context, || self.begin(), look).await?).await
    }

    async fn see_out(&self, answer: Answer) -> Result<()> {
        match answer {
            Answer::Done(_) => Ok(()),
            Answer::Task(task) => self.context.complete(self.dynamix, task).await,
        }
    }

    async fn send(&self, repeat: Repeat) -> Result<Answer> {
        let attempt = || async {
            let reply = self.attempt().await?;
            match reply.text().trim().trim_matches('"').to_ascii_lowercase().as_str() {
                "true" => Ok(Answer::Done(Json::Null)),
                "false" => Err(Error::new(format!("The platform answered {} with false, and no reason.", self.path))
                    .advise("Look the call up in the platform's audit log.")),
                _ => Ok(match reply.json()? {
                    Json::String(task) if !task.is_empty() && task.parse::<i64>().is_err() => {
                        Answer::Task(OperationId::new(task))
                    }
                    result => Answer::Done(result),
                }),
            }
        };
        self.retries.run(self.context, repeat, attempt).await
    }
}

impl Call<'_> {
    async fn attempt(&self) -> Result<Response> {
        let Dynamix { authenticator, login, http, .. } = self.dynamix;
        let is_stale = |error: &Error| authenticator.can_renew() && is_unauthenticated(error);
        login.send(|| authenticator.log_in(http), is_stale, |credential| self.exchange(credential)).await
    }

    async fn exchange(&self, credential: Arc<Secret>) -> Result<Response> {
        let Dynamix { authenticator, controller, http, .. } = self.dynamix;
        let segments: Vec<_> = ["restmachine", "cloudapi"].into_iter().chain(self.path.split('/')).collect();
        let url = controller.url(&segments, &[])?;
        // The server would decode a legacy key in the header as a JWT.
        let (form, bearer) = if authenticator.is_legacy() {
            (self.form.clone().and("authkey", credential.expose()), None)
        } else {
            (self.form.clone(), Some(("authorization", format!("bearer {}", credential.expose()))))
        };
        let mut request = if self.path == "k8s/create" { form.multipart(url).await? } else { form.url_encoded(url) };
        request.headers.extend(bearer.into_iter().chain([("accept", "application/json".to_owned())]));
        let reply = http.exchange(request).await?;
        match reply.status {
            200 => Ok(reply),
            // The API defines no other success, but the request was not turned down either.
            _ if reply.is_success() => Err(reply.garbled(&format!("has the status {}", reply.status))),
            _ => Err(match refusal(&reply) {
                error if is_unauthenticated(&error) => error.advise(authenticator.advice()),
                error if is_not_found(&error) && !reply.json().is_ok_and(|body| body.is_string()) => {
                    error.advise(format!("Check that {} gives the API's origin.", self.dynamix.controller_source))
                }
                error => error,
            }),
        }
    }
}

/// The error for a reply, whose body is a JSON string, an OAuth error, or text.
pub fn refusal(reply: &Response) -> Error {
    let body = reply.json().unwrap_or_default();
    reply.refusal(body["error"].as_str(), body.as_str().or(body["error_description"].as_str()), None)
}

fn is_unauthenticated(error: &Error) -> bool {
    matches!(error.status(), Some(401 | 419))
}

/// True of an unknown object and of an unknown method alike, so it proves nothing about an object.
pub fn is_not_found(error: &Error) -> bool {
    error.status() == Some(404)
}

pub async fn promptly<T>(exchange: impl Future<Output = Result<T>>) -> Result<T> {
    let silence = || Error::new("The platform gave no reply within a minute.").because(Cause::Unclear);
    tokio::time::timeout(PROMPT_REPLY, exchange).await.unwrap_or_else(|_| Err(silence()))
}
