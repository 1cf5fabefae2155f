//! Which credentials are used, in the vendor's order.

mod profile;
mod temporary;

use std::sync::Arc;

use flotilla_engine::net::{Http, Repeat, RetryPolicy, Url};
use flotilla_engine::{Cause, Context, Error, Grant, Login, Result, Secret, Setting, Settings, Token};
pub use profile::Profile;
use temporary::Role;

use crate::endpoints::{Endpoints, Service};
use crate::signing::Keys;
use crate::transport::Transport;

const KEYED_MODES: &[&str] = &["AK", "StsToken", "RamRoleArn"];
const CHAINED_MODE: &str = "ChainableRamRoleArn";
const LONGEST_CHAIN: usize = 5;

enum Source {
    Keys(Keys),
    Uri(Url),
    Instance { role: String, http: Box<Http> },
    Oidc { role: Box<Role>, provider: Setting, token: Token },
}

pub struct Credentials {
    source: Source,
    origin: String,
    source_login: Login<Keys>,
    /// Each is assumed with the keys of the one before it.
    roles: Vec<(Role, Login<Keys>)>,
}

impl Credentials {
    pub fn resolve(settings: &Settings<'_>, context: &Context, profile: &Profile) -> Result<Self> {
        let has_own_keys = settings.get("access_key").is_some() && settings.get("secret_key").is_some();
        let (base, mut roles) = (&mut profile.clone(), Vec::new());
        while base.mode() == CHAINED_MODE && !has_own_keys {
            if roles.len() == LONGEST_CHAIN {
                let flaw = format!("The {profile} leads through more than {LONGEST_CHAIN} source profiles.");
                return Err(Error::new(flaw).advise("Check source_profile for a circle."));
            }
            roles.insert(0, role_of_profile(base)?);
            *base = base.sibling(&base.require("source_profile")?.value);
        }
        let (source, origin) = source(settings, base)?;
        if let Some(absence) = &base.absence {
            context.warn("The profile is not used", format!("{absence} The credentials come from {origin}."));
        }
        let in_block = role_of_block(settings)?;
        if base.mode() == "RamRoleArn" && (in_block.is_none() || !roles.is_empty()) {
            roles.insert(0, role_of_profile(base)?);
        }
        let roles = roles.into_iter().chain(in_block).map(|role| (role, Login::default())).collect();
        Ok(Self { source, origin, source_login: Login::default(), roles })
    }

    /// The keys to sign with, which are fetched on first use and renewed before they expire.
    pub async fn keys(&self, transport: &Transport, context: &Context, policy: &RetryPolicy) -> Result<Arc<Keys>> {
        let fetch = || async {
            match &self.source {
                Source::Keys(keys) => Ok(Grant::open_ended(keys.clone())),
                Source::Uri(url) => temporary::from_uri(transport, url).await,
                Source::Instance { role, http } => temporary::of_instance(transport, http, role).await,
                Source::Oidc { role, provider, token } => role.assume_with_oidc(transport, provider, token).await,
            }
        };
        // A login has had its attempts, and the call that needs it is not to multiply them.
        let failed = |error: Error| match error.cause() {
            Cause::Interrupted | Cause::TimedOut => error,
            _ => error.because(Cause::Final).advise(self.advice()),
        };
        let mut keys = self.source_login.get(|| policy.run(context, Repeat::Harmless, fetch)).await.map_err(failed)?;
        for (role, login) in &self.roles {
            let assume = || policy.run(context, Repeat::Harmless, || role.assume(transport, &keys));
            keys = login.get(assume).await.map_err(failed)?;
        }
        Ok(keys)
    }

    /// Who acts, in a form that outlasts temporary keys.
    pub fn identity(&self) -> &str {
        match (self.roles.last(), &self.source) {
            (Some((role, _)), _) => &role.arn.value,
            (None, Source::Oidc { role, .. }) => &role.arn.value,
            (None, Source::Instance { role, .. }) => role,
            (None, Source::Keys(Keys { id, token: None, .. })) => id,
            (None, _) => "temporary keys",
        }
    }

    pub fn sources(&self, endpoints: &Endpoints) -> Vec<(&'static str, String)> {
        let mut sources = vec![("credentials", self.origin.clone())];
        sources.extend(self.roles.iter().map(|(role, _)| ("role", format!("{}, from {}", role.arn.value, role.arn))));
        if matches!(self.source, Source::Instance { .. }) {
            sources.push(("metadata endpoint", endpoints.describe(Service::Metadata)));
        }
        if !self.roles.is_empty() || matches!(self.source, Source::Oidc { .. }) {
            sources.push(("STS endpoint", endpoints.describe(Service::Sts)));
        }
        sources
    }

    pub fn advice(&self) -> String {
        let roles: String = self.roles.iter().map(|(role, _)| format!(", and the role from {}", role.arn)).collect();
        format!("Check the credentials from {}{roles}.", self.origin)
    }
}

fn source(settings: &Settings<'_>, profile: &Profile) -> Result<(Source, String)> {
    let (own_id, own_token) = (settings.get("access_key"), settings.get("security_token"));
    // A profile's token is good only for that profile's key.
    let token = own_token.or(profile.in_modes(&["StsToken"], "sts_token").filter(|_| own_id.is_none()));
    let id = own_id.or(profile.in_modes(KEYED_MODES, "access_key_id"));
    let secret = settings.get("secret_key").or(profile.in_modes(KEYED_MODES, "access_key_secret"));
    if let (Some(id), Some(secret)) = (&id, &secret) {
        let keys = Keys::new(&id.value, &secret.value, token.as_ref().map(|token| token.value.as_str()));
        let origins: Vec<_> =
            [Some(id), Some(secret), token.as_ref()].into_iter().flatten().map(Setting::to_string).collect();
        return Ok((Source::Keys(keys), origins.join(" and ")));
    }
    if let mode @ ("CloudSSO" | "External" | "OAuth") = profile.mode() {
        let error = Error::new(format!("The {profile} has the mode {mode}, which Flotilla does not support."));
        let advice = "Export temporary keys as ALICLOUD_ACCESS_KEY, ALICLOUD_SECRET_KEY and ALICLOUD_SECURITY_TOKEN.";
        return Err(error.because(Cause::Unsupported).advise(advice));
    }
    if let Some(uri) = settings.get("credentials_uri") {
        let url = Url::parse(uri.value.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        return Ok((Source::Uri(url.ok_or_else(|| uri.invalid("be an http(s) URL"))?), uri.source));
    }
    if let Some(id) = id {
        let error = Error::new(format!("There is an access key, from {id}, but no secret for it."));
        return Err(error.advise("Set secret_key or ALICLOUD_SECRET_KEY."));
    }
    if let Some(role) = settings.get("ecs_role_name").or(profile.in_modes(&["EcsRamRole"], "ram_role_name")) {
        let http = Box::new(temporary::metadata_http(settings.environment));
        return Ok((Source::Instance { role: role.value.trim().to_owned(), http }, role.source));
    }
    if !settings.block["assume_role_with_oidc"].items().is_empty() {
        return Ok((oidc(settings)?, "assume_role_with_oidc in the provider block".into()));
    }
    let reason = match (&profile.absence, profile.mode()) {
        (Some(absence), _) => format!(" {absence}"),
        (None, "") => String::new(),
        (None, mode) => format!(" The {profile}, with the mode {mode}, gives none."),
    };
    let advice = "Set ALICLOUD_ACCESS_KEY and ALICLOUD_SECRET_KEY, or one of profile, ecs_role_name, credentials_uri \
        and assume_role_with_oidc.";
    Err(Error::new(format!("No credentials for Alibaba Cloud were found.{reason}")).advise(advice))
}

fn seconds(setting: Option<Setting>) -> Result<Option<u32>> {
    setting.map(|setting| setting.parse("be a whole number of seconds")).transpose()
}

fn role_of_profile(profile: &Profile) -> Result<Role> {
    Ok(Role {
        arn: profile.require("ram_role_arn")?,
        session_name: profile.get("ram_session_name"),
        seconds: seconds(profile.get("expired_seconds"))?,
        policy: None,
        external_id: profile.get("external_id"),
    })
}

fn missing(path: &str) -> Error {
    Error::new(format!("The provider block lacks {path}.")).advise("Set it there, or in its environment variable.")
}

/// The role of either kind of block, which name the session differently.
fn role(settings: &Settings<'_>, block: &str, session_name: &str) -> Result<Role> {
    let get = |name: &str| settings.get(&format!("{block}.{name}"));
    Ok(Role {
        arn: get("role_arn").ok_or_else(|| missing(&format!("{block}.role_arn")))?,
        session_name: get(session_name),
        seconds: seconds(get("session_expiration"))?,
        policy: get("policy"),
        external_id: get("external_id"),
    })
}

/// The block's variables count only if the block is there. A blank ARN is how modules switch it off.
fn role_of_block(settings: &Settings<'_>) -> Result<Option<Role>> {
    let is_off = settings.block.at("assume_role.role_arn").as_str() == Some("")
        && settings.get("assume_role.role_arn").is_none();
    let is_given = !settings.block["assume_role"].items().is_empty() && !is_off;
    is_given.then(|| role(settings, "assume_role", "session_name")).transpose()
}

fn oidc(settings: &Settings<'_>) -> Result<Source> {
    let path = |name: &str| format!("assume_role_with_oidc.{name}");
    let token = match (settings.get(&path("oidc_token")), settings.get(&path("oidc_token_file"))) {
        (Some(token), _) => Token::Given(Secret::new(token.value.trim())),
        (None, Some(file)) => Token::File(settings.environment.path(&file.value)),
        (None, None) => return Err(missing(&path("oidc_token or oidc_token_file"))),
    };
    let provider = settings.get(&path("oidc_provider_arn")).ok_or_else(|| missing(&path("oidc_provider_arn")))?;
    Ok(Source::Oidc { role: Box::new(role(settings, "assume_role_with_oidc", "role_session_name")?), provider, token })
}
