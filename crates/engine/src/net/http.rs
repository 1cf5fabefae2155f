//! One HTTP exchange, and what its failure means.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Identity, Method};
use serde_json::Value as Json;
use url::{Host, Url};

use crate::secret::redact;
use crate::{Cause, Environment, Error, Result, Secret};

const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_QUOTED_CHARACTERS: usize = 500;

static CLOCK_SKEW: Mutex<Option<i64>> = Mutex::new(None);
static SETBACKS: AtomicU64 = AtomicU64::new(0);

/// How many seconds this machine's clock was ahead of the server that replied last, if one has since the last call.
pub fn take_clock_skew() -> Option<i64> {
    CLOCK_SKEW.lock().unwrap_or_else(PoisonError::into_inner).take()
}

/// How many requests of this process were throttled, turned away or lost. Optional work stops when it rises.
pub(crate) fn setbacks() -> u64 {
    SETBACKS.load(Ordering::Relaxed)
}

#[derive(Clone)]
pub struct HttpOptions {
    pub trust: Trust,
    /// A certificate and its key in PEM, for mutual TLS.
    pub identity: Option<Secret>,
    pub connect_timeout: Duration,
    /// For one attempt. With `None`, only the operation's deadline bounds it.
    pub request_timeout: Option<Duration>,
    /// Whether `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply.
    pub uses_proxy: bool,
}

#[derive(Clone)]
pub enum Trust {
    System,
    /// These certificates in PEM, in place of the system's.
    Only(String),
    Anyone,
}

impl Default for HttpOptions {
    fn default() -> Self {
        Self {
            trust: Trust::System,
            identity: None,
            connect_timeout: Duration::from_secs(10),
            request_timeout: Some(Duration::from_secs(60)),
            uses_proxy: true,
        }
    }
}

/// A pool of connections. It follows no redirect, so credentials never reach another host.
pub struct Http {
    options: HttpOptions,
    is_sandbox: bool,
    /// Built on first use: loading the system's certificates takes longer than the rest of start-up.
    client: OnceLock<Result<reqwest::Client>>,
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    headers: HeaderMap,
    /// The method and the URL without its query, which can hold credentials.
    call: String,
}

impl Http {
    pub fn new(environment: &Environment, options: HttpOptions) -> Self {
        Self { options, is_sandbox: environment.is_sandbox(), client: OnceLock::new() }
    }

    fn build(&self) -> Result<reqwest::Client> {
        let unusable = |error: reqwest::Error| Error::from_source("Cannot set up TLS", &error);
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("Flotilla/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(self.options.connect_timeout);
        builder = match &self.options.trust {
            // The sandbox has no certificate from a public authority, and must work on a machine without any.
            Trust::System if self.is_sandbox => builder.tls_certs_only([]),
            Trust::System => builder,
            Trust::Only(pem) => builder.tls_certs_only(Certificate::from_pem_bundle(pem.as_bytes()).map_err(unusable)?),
            Trust::Anyone => builder.tls_danger_accept_invalid_certs(true),
        };
        if let Some(pem) = &self.options.identity {
            builder = builder.identity(Identity::from_pem(pem.expose().as_bytes()).map_err(unusable)?);
        }
        if let Some(timeout) = self.options.request_timeout {
            builder = builder.timeout(timeout);
        }
        if self.is_sandbox || !self.options.uses_proxy {
            builder = builder.no_proxy();
        }
        builder.build().map_err(unusable)
    }

    /// Sends a request once. A reply of any status is a `Response`.
    pub async fn exchange(&self, request: Request) -> Result<Response> {
        let call = format!("{} {}{}", request.method, request.url.origin().ascii_serialization(), request.url.path());
        if self.is_sandbox && !is_loopback(&request.url) {
            return Err(Error::new(format!("{call} was not sent: under the sandbox, requests go only to loopback.")));
        }
        let mut outgoing = reqwest::Request::new(request.method, request.url);
        for (name, value) in request.headers {
            let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
                return Err(Error::new(format!("{call} was not sent: its {name} header holds a control character.")));
            };
            outgoing.headers_mut().append(name, value);
        }
        *outgoing.body_mut() = Some(request.body.into());

        let client = self.client.get_or_init(|| self.build()).as_ref().map_err(Error::clone)?;
        let began = Instant::now();
        let mut incoming = client.execute(outgoing).await.map_err(|error| broken(&call, error))?;
        let mut body = Vec::new();
        while let Some(chunk) = incoming.chunk().await.map_err(|error| broken(&call, error))? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Error::garbled(format!("The reply to {call} is larger than the limit of 64 MiB.")));
            }
            body.extend_from_slice(&chunk);
        }
        let status = incoming.status().as_u16();
        log::debug!("{call}: {status}, {} bytes in {:.0?}", body.len(), began.elapsed());
        SETBACKS.fetch_add(u64::from(matches!(status, 401 | 429 | 500..)), Ordering::Relaxed);
        let response = Response { status, body, headers: std::mem::take(incoming.headers_mut()), call };
        let server_time =
            response.header("date").and_then(|date| Timestamp::try_from(httpdate::parse_http_date(date).ok()?).ok());
        *CLOCK_SKEW.lock().unwrap_or_else(PoisonError::into_inner) =
            server_time.map(|time| Timestamp::now().duration_since(time).as_secs());
        Ok(response)
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => false,
    }
}

fn broken(call: &str, error: reqwest::Error) -> Error {
    SETBACKS.fetch_add(1, Ordering::Relaxed);
    let error = error.without_url();
    if error.is_connect() {
        let advice = "Check the endpoint or region, the network, and any proxy or certificate settings.";
        Error::from_source(format!("{call} could not connect"), &error).because(Cause::Unreachable).advise(advice)
    } else {
        Error::from_source(format!("{call} got no whole reply"), &error).because(Cause::Unclear)
    }
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// A header, unless it is empty or not text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Result<Json> {
        // The body is not quoted: a reply that was cut short can hold a credential.
        serde_json::from_slice(&self.body).map_err(|error| {
            let kind = self.header("content-type").unwrap_or("no content type");
            self.garbled(&format!("is not JSON ({kind}, {} bytes; {error})", self.body.len()))
        })
    }

    /// The error for a successful reply that is not what the API defines. `flaw` completes "The reply to …".
    pub fn garbled(&self, flaw: &str) -> Error {
        Error::garbled(format!("The reply to {} {flaw}.", self.call))
            .advise("Check that the endpoint is the platform's API, and that no proxy answers in its place.")
    }

    /// The error for this reply, given what the platform's error format holds. Without a `message`, the start of the
    /// body stands in. The status gives the cause, which a client changes where a code says more.
    pub fn refusal(&self, code: Option<&str>, message: Option<&str>, request_id: Option<&str>) -> Error {
        let reason = redact(&message.map_or_else(|| self.text(), str::to_owned));
        let words = reason.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        let reason: String = words.filter(|character| !character.is_control()).take(MAX_QUOTED_CHARACTERS).collect();
        let code_shown = code.map(|code| format!(" {code}")).unwrap_or_default();
        let request_id = request_id.map(|id| format!(" (request {id})")).unwrap_or_default();
        let reason = Some(reason.trim_end()).filter(|reason| !reason.is_empty()).unwrap_or("no reason given");
        let error = Error::new(format!("{} answered {}{code_shown}: {reason}{request_id}", self.call, self.status));
        let error = match self.status {
            429 => error.because(Cause::Throttled),
            408 | 500 | 502.. => error.because(Cause::Unclear),
            300..400 => {
                error.because(Cause::Refused).advise("Redirects are not followed. Set the endpoint to the API itself.")
            }
            _ => error.because(Cause::Refused),
        };
        error.answered(self.status, code, self.retry_after())
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        let as_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
        value.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into())).or_else(as_date)
    }
}
