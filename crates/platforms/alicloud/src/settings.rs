//! The provider block.

use std::time::Duration;

use flotilla_engine::net::{HttpOptions, RetryPolicy};
use flotilla_engine::schema::*;
use flotilla_engine::{Result, Setting, Settings};

const DEFAULT_REGION: &str = "cn-beijing";
const UNUSED: &str = "Accepted for the sake of existing configurations; the container types have no use for it.";

/// An argument with the vendor's two usual variables.
fn with_variables(name: &'static str, description: &'static str) -> Attribute {
    let variables = ["ALICLOUD", "ALIBABA_CLOUD"].map(|prefix| format!("{prefix}_{}", name.to_uppercase()));
    setting(name, Text, description).env(variables)
}

pub fn arguments() -> Vec<Attribute> {
    let service = |name| setting(name, Text, "The host, or URL, of this service's API.");
    let outdated = |name| setting(name, Text, UNUSED).deprecated("Remove it.");
    vec![
        setting("access_key", Text, "The id of an access key.").env([
            "ALICLOUD_ACCESS_KEY",
            "ALIBABA_CLOUD_ACCESS_KEY_ID",
            "ALIBABACLOUD_ACCESS_KEY_ID",
        ]),
        setting("secret_key", Text, "The access key's secret.").env([
            "ALICLOUD_SECRET_KEY",
            "ALIBABA_CLOUD_ACCESS_KEY_SECRET",
            "ALIBABACLOUD_ACCESS_KEY_SECRET",
        ]),
        setting("security_token", Text, "The STS token that goes with a temporary access key.").env([
            "ALICLOUD_SECURITY_TOKEN",
            "ALIBABA_CLOUD_SECURITY_TOKEN",
            "ALIBABACLOUD_SECURITY_TOKEN",
        ]),
        with_variables("region", "The region. Without it, the profile's, or else `cn-beijing`.").kept_in_sandbox(),
        setting("skip_region_validation", Bool, "Accepts a region that Flotilla does not know.")
            .env(["ALICLOUD_SKIP_REGION_VALIDATION"])
            .kept_in_sandbox(),
        with_variables("profile", "A profile of the `aliyun` CLI. Without it, no file is read."),
        setting("shared_credentials_file", Text, "The CLI's file of profiles; `~/.aliyun/config.json` by default.")
            .env(["ALICLOUD_SHARED_CREDENTIALS_FILE", "ALIBABA_CLOUD_CREDENTIALS_FILE"]),
        setting("ecs_role_name", Text, "The RAM role of the ECS instance on which the CLI runs.")
            .env(["ALICLOUD_ECS_ROLE_NAME", "ALIBABA_CLOUD_ECS_METADATA"]),
        with_variables("credentials_uri", "A URL that answers with temporary credentials."),
        setting("protocol", Text, "`HTTPS`, the default, or `HTTP`, for endpoints that name no scheme.")
            .check(one_of(&["HTTP", "HTTPS"])),
        setting("client_read_timeout", Integer, "Milliseconds that one request may take; 60000 by default.")
            .env(["CLIENT_READ_TIMEOUT"]),
        setting("client_connect_timeout", Integer, "Milliseconds that connecting may take; 10000 by default.")
            .env(["CLIENT_CONNECT_TIMEOUT"]),
        setting("max_retry_timeout", Integer, "Seconds for which a failing request is tried again.")
            .env(["MAX_RETRY_TIMEOUT"])
            .kept_in_sandbox(),
        with_variables("source_ip", "The caller's address, as RAM policies are to see it."),
        with_variables("secure_transport", "Whether RAM policies are to see the caller's connection as secure."),
        with_variables("security_transport", "The older name of `secure_transport`."),
        setting("configuration_source", Text, "Text to add to the `User-Agent` header.")
            .env(["TF_APPEND_USER_AGENT"])
            .check(length(0, 1024)),
        setting("account_type", Text, UNUSED).check(one_of_any_case(&["Domestic", "International"])),
        setting("account_id", Text, UNUSED),
        outdated("ots_instance_name"),
        outdated("log_endpoint"),
        outdated("mns_endpoint"),
        outdated("fc"),
        assume_role(),
        assume_role_with_oidc(),
        block(
            "endpoints",
            "Addresses in place of the public ones. Only `cs`, `ecs`, `vpc`, `sts` and `kms` are used.",
            include_str!("services.txt").split_whitespace().map(service).collect::<Vec<_>>(),
        )
        .as_set(),
        block("sign_version", UNUSED, [setting("oss", Text, UNUSED), setting("sls", Text, UNUSED)]).single().as_set(),
        block(
            "features",
            UNUSED,
            [block("ecs_instance", UNUSED, [setting("replace_on_image_update", Bool, UNUSED)]).single()],
        )
        .single(),
    ]
}

fn session_limits() -> [Attribute; 2] {
    [
        setting("policy", Text, "A policy, in JSON, that narrows what the session may do."),
        setting("session_expiration", Integer, "Seconds for which a session lasts; 3600 by default.")
            .check(between(900, 43200)),
    ]
}

fn assume_role() -> Attribute {
    let members = [
        // The vendor's schema requires it only while neither variable is set.
        setting("role_arn", Text, "The role's ARN, which only its variable can stand in for.")
            .env(["ALICLOUD_ASSUME_ROLE_ARN", "ALIBABA_CLOUD_ROLE_ARN"]),
        setting("session_name", Text, "The session's name; `terraform` by default.")
            .env(["ALICLOUD_ASSUME_ROLE_SESSION_NAME", "ALIBABA_CLOUD_ROLE_SESSION_NAME"]),
        setting("external_id", Text, "The external id that the role's trust policy asks for."),
    ];
    let [policy, expiration] = session_limits();
    let limits = [policy, expiration.env(["ALICLOUD_ASSUME_ROLE_SESSION_EXPIRATION"])];
    block("assume_role", "A role to assume with the other credentials.", [&members[..], &limits].concat())
        .single()
        .as_set()
}

fn assume_role_with_oidc() -> Attribute {
    let member = |name: &'static str, description| {
        setting(name, Text, description).env([format!("ALIBABA_CLOUD_{}", name.to_uppercase())])
    };
    let members = [
        member("oidc_provider_arn", "The ARN of the identity provider."),
        member("oidc_token", "The identity token.").check(length(4, 20000)),
        member("oidc_token_file", "A file with the identity token, which is read anew for each session."),
        member("role_arn", "The role's ARN."),
        member("role_session_name", "The session's name; `terraform` by default."),
    ];
    let description = "A role to assume with an OpenID Connect token, when there is no access key.";
    block("assume_role_with_oidc", description, [&members[..], &session_limits()].concat()).single()
}

pub fn region(settings: &Settings<'_>, of_profile: Option<Setting>) -> Result<Setting> {
    let chosen = settings.get("region").or(of_profile).unwrap_or_else(|| Setting::new(DEFAULT_REGION, "the default"));
    let region = chosen.value.trim();
    // It becomes part of a host name.
    if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(chosen.invalid("be a region's id, such as cn-beijing"));
    }
    if !include_str!("regions.txt").lines().any(|known| known == region) && !settings.flag("skip_region_validation")? {
        let advice = format!("If {region} is a new region, set skip_region_validation = true.");
        return Err(chosen.invalid("be a known region, such as cn-beijing").advise(advice));
    }
    Ok(Setting::new(region, &chosen.source))
}

/// A number of some unit of time, where zero means that it is not set.
fn amount(settings: &Settings<'_>, name: &str) -> Result<Option<u64>> {
    let amount =
        settings.get(name).map(|setting| setting.parse::<u32>("be a whole number, not below 0")).transpose()?;
    Ok(amount.filter(|amount| *amount > 0).map(u64::from))
}

pub fn http_options(settings: &Settings<'_>) -> Result<HttpOptions> {
    let usual = HttpOptions::default();
    let time = |name| amount(settings, name).map(|amount| amount.map(Duration::from_millis));
    Ok(HttpOptions {
        connect_timeout: time("client_connect_timeout")?.unwrap_or(usual.connect_timeout),
        request_timeout: time("client_read_timeout")?.or(usual.request_timeout),
        ..usual
    })
}

pub fn retry_policy(settings: &Settings<'_>) -> Result<RetryPolicy> {
    Ok(match amount(settings, "max_retry_timeout")?.map(Duration::from_secs) {
        Some(window) => RetryPolicy { throttled: window, passing: window, ..RetryPolicy::default() },
        None => RetryPolicy::default(),
    })
}
