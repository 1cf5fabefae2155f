//! Finding the key that signs requests, and the key id that goes with it.

mod config_file;
mod exchange;
mod federation;
mod instance;
mod pod;
mod principal;
mod private_key;
mod resource;
mod signing;
#[cfg(test)]
mod tests;
mod user;

use std::collections::BTreeMap;
use std::sync::Arc;

use config_file::ConfigFile;
use flotilla_engine::net::Request;
use flotilla_engine::{Context, Error, Result, Setting, Settings, Token};
use principal::Principal;
use private_key::PrivateKey;
pub use signing::Signer;
use user::User;

use crate::settings::{AUTH_MODES, switch, variable};

/// What picks among the ways to log in: the provider block, or the options of a command.
pub struct Choices {
    pub mode: Option<Setting>,
    pub profile: Option<Setting>,
    pub region: Option<Setting>,
    /// A configuration file in place of the usual ones.
    pub file: Option<Setting>,
    /// Values that win over the profile's, by their keys in it.
    pub overrides: BTreeMap<&'static str, Setting>,
}

impl Choices {
    pub fn of(settings: &Settings<'_>) -> Self {
        let [mode, profile, region] = ["auth", "config_file_profile", "region"].map(|name| settings.get(name));
        Self { mode, profile, region, file: None, overrides: BTreeMap::new() }
    }
}

pub struct Credentials {
    identity: Identity,
    /// A delegation token, which is sent and signed beside the signature.
    on_behalf_of: Option<Token>,
    pub region: Setting,
}

enum Identity {
    User(Box<User>),
    Principal(Box<Principal>),
}

impl Credentials {
    pub fn resolve(settings: &Settings<'_>, choices: &Choices, context: &Context) -> Result<Self> {
        let file = ConfigFile::open(settings.environment, choices)?;
        let mode = choices.mode.clone().unwrap_or_else(|| Setting::new("ApiKey", "the default"));
        // Oracle's CLI spells the same names with underscores.
        let name = mode.value.to_ascii_lowercase().replace('_', "");
        let is_given_a_region = ["resourceprincipal", "okeworkloadidentity"].contains(&name.as_str());
        let of_principal = settings.first_variable(&["OCI_RESOURCE_PRINCIPAL_REGION"]).filter(|_| is_given_a_region);
        let region = choices.region.clone().or(of_principal).map_or_else(|| file.require("region"), Ok);
        let region =
            region.map_err(|error| error.advise("Set region in the provider block, in OCI_REGION or in the profile."));

        let user = |user| Identity::User(Box::new(user));
        let principal = |issuer| Identity::Principal(Box::new(Principal::new(issuer, &mode)));
        let identity = match name.as_str() {
            "apikey" => user(User::with_api_key(settings, &file, context)?),
            "securitytoken" => user(User::with_session(settings, &file)?),
            "instanceprincipal" => principal(Box::new(instance::Instance::with_metadata(settings)?)),
            "instanceprincipalwithcerts" => {
                principal(Box::new(instance::Instance::with_files(settings, region.clone()?)?))
            }
            "resourceprincipal" => principal(Box::new(resource::Resource::new(settings)?)),
            "okeworkloadidentity" => principal(Box::new(pod::Pod::new(settings)?)),
            "workloadidentityfederation" => principal(Box::new(federation::Federation::new(settings)?)),
            _ => return Err(mode.invalid(&format!("be one of {}", AUTH_MODES.join(", ")))),
        };
        Ok(Self { identity, on_behalf_of: delegation(settings)?, region: region? })
    }

    /// Runs a request with the current key. A principal logs in first if it must, and again if it gets a 401.
    pub async fn with_signer<T, F>(&self, request: impl Fn(Arc<Signer>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        match &self.identity {
            Identity::User(user) => request(Arc::new(user.signer()?)).await,
            Identity::Principal(principal) => principal.with_signer(request).await,
        }
    }

    pub fn sign(&self, signer: &Signer, request: &mut Request) -> Result<()> {
        signer.sign(request, self.on_behalf_of.as_ref().map(Token::read).transpose()?.as_ref())
    }

    /// The tenancy, where it is known without logging in.
    pub fn stated_tenancy(&self) -> Option<&str> {
        match &self.identity {
            Identity::User(user) => user.tenancy.as_deref(),
            Identity::Principal(_) => None,
        }
    }

    pub fn sources(&self) -> Vec<(&'static str, String)> {
        let sources = match &self.identity {
            Identity::User(user) => user.sources(),
            Identity::Principal(principal) => principal.sources(),
        };
        [sources, vec![("region", format!("{}, from {}", self.region.value, self.region))]].concat()
    }

    /// What to check when the platform does not accept the signature.
    pub fn advice(&self) -> String {
        match &self.identity {
            Identity::User(user) => user.advice(),
            Identity::Principal(principal) => principal.advice(),
        }
    }
}

fn delegation(settings: &Settings<'_>) -> Result<Option<Token>> {
    if !switch(settings, "use_obo_token")? {
        return Ok(None);
    }
    let file = variable(settings, "obo_token_path").map(|path| Token::File(settings.environment.path(&path.value)));
    let token = file.or_else(|| variable(settings, "obo_token").map(|token| Token::Given(token.secret())));
    token
        .map(Some)
        .ok_or_else(|| Error::new("use_obo_token is set without a token.").advise("Set obo_token or obo_token_path."))
}
