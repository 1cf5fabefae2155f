//! Keeping secrets out of logs and errors.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use flotilla_plugin::Value;

use crate::schema::Attribute;
use crate::{Error, Result};

const REDACTED: &str = "(redacted)";
/// Hiding anything shorter would mangle ordinary words, and thereby give the secret away.
const MIN_REDACTED_BYTES: usize = 6;

/// Every secret that this process has seen. A platform's error text can quote the request, so types alone cannot
/// keep secrets out of messages.
static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Text that never prints, and that is removed from every log line and diagnostic of this process.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        if text.len() >= MIN_REDACTED_BYTES {
            let as_json = serde_json::Value::from(text.as_str()).to_string();
            let as_form = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
            let spellings =
                [text.clone(), as_json[1..as_json.len() - 1].to_owned(), as_form, crate::net::escape(&text)];
            SEEN.lock().unwrap_or_else(PoisonError::into_inner).extend(spellings);
        }
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(REDACTED)
    }
}

/// The text without any secret that this process has seen.
pub fn redact(text: &str) -> String {
    let seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut present: Vec<_> = seen.iter().filter(|secret| text.contains(secret.as_str())).collect();
    // The longest first, in case one secret holds another.
    present.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    present.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
}

/// Registers the object's sensitive values as secrets, and returns it without them.
pub(crate) fn withhold(members: &[Attribute], object: &Value) -> Value {
    fn register(value: &Value) {
        value.as_str().map(Secret::new);
        value.items().iter().chain(value.entries().map(|(_, value)| value)).for_each(register);
    }
    let public = |member: &Attribute| match (member.shape.members(), &object[member.name]) {
        (_, value) if member.is_sensitive => {
            register(value);
            Value::Null
        }
        (Some(inner), Value::List(objects)) => objects.iter().map(|object| withhold(inner, object)).collect(),
        (Some(inner), value @ Value::Map(_)) => withhold(inner, value),
        (_, value) => value.clone(),
    };
    members.iter().map(|member| (member.name.to_owned(), public(member))).collect()
}

/// 32 hexadecimal digits from the system's random source, for tokens, nonces and request ids.
pub fn random_hex() -> Result<String> {
    let mut bytes = [0; 16];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::new("The system's random source failed."))?;
    Ok(hex::encode(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_however_a_reply_spells_it() {
        let secret = Secret::new("p&ss \"w0rd\"");
        assert_eq!(format!("{secret:?}"), REDACTED);
        for echo in ["p&ss \"w0rd\"", "p&ss \\\"w0rd\\\"", "p%26ss+%22w0rd%22", "p%26ss%20%22w0rd%22"] {
            assert_eq!(redact(&format!("bad value {echo}.")), "bad value (redacted).");
        }
    }
}
