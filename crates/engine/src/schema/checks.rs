//! Rules for the value of one argument.

use std::sync::{Arc, OnceLock};

use flotilla_plugin::{Severity, Value};
use regex::Regex;

/// A rule for a known value, applied to each item of a collection. It never sees null, `""` or the attribute's blank.
#[derive(Clone)]
pub struct Check {
    /// Completes "… must", such as "be at least 1". It never quotes the value, which may be secret.
    pub(crate) requirement: String,
    pub(crate) test: Arc<dyn Fn(&Value) -> bool + Send + Sync>,
    pub(crate) severity: Severity,
    pub(crate) is_for_whole: bool,
}

impl Check {
    /// Only warns, for a list of values that the platform may have added to.
    pub fn as_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Applies to a collection as a whole, once all of it is known.
    pub fn of_whole(self) -> Self {
        Self { is_for_whole: true, ..self }
    }
}

pub fn rule(requirement: impl Into<String>, test: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Check {
    Check { requirement: requirement.into(), test: Arc::new(test), severity: Severity::Error, is_for_whole: false }
}

fn text_rule(requirement: impl Into<String>, test: impl Fn(&str) -> bool + Send + Sync + 'static) -> Check {
    rule(requirement, move |value| value.as_str().is_some_and(&test))
}

pub fn one_of(choices: &'static [&'static str]) -> Check {
    text_rule(format!("be one of {}", choices.join(", ")), move |text| choices.contains(&text))
}

pub fn one_of_any_case(choices: &'static [&'static str]) -> Check {
    let known = move |text: &str| choices.iter().any(|choice| choice.eq_ignore_ascii_case(text));
    text_rule(format!("be one of {}", choices.join(", ")), known)
}

/// For a number, or a string that holds one.
pub fn between(min: impl Into<f64>, max: impl Into<f64>) -> Check {
    let (min, max) = (min.into(), max.into());
    rule(format!("be from {min} to {max}"), move |value| {
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).is_some_and(|number| (min..=max).contains(&number))
    })
}

pub fn at_least(min: impl Into<f64>) -> Check {
    let min = min.into();
    Check { requirement: format!("be at least {min}"), ..between(min, f64::MAX) }
}

/// Counts bytes, as the vendors do.
pub fn length(min: usize, max: usize) -> Check {
    text_rule(format!("be {min} to {max} bytes long"), move |text| (min..=max).contains(&text.len()))
}

pub fn matching(pattern: &'static str, requirement: &'static str) -> Check {
    // Compiled on first use, to keep it out of every start-up.
    let compiled = OnceLock::new();
    text_rule(requirement, move |text| {
        compiled.get_or_init(|| Regex::new(pattern)).as_ref().is_ok_and(|regex| regex.is_match(text))
    })
}

pub fn integer_text() -> Check {
    text_rule("be a whole number", |text| text.parse::<i64>().is_ok())
}

pub fn each_key(requirement: &'static str, test: fn(&str) -> bool) -> Check {
    rule(requirement, move |map| map.entries().all(|(key, _)| test(key))).of_whole()
}
