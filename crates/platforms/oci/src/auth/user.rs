//! Logging in as a person: with an API key, or with the token of a session.

use std::sync::Arc;

use flotilla_engine::{Context, Error, Result, Setting, Settings, Token, read_text};

use super::Signer;
use super::config_file::ConfigFile;
use super::private_key::PrivateKey;

pub struct User {
    key: Arc<PrivateKey>,
    key_source: String,
    identity: Identity,
    pub tenancy: Option<String>,
}

enum Identity {
    ApiKey { tenancy: Setting, user: Setting, fingerprint: Setting },
    Session(Token),
}

impl User {
    pub fn with_api_key(settings: &Settings<'_>, file: &ConfigFile, context: &Context) -> Result<Self> {
        let identity = api_identity(settings, file, context)?;
        // Oracle's tools take a comment or quotes as part of the value, and all that the user then sees is a 401.
        if let Identity::ApiKey { tenancy, user, fingerprint } = &identity
            && let Some(part) =
                [tenancy, user, fingerprint].into_iter().find(|part| part.value.contains([' ', '\t', '"', '#']))
        {
            return Err(part.invalid("have no spaces, quotes or comment"));
        }
        Ok(Self::new(identity, api_key(settings, file)?, file))
    }

    pub fn with_session(settings: &Settings<'_>, file: &ConfigFile) -> Result<Self> {
        Ok(Self::new(session(file, file.require("security_token_file")?)?, profile_key(settings, file)?, file))
    }

    fn new(identity: Identity, (key, key_source): (PrivateKey, String), file: &ConfigFile) -> Self {
        let tenancy = match &identity {
            Identity::ApiKey { tenancy, .. } => Some(tenancy.value.clone()),
            Identity::Session(_) => file.get("tenancy").map(|tenancy| tenancy.value),
        };
        Self { key: Arc::new(key), key_source, identity, tenancy }
    }

    pub fn signer(&self) -> Result<Signer> {
        let key_id = match &self.identity {
            Identity::ApiKey { tenancy, user, fingerprint } => {
                format!("{}/{}/{}", tenancy.value, user.value, fingerprint.value)
            }
            Identity::Session(token) => format!("ST${}", token.read()?.expose()),
        };
        Ok(Signer::new(self.key.clone(), key_id, self.tenancy.clone()))
    }

    pub fn sources(&self) -> Vec<(&'static str, String)> {
        let mut sources = match &self.identity {
            Identity::ApiKey { tenancy, user, fingerprint } => {
                vec![
                    ("tenancy", tenancy.to_string()),
                    ("user", user.to_string()),
                    ("fingerprint", fingerprint.to_string()),
                ]
            }
            Identity::Session(_) => vec![("session token", "security_token_file in the profile".to_owned())],
        };
        sources.push(("private key", self.key_source.clone()));
        sources
    }

    /// What to check when the platform does not accept the signature.
    pub fn advice(&self) -> String {
        match &self.identity {
            Identity::ApiKey { tenancy, user, fingerprint } => {
                let sources = format!(
                    "The tenancy came from {tenancy}, the user from {user}, the fingerprint from {fingerprint}, and the key from {}.",
                    self.key_source
                );
                match self.key.fingerprint().filter(|actual| !actual.eq_ignore_ascii_case(&fingerprint.value)) {
                    Some(actual) => format!("{sources} They do not match: the key's fingerprint is {actual}."),
                    None => {
                        format!("{sources} Check that the user has this key, and that this machine's clock is right.")
                    }
                }
            }
            Identity::Session(_) => {
                format!(
                    "The session token may have expired: run `oci session authenticate`. The key came from {}.",
                    self.key_source
                )
            }
        }
    }
}

/// The three parts of a key id come from one place together: the block with its variables, or else the profile.
fn api_identity(settings: &Settings<'_>, file: &ConfigFile, context: &Context) -> Result<Identity> {
    const ARGUMENTS: [&str; 3] = ["tenancy_ocid", "user_ocid", "fingerprint"];
    let given =
        ARGUMENTS.map(|name| settings.get(name).map(|setting| Setting::new(setting.value.trim(), setting.source)));
    if let [Some(tenancy), Some(user), Some(fingerprint)] = given {
        return Ok(Identity::ApiKey { tenancy, user, fingerprint });
    }
    if let (None, Some(token_file)) = (file.own("user"), file.own("security_token_file")) {
        return session(file, token_file);
    }
    let missing: Vec<_> =
        ARGUMENTS.iter().zip(&given).filter(|(_, given)| given.is_none()).map(|(name, _)| *name).collect();
    let advice =
        format!("Complete the profile, or set {} in the provider block or the environment.", missing.join(", "));
    let from_profile = || {
        Ok((
            file.require("tenancy")?,
            file.require_with("user", "fingerprint")?,
            file.require_with("fingerprint", "user")?,
        ))
    };
    let (tenancy, user, fingerprint) = from_profile().map_err(|error: Error| error.advise(advice))?;
    for (given, used) in given.iter().zip([&tenancy, &user, &fingerprint]) {
        if let Some(given) = given.as_ref().filter(|given| given.value != used.value) {
            let detail =
                format!("It counts only together with {}. Requests use {used}, which differs.", missing.join(" and "));
            context.warn(format!("The value of {given} is not used to log in"), detail);
        }
    }
    Ok(Identity::ApiKey { tenancy, user, fingerprint })
}

fn session(file: &ConfigFile, token_file: Setting) -> Result<Identity> {
    let token = Token::File(file.path_in(&token_file));
    token.read().map_err(|error| error.advise(format!("Run `oci session authenticate`, or correct {token_file}.")))?;
    Ok(Identity::Session(token))
}

/// A key that is named but unusable is an error. Falling through would sign with somebody else's.
fn api_key(settings: &Settings<'_>, file: &ConfigFile) -> Result<(PrivateKey, String)> {
    let password = settings.get("private_key_password");
    if let Some(text) = settings.get("private_key") {
        return key_in_text(text, password);
    }
    match settings.get("private_key_path") {
        Some(path) => key_in_file(file, &path, password),
        None => profile_key(settings, file).map_err(|error| match error.advice() {
            Some(_) => error,
            None => error.advise("Set private_key or private_key_path, or key_file in the profile."),
        }),
    }
}

fn profile_key(settings: &Settings<'_>, file: &ConfigFile) -> Result<(PrivateKey, String)> {
    let [own, inherited] =
        [ConfigFile::own, ConfigFile::get].map(|read| read(file, "pass_phrase").or_else(|| read(file, "passphrase")));
    let given = settings.get("private_key_password");
    // The password in [DEFAULT] is for that section's key, so it is the last resort for any other.
    let password = own.or(if file.own("key_file").is_some() { given.or(inherited) } else { inherited.or(given) });
    match file.overridden("key_content") {
        Some(text) => key_in_text(text, password),
        None => key_in_file(file, &file.require("key_file")?, password),
    }
}

fn key_in_text(text: Setting, password: Option<Setting>) -> Result<(PrivateKey, String)> {
    let pem = Setting::new(text.secret().expose().replace("\\n", "\n"), &text.source);
    Ok((PrivateKey::parse(&pem, password.as_ref())?, text.source))
}

fn key_in_file(file: &ConfigFile, path: &Setting, password: Option<Setting>) -> Result<(PrivateKey, String)> {
    let location = file.path_in(path);
    let text = read_text(&location).map_err(|error| error.advise(format!("Correct {path}.")))?;
    let pem = Setting::new(text, format!("{} (named by {path})", location.display()));
    Ok((PrivateKey::parse(&pem, password.as_ref())?, pem.source))
}
