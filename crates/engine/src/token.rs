//! Tokens that another party has issued.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value as Json;

use crate::{Error, Result, Secret, read_text};

pub enum Token {
    Given(Secret),
    /// Read each time that it is needed, since whoever wrote the file renews it in place.
    File(PathBuf),
}

impl Token {
    pub fn read(&self) -> Result<Secret> {
        match self {
            Self::Given(token) => Ok(token.clone()),
            Self::File(path) => match read_text(path)?.trim() {
                "" => Err(Error::new(format!("The file {} is empty.", path.display()))),
                token => Ok(Secret::new(token)),
            },
        }
    }
}

/// What a JWT says of itself, unverified; null for any other token.
pub fn jwt_claims(token: &str) -> Json {
    let payload = token.split('.').nth(1).unwrap_or_default().trim_end_matches('=');
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).unwrap_or_default()).unwrap_or_default()
}
