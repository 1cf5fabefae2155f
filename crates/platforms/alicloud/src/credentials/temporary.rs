//! The services that hand out temporary keys.

use std::time::Duration;

use flotilla_engine::documents::text;
use flotilla_engine::net::{Http, HttpOptions, Method, Request, Response, Url};
use flotilla_engine::{Cause, Environment, Grant, Json, Result, Secret, Setting, Token};

use crate::endpoints::Service;
use crate::signing::Keys;
use crate::transport::{Message, Transport, accepted};

/// How long keys are kept whose issuer does not say when they expire: the shortest session that STS grants.
const ASSUMED_LIFE: Duration = Duration::from_mins(15);

pub struct Role {
    pub arn: Setting,
    pub session_name: Option<Setting>,
    pub seconds: Option<u32>,
    pub policy: Option<Setting>,
    pub external_id: Option<Setting>,
}

impl Role {
    fn message(&self, action: &'static str) -> Message {
        let value = |setting: &Option<Setting>| setting.as_ref().map(|setting| setting.value.clone());
        let mut message = Message::rpc(Service::Sts, action);
        message.query = vec![
            ("RoleArn", self.arn.value.trim().to_owned()),
            ("RoleSessionName", value(&self.session_name).unwrap_or("terraform".into())),
            ("DurationSeconds", self.seconds.unwrap_or(3600).to_string()),
        ];
        message.query.extend(value(&self.policy).map(|policy| ("Policy", policy)));
        message.query.extend(value(&self.external_id).map(|id| ("ExternalId", id)));
        message
    }

    pub async fn assume(&self, transport: &Transport, keys: &Keys) -> Result<Grant<Keys>> {
        grant(&transport.send(&self.message("AssumeRole"), Some(keys)).await?, "/Credentials")
    }

    pub async fn assume_with_oidc(
        &self,
        transport: &Transport,
        provider: &Setting,
        token: &Token,
    ) -> Result<Grant<Keys>> {
        let token = token.read()?;
        let mut message = self.message("AssumeRoleWithOIDC");
        message.query.push(("OIDCProviderArn", provider.value.clone()));
        message.body =
            form_urlencoded::Serializer::new(String::new()).append_pair("OIDCToken", token.expose()).finish().into();
        grant(&transport.send(&message, None).await?, "/Credentials")
    }
}

pub async fn from_uri(transport: &Transport, url: &Url) -> Result<Grant<Keys>> {
    grant(&plain(&transport.http, Method::GET, url.clone(), None).await?, "")
}

/// The metadata service is next door or not there at all, and no proxy can reach it.
pub fn metadata_http(environment: &Environment) -> Http {
    let (connect_timeout, request_timeout) = (Duration::from_secs(2), Some(Duration::from_secs(5)));
    Http::new(
        environment,
        HttpOptions { connect_timeout, request_timeout, uses_proxy: false, ..HttpOptions::default() },
    )
}

pub async fn of_instance(transport: &Transport, http: &Http, role: &str) -> Result<Grant<Keys>> {
    let url = |path: &[&str]| transport.endpoints.of(Service::Metadata).url(&[&["latest"], path].concat(), &[]);
    let life = ("x-aliyun-ecs-metadata-token-ttl-seconds", "21600".to_owned());
    let pass = match plain(http, Method::PUT, url(&["api", "token"])?, Some(life)).await {
        Ok(reply) => Some(("x-aliyun-ecs-metadata-token", Secret::new(reply.text().trim()).expose().to_owned())),
        // An instance that is not hardened answers without one.
        Err(error) if error.cause() == Cause::Refused => None,
        Err(error) => return Err(error),
    };
    grant(&plain(http, Method::GET, url(&["meta-data", "ram", "security-credentials", role])?, pass).await?, "")
}

async fn plain(http: &Http, method: Method, url: Url, header: Option<(&'static str, String)>) -> Result<Response> {
    accepted(http.exchange(Request { method, url, headers: header.into_iter().collect(), body: Vec::new() }).await?)
}

fn grant(response: &Response, pointer: &str) -> Result<Grant<Keys>> {
    let reply = response.json()?;
    let found = reply.pointer(pointer).unwrap_or(&Json::Null);
    if let Some(code) = text(&found["Code"]).filter(|code| *code != "Success") {
        return Err(response.refusal(Some(code), text(&found["Message"]).or(Some("")), None));
    }
    let pair = text(&found["AccessKeyId"]).zip(text(&found["AccessKeySecret"]));
    let (id, secret) = pair.ok_or_else(|| response.garbled("holds no access key"))?;
    let keys = Keys::new(id, secret, text(&found["SecurityToken"]));
    Ok(match text(&found["Expiration"]).and_then(|time| time.parse().ok()) {
        Some(expiry) => Grant::until(keys, expiry),
        None => Grant::lasting(keys, ASSUMED_LIFE),
    })
}
