//! Resource principals of version 2.2: the service that runs the code hands it a token and a key.

use std::path::Path;

use flotilla_engine::{Cause, Error, Result, Secret, Setting, Settings, Token, async_trait};

use super::PrivateKey;
use super::exchange::required_variable;
use super::principal::Issuer;

const SETTER: &str = "a function, a build job or the like";

pub struct Resource {
    token: Setting,
    key: Setting,
    passphrase: Option<Setting>,
}

impl Resource {
    pub fn new(settings: &Settings<'_>) -> Result<Self> {
        let version = required_variable(settings, "OCI_RESOURCE_PRINCIPAL_VERSION", SETTER)?;
        match version.value.trim() {
            "2.2" => Ok(Self {
                token: required_variable(settings, "OCI_RESOURCE_PRINCIPAL_RPST", SETTER)?,
                key: required_variable(settings, "OCI_RESOURCE_PRINCIPAL_PRIVATE_PEM", SETTER)?,
                passphrase: settings.first_variable(&["OCI_RESOURCE_PRINCIPAL_PRIVATE_PEM_PASSPHRASE"]),
            }),
            other @ ("1.1" | "3.0") => Err(Error::new(format!(
                "Flotilla cannot log in as a resource principal of version {other}, set by {version}."
            ))
            .because(Cause::Unsupported)
            .advise("Use version 2.2, another auth, or the vendor's provider.")),
            _ => Err(version.invalid("be 2.2")),
        }
    }
}

/// Each variable holds either the value or the absolute path of a file with it.
fn contents(setting: &Setting) -> Result<Setting> {
    let path = Path::new(&setting.value);
    let token =
        if path.is_absolute() { Token::File(path.into()) } else { Token::Given(Secret::new(setting.value.trim())) };
    let text = token.read().map_err(|error| error.advise(format!("Correct {setting}.")))?;
    Ok(Setting::new(text.expose(), &setting.source))
}

#[async_trait]
impl Issuer for Resource {
    async fn issue(&self) -> Result<(Secret, PrivateKey)> {
        let passphrase = self.passphrase.as_ref().map(contents).transpose()?;
        Ok((contents(&self.token)?.secret(), PrivateKey::parse(&contents(&self.key)?, passphrase.as_ref())?))
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        vec![("token", self.token.to_string()), ("private key", self.key.to_string())]
    }
}
