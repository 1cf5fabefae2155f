//! Logging in as a machine: a short-lived token, and the key that it was issued for.

use std::sync::Arc;
use std::time::Duration;

use flotilla_engine::{Error, Grant, Login, Result, Secret, Setting, async_trait, jwt_claims};
use jiff::Timestamp;

use super::{PrivateKey, Signer};

/// As in the vendor's SDK.
const RENEWAL_MARGIN: Duration = Duration::from_mins(5);

/// Where a kind of principal gets its sessions.
#[async_trait]
pub trait Issuer: Send + Sync {
    /// A JWT, and the key that signs beside it.
    async fn issue(&self) -> Result<(Secret, PrivateKey)>;

    fn sources(&self) -> Vec<(&'static str, String)>;
}

pub struct Principal {
    issuer: Box<dyn Issuer>,
    mode: Setting,
    login: Login<Signer>,
}

impl Principal {
    pub fn new(issuer: Box<dyn Issuer>, mode: &Setting) -> Self {
        Self { issuer, mode: mode.clone(), login: Login::renewed_early_by(RENEWAL_MARGIN) }
    }

    pub async fn with_signer<T, F>(&self, request: impl Fn(Arc<Signer>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        self.login.send(|| self.log_in(), |error| error.status() == Some(401), request).await
    }

    async fn log_in(&self) -> Result<Grant<Signer>> {
        let (signer, expiry) = open_session(self.issuer.as_ref()).await.map_err(|error| self.explain(&error))?;
        Ok(Grant::until(signer, expiry))
    }

    fn explain(&self, error: &Error) -> Error {
        let Setting { value, source } = &self.mode;
        let message = format!("The login as {value}, chosen by {source}, failed. {}", error.message());
        error.advice().into_iter().fold(Error::new(message).because(error.cause()), Error::advise)
    }

    pub fn sources(&self) -> Vec<(&'static str, String)> {
        [vec![("login", format!("{}, from {}", self.mode.value, self.mode))], self.issuer.sources()].concat()
    }

    pub fn advice(&self) -> String {
        let mode = &self.mode.value;
        format!("The service refused the token of this {mode}. Check that it is current, and this machine's clock.")
    }
}

/// A new session's signer, and when it expires.
pub async fn open_session(issuer: &dyn Issuer) -> Result<(Signer, Timestamp)> {
    let (token, key) = issuer.issue().await?;
    let (expiry, tenancy) =
        claims(token.expose()).ok_or_else(|| Error::new("Its token is not a JWT that states an expiry."))?;
    Ok((Signer::new(Arc::new(key), format!("ST${}", token.expose()), tenancy), expiry))
}

/// The expiry and the tenancy. The signature is the service's to check.
fn claims(token: &str) -> Option<(Timestamp, Option<String>)> {
    let claims = jwt_claims(token);
    let tenancy = ["res_tenant", "tenant"].iter().find_map(|name| claims[name].as_str());
    Some((Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()?, tenancy.map(str::to_owned)))
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_token_gives_its_own_claims_or_none(expiry in prop_oneof![0..1i64 << 33, any::<i64>()], tenancy in ".*") {
            let payload = serde_json::json!({"exp": expiry, "res_tenant": tenancy}).to_string();
            let token = format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(payload));
            prop_assert_eq!(claims(&token), Timestamp::from_second(expiry).ok().map(|time| (time, Some(tenancy))));
            prop_assert_eq!(claims(&token.replace('.', "")), None);
        }
    }
}
