//! The vendor's retry settings, as the engine's policy.

use std::collections::BTreeMap;
use std::time::Duration;

use flotilla_engine::net::{RetryPolicy, RetryRule};
use flotilla_engine::{Error, Json, Result, Settings, read_text};
use serde::Deserialize;

use crate::settings::switch;

/// The vendor's caps on the values in the file.
const MOST_ATTEMPTS: u32 = 10;
const MOST_SECONDS: u64 = 600;

#[derive(Deserialize)]
struct RetriesFile {
    max_attempts: Option<u32>,
    #[serde(flatten)]
    by_status: BTreeMap<String, Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusRule {
    retry_max_duration: Option<u64>,
    first_retry_sleep_duration: Option<u64>,
}

pub fn policy(settings: &Settings<'_>) -> Result<RetryPolicy> {
    if settings.flag("disable_auto_retries")? {
        return Ok(RetryPolicy::never());
    }
    let mut policy = RetryPolicy::default();
    if let Some(seconds) = settings.get("retry_duration_seconds") {
        let window =
            u64::try_from(seconds.parse::<i64>("be a whole number")?).map_or(Duration::MAX, Duration::from_secs);
        policy.by_status.extend([429, 500].map(|status| (status, RetryRule { window, first_pause: None })));
    }
    if let Some(path) = settings.get("retries_config_file") {
        let text = read_text(&settings.environment.path(&path.value))?;
        add_rules(&mut policy, &text)
            .map_err(|error| Error::from_source(format!("The file in {path} is invalid"), &error))?;
    }
    if switch(settings, "disable_409_retry")? {
        policy.by_status.insert(409, RetryRule { window: Duration::ZERO, first_pause: None });
    }
    Ok(policy)
}

fn add_rules(policy: &mut RetryPolicy, text: &str) -> serde_json::Result<()> {
    let file: RetriesFile = serde_json::from_str(text)?;
    if let Some(attempts) = file.max_attempts.filter(|attempts| *attempts > 0) {
        policy.max_attempts = attempts.min(MOST_ATTEMPTS);
    }
    let capped = |seconds: u64| Duration::from_secs(seconds.min(MOST_SECONDS));
    for (status, rule) in file.by_status.into_iter().filter_map(|(key, rule)| Some((key.parse().ok()?, rule))) {
        let rule = StatusRule::deserialize(rule)?;
        let window = rule.retry_max_duration.map_or(policy.passing, capped);
        policy.by_status.insert(status, RetryRule { window, first_pause: rule.first_retry_sleep_duration.map(capped) });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use flotilla_engine::json;

    use super::*;
    use crate::settings::testing::with_settings;

    fn from_file(text: &str) -> Result<RetryPolicy> {
        with_settings(json!({"retries_config_file": "retries.json"}), &[], &[("retries.json", text)], policy)
    }

    #[test]
    fn the_file_sets_capped_rules_by_status() {
        let policy =
            from_file(r#"{"max_attempts": 50, "409": {"retry_max_duration": 9000, "first_retry_sleep_duration": 5}}"#)
                .unwrap();
        assert_eq!(policy.max_attempts, 10);
        assert_eq!(
            policy.by_status[&409],
            RetryRule { window: Duration::from_secs(600), first_pause: Some(Duration::from_secs(5)) }
        );
    }

    #[test]
    fn negative_numbers_and_unknown_keys_are_errors() {
        for text in
            [r#"{"max_attempts": -1}"#, r#"{"409": {"retry_max_duration": -1}}"#, r#"{"409": {"sleep": 1}}"#, "["]
        {
            assert!(from_file(text).unwrap_err().message().contains("retries_config_file"), "{text}");
        }
    }

    #[test]
    fn a_negative_duration_has_no_limit_and_disabling_wins() {
        let endless = with_settings(json!({"retry_duration_seconds": -1}), &[], &[], policy).unwrap();
        assert_eq!(endless.by_status[&429].window, Duration::MAX);
        let variables = [("OCI_DISABLE_AUTO_RETRIES", "true")];
        assert_eq!(
            with_settings(json!({"retry_duration_seconds": 9}), &variables, &[], policy).unwrap().max_attempts,
            1
        );
    }
}
