//! One attempt at a call: the request in its scheme's form, and what a refusal means.

use std::time::{Duration, SystemTime};

use flotilla_engine::net::{Http, Method, Request, Response};
use flotilla_engine::{Cause, Error, Json, Result, Setting, Settings, random_hex};
use jiff::Timestamp;

use crate::endpoints::{Endpoints, Service};
use crate::settings;
use crate::signing::{Keys, Scheme, md5, sha256};

pub struct Transport {
    pub http: Http,
    pub endpoints: Endpoints,
    pub region: Setting,
    user_agent: String,
    /// What RAM policies are told about the caller: the header, the parameter, and the value.
    caller: Vec<(&'static str, &'static str, String)>,
}

#[derive(Clone)]
pub struct Message {
    pub service: Service,
    pub scheme: Scheme,
    pub action: &'static str,
    pub method: Method,
    pub path: Vec<String>,
    pub query: Vec<(&'static str, String)>,
    /// JSON, or for an RPC call a form.
    pub body: Vec<u8>,
}

impl Message {
    pub fn rpc(service: Service, action: &'static str) -> Self {
        let (path, query, body) = Default::default();
        Self { service, scheme: Scheme::Rpc, action, method: Method::POST, path, query, body }
    }
}

impl Transport {
    pub fn new(settings: &Settings<'_>, region: Setting) -> Result<Self> {
        let source = settings.get("configuration_source").map(|source| source.value).unwrap_or_default();
        let is_secure = settings.get("secure_transport").or_else(|| settings.get("security_transport"));
        let caller = [
            ("x-acs-source-ip", "SourceIp", settings.get("source_ip")),
            ("x-acs-secure-transport", "SecureTransport", is_secure),
        ];
        Ok(Self {
            http: Http::new(settings.environment, settings::http_options(settings)?),
            endpoints: Endpoints::resolve(settings, &region)?,
            region,
            user_agent: format!("Flotilla/{} {source}", env!("CARGO_PKG_VERSION")).trim().to_owned(),
            caller: caller.into_iter().filter_map(|(header, name, value)| Some((header, name, value?.value))).collect(),
        })
    }

    /// Sends a message once, with a fresh nonce and time. Without keys it goes unsigned.
    pub async fn send(&self, message: &Message, keys: Option<&Keys>) -> Result<Response> {
        let time = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let (mut query, mut headers) = (message.query.clone(), vec![("accept", "application/json".to_owned())]);
        if message.scheme == Scheme::Rpc {
            query.extend(self.rpc_parameters(message, keys, time)?);
            headers.push(("content-type", "application/x-www-form-urlencoded".into()));
        } else {
            headers.extend(self.resource_headers(message, keys, time)?);
        }
        let path: Vec<_> = message.path.iter().map(String::as_str).collect();
        let query: Vec<_> = query.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let url = self.endpoints.of(message.service).url(&path, &query)?;
        let mut request = Request { method: message.method.clone(), url, headers, body: message.body.clone() };
        keys.into_iter().for_each(|keys| message.scheme.sign(&mut request, keys));
        request.headers.push(("user-agent", self.user_agent.clone()));
        accepted(self.http.exchange(request).await?).map_err(|error| match message.scheme {
            // Every such call has the same URL.
            Scheme::Rpc => error.noting(format!("The call was {}.", message.action)),
            _ => error,
        })
    }

    fn rpc_parameters(
        &self,
        message: &Message,
        keys: Option<&Keys>,
        time: String,
    ) -> Result<Vec<(&'static str, String)>> {
        let mut parameters = vec![
            ("Action", message.action.into()),
            ("Version", message.service.version().into()),
            ("Format", "JSON".into()),
            ("RegionId", self.region.value.clone()),
            ("Timestamp", time),
        ];
        parameters.extend(self.caller.iter().map(|(_, name, value)| (*name, value.clone())));
        if let Some(keys) = keys {
            parameters.extend([
                ("AccessKeyId", keys.id.clone()),
                ("SignatureMethod", "HMAC-SHA1".into()),
                ("SignatureVersion", "1.0".into()),
                ("SignatureNonce", random_hex()?),
            ]);
            parameters.extend(keys.token.iter().map(|token| ("SecurityToken", token.expose().to_owned())));
        }
        Ok(parameters)
    }

    fn resource_headers(
        &self,
        message: &Message,
        keys: Option<&Keys>,
        time: String,
    ) -> Result<Vec<(&'static str, String)>> {
        let has_body = !message.body.is_empty();
        let mut headers =
            vec![("x-acs-version", message.service.version().to_owned()), ("x-acs-signature-nonce", random_hex()?)];
        headers.extend(self.caller.iter().map(|(header, _, value)| (*header, value.clone())));
        headers.extend(has_body.then(|| ("content-type", "application/json".into())));
        if let Some(Keys { id, token: Some(token), .. }) = keys {
            headers.extend([("x-acs-security-token", token.expose().to_owned()), ("x-acs-accesskey-id", id.clone())]);
        }
        if message.scheme == Scheme::Roa {
            headers.extend([
                ("date", httpdate::fmt_http_date(SystemTime::now())),
                ("x-acs-signature-method", "HMAC-SHA1".into()),
                ("x-acs-signature-version", "1.0".into()),
                ("x-acs-region-id", self.region.value.clone()),
            ]);
            headers.extend(has_body.then(|| ("content-md5", md5(&message.body))));
        } else {
            headers.extend([
                ("x-acs-action", message.action.into()),
                ("x-acs-date", time),
                ("x-acs-content-sha256", sha256(&message.body)),
            ]);
        }
        Ok(headers)
    }
}

/// The reply if it is a success, and otherwise its error.
pub fn accepted(response: Response) -> Result<Response> {
    if response.is_success() { Ok(response) } else { Err(refusal(&response)) }
}

fn refusal(response: &Response) -> Error {
    let body: Json = response.json().unwrap_or_default();
    let field = |names: &[&str]| names.iter().find_map(|name| body[*name].as_str());
    let code = field(&["Code", "code"]);
    let request_id = field(&["RequestId", "requestId", "request_id"]).or(response.header("x-acs-request-id"));
    let error = response.refusal(code, field(&["Message", "message"]), request_id);
    let error = match code.unwrap_or_default() {
        code if code.contains("Throttling") => error.because(Cause::Throttled),
        "ServiceUnavailable" if response.status < 500 => error.because(Cause::Busy),
        "DependencyViolation.Resource" => error.because(Cause::Busy),
        code if code.starts_with("InvalidTimeStamp") => error.advise("Set this machine's clock right."),
        _ => error,
    };
    match response.header("x-acs-retry-after").and_then(|pause| pause.parse().ok()) {
        Some(milliseconds) => error.retry_in(Duration::from_millis(milliseconds)),
        None => error,
    }
}
