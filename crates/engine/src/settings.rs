//! The provider block, with the environment behind it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use flotilla_plugin::Value;

use crate::schema::{Attribute, find};
use crate::{Environment, Error, Result, Secret};

pub struct Settings<'a> {
    pub environment: &'a Environment,
    /// The provider block as written, wholly known.
    pub block: &'a Value,
    pub attributes: &'a [Attribute],
}

/// A value and where it came from, so that an error can say which one to fix. It prints as its source alone.
#[derive(Clone)]
pub struct Setting {
    pub value: String,
    pub source: String,
}

impl Settings<'_> {
    /// An argument by its dotted path: from the block, or else from the variables that it declares.
    pub fn get(&self, path: &str) -> Option<Setting> {
        self.in_block(path).or_else(|| self.first_variable(&find(self.attributes, path)?.variables))
    }

    pub fn in_block(&self, path: &str) -> Option<Setting> {
        let value = match self.block.at(path) {
            Value::Bool(flag) => flag.to_string(),
            Value::Number(number) => number.to_string(),
            other => other.text()?.to_owned(),
        };
        Some(Setting::new(value, format!("{path} in the provider block")))
    }

    pub fn first_variable(&self, names: &[impl AsRef<str>]) -> Option<Setting> {
        let mut names = names.iter().map(AsRef::as_ref);
        names.find_map(|name| {
            Some(Setting::new(self.environment.variable(name)?, format!("environment variable {name}")))
        })
    }

    /// A boolean argument, false when it is not set.
    pub fn flag(&self, path: &str) -> Result<bool> {
        self.get(path).map_or(Ok(false), |setting| setting.flag())
    }
}

impl Setting {
    pub fn new(value: impl Into<String>, source: impl Into<String>) -> Self {
        Self { value: value.into(), source: source.into() }
    }

    pub fn secret(&self) -> Secret {
        Secret::new(&self.value)
    }

    /// The error for this setting, where `requirement` completes "… must".
    pub fn invalid(&self, requirement: &str) -> Error {
        Error::new(format!("The value of {self} must {requirement}."))
    }

    pub fn parse<T: FromStr>(&self, requirement: &str) -> Result<T> {
        self.value.trim().parse().map_err(|_| self.invalid(requirement))
    }

    /// Takes the spellings that the vendors' providers take.
    pub fn flag(&self) -> Result<bool> {
        match self.value.trim().to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Ok(true),
            "false" | "f" | "0" => Ok(false),
            _ => Err(self.invalid("be true or false")),
        }
    }

    pub fn duration(&self) -> Result<Duration> {
        parse_duration(&self.value).ok_or_else(|| self.invalid("be a duration such as 30s or 1m30s"))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.source)
    }
}

/// Reads durations such as `90s`, `1h30m` and `1.5h`.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    text.trim().parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}
