//! The four ways to log in.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use flotilla_engine::net::{Endpoint, Http, Response, Url};
use flotilla_engine::{Cause, Error, Grant, Result, Secret, Setting, Settings, jwt_claims};
use jiff::Timestamp;

use crate::client::{promptly, refusal};
use crate::form::Form;

pub struct Authenticator {
    method: Method,
    /// Who logs in, without a secret.
    pub principal: String,
    /// Each argument in use, with where it came from.
    pub sources: Vec<(&'static str, String)>,
}

enum Method {
    Decs3o { url: Url, form: Form },
    Bvs { url: Url, by_password: Form, by_refresh: Form, refresh_token: Mutex<Option<Secret>> },
    Legacy { url: Url, form: Form },
    Jwt(Secret),
}

/// An argument that must be given, in the block or in the environment.
pub fn needed(settings: &Settings<'_>, name: &str) -> Result<Setting> {
    settings.get(name).ok_or_else(|| {
        let advice = format!("Set it in the provider block, or set DYNAMIX_{}.", name.to_uppercase());
        Error::new(format!("The provider needs {name}.")).advise(advice)
    })
}

impl Authenticator {
    pub fn resolve(settings: &Settings<'_>, controller: &Endpoint) -> Result<Self> {
        let chosen = needed(settings, "authenticator")?;
        let mut sources = vec![("authenticator", chosen.source.clone())];
        let mut take =
            |name: &'static str| needed(settings, name).inspect(|setting| sources.push((name, setting.source.clone())));
        let (principal, method) = match chosen.value.trim().to_ascii_lowercase().as_str() {
            "decs3o" | "oauth2" => {
                let url = Endpoint::parse(&take("oauth2_url")?)?.url(&["v1", "oauth", "access_token"], &[])?;
                let (id, secret) = (take("app_id")?.value, take("app_secret")?.secret());
                let form = grant("client_credentials", &id, &secret).and("response_type", "id_token");
                (id, Method::Decs3o { url, form })
            }
            "bvs" => {
                let (origin, realm) = (Endpoint::parse(&take("oauth2_url")?)?, take("domain")?.value);
                let url = origin.url(&["realms", &realm, "protocol", "openid-connect", "token"], &[])?;
                let (id, secret) = (take("app_id")?.value, take("app_secret")?.secret());
                let user = take("bvs_user")?.value;
                let by_password = with_user(grant("password", &id, &secret), &user, &take("bvs_password")?.secret())
                    .and("response_type", "token")
                    .and("scope", "openid");
                let by_refresh = grant("refresh_token", &id, &secret);
                (format!("{user}@{realm}"), Method::Bvs { url, by_password, by_refresh, refresh_token: None.into() })
            }
            "legacy" => {
                let url = controller.url(&["restmachine", "cloudapi", "user", "authenticate"], &[])?;
                let user = take("user")?.value;
                let form = with_user(Form::default(), &user, &take("password")?.secret());
                (user, Method::Legacy { url, form })
            }
            "jwt" => {
                let setting = take("jwt")?;
                let token = bare_token(&setting.value).ok_or_else(|| setting.invalid("be a token and nothing else"))?;
                (jwt_claims(token.expose())["username"].as_str().unwrap_or_default().to_owned(), Method::Jwt(token))
            }
            _ => return Err(chosen.invalid("be decs3o, bvs, legacy or jwt")),
        };
        Ok(Self { method, principal, sources })
    }

    /// Whether the credential is the parameter `authkey` rather than a bearer token.
    pub fn is_legacy(&self) -> bool {
        matches!(self.method, Method::Legacy { .. })
    }

    pub fn can_renew(&self) -> bool {
        !matches!(self.method, Method::Jwt(_))
    }

    pub fn advice(&self) -> String {
        let sources: Vec<_> = self.sources.iter().map(|(_, source)| source.as_str()).collect();
        format!("Check that these are right and have not expired: {}.", sources.join(", "))
    }

    pub async fn log_in(&self, http: &Http) -> Result<Grant<Secret>> {
        match &self.method {
            Method::Jwt(token) => Ok(Grant::open_ended(token.clone())),
            Method::Decs3o { url, form } | Method::Legacy { url, form } => {
                let reply = self.post(http, url, form).await?;
                let token = bare_token(&reply.text()).ok_or_else(|| reply.garbled("is not a token"))?;
                Ok(until_claimed_expiry(token))
            }
            Method::Bvs { url, by_password, by_refresh, refresh_token } => {
                let refresh_token = || refresh_token.lock().unwrap_or_else(PoisonError::into_inner);
                let earlier = refresh_token().take();
                let mut renewal = None;
                if let Some(token) = earlier {
                    renewal = self.post(http, url, &by_refresh.clone().and("refresh_token", token.expose())).await.ok();
                }
                let reply = match renewal {
                    Some(reply) => reply,
                    None => self.post(http, url, by_password).await?,
                };
                let tokens = reply.json()?;
                let token = |name: &str| tokens[name].as_str().and_then(bare_token);
                *refresh_token() = token("refresh_token");
                let token = token("access_token").ok_or_else(|| reply.garbled("holds no access token"))?;
                Ok(match tokens["expires_in"].as_u64().filter(|seconds| *seconds > 0) {
                    Some(seconds) => Grant::lasting(token, Duration::from_secs(seconds)),
                    None => until_claimed_expiry(token),
                })
            }
        }
    }

    async fn post(&self, http: &Http, url: &Url, form: &Form) -> Result<Response> {
        let reply = promptly(http.exchange(form.url_encoded(url.clone()))).await?;
        if reply.status == 200 {
            return Ok(reply);
        }
        let error = refusal(&reply).noting("That was the login.");
        Err(if error.cause() == Cause::Refused { error.advise(self.advice()) } else { error })
    }
}

fn grant(kind: &str, client_id: &str, secret: &Secret) -> Form {
    Form::default().and("grant_type", kind).and("client_id", client_id).and("client_secret", secret.expose())
}

fn with_user(form: Form, user: &str, password: &Secret) -> Form {
    form.and("username", user).and("password", password.expose())
}

/// The server quotes a token or not, depending on the request's `Accept` header.
fn bare_token(text: &str) -> Option<Secret> {
    let token = text.trim().trim_matches('"');
    let is_plain = token.bytes().all(|byte| byte.is_ascii_graphic() && !b"<{\"".contains(&byte));
    (is_plain && !token.is_empty()).then(|| Secret::new(token))
}

fn until_claimed_expiry(token: Secret) -> Grant<Secret> {
    match jwt_claims(token.expose())["exp"].as_i64().and_then(|second| Timestamp::from_second(second).ok()) {
        Some(expiry) => Grant::until(token, expiry),
        None => Grant::open_ended(token),
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_page_or_a_document_is_no_token() {
        for reply in ["", "\"\"", "<html></html>", "{\"error\":1}", "Not allowed"] {
            assert_eq!(bare_token(reply), None, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_token_and_its_claims_survive_quotes_and_white_space(user in ".*", quote in "\"?", space in "[ \r\n]*") {
            let payload = URL_SAFE_NO_PAD.encode(serde_json::json!({"username": user}).to_string());
            let token = bare_token(&format!("{quote}head.{payload}.signature{quote}{space}")).unwrap();
            prop_assert_eq!(token.expose(), format!("head.{payload}.signature"));
            prop_assert_eq!(&jwt_claims(token.expose())["username"], user.as_str());
        }
    }
}
