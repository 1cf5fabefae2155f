//! The provider block, and the settings that exist only in the environment.

use flotilla_engine::net::{HttpOptions, Trust};
use flotilla_engine::schema::*;
use flotilla_engine::{Result, Setting, Settings, read_text};

pub const AUTH_MODES: &[&str] = &[
    "ApiKey",
    "SecurityToken",
    "InstancePrincipal",
    "InstancePrincipalWithCerts",
    "ResourcePrincipal",
    "OKEWorkloadIdentity",
    "WorkloadIdentityFederation",
];

pub fn arguments() -> Vec<Attribute> {
    let with_variables = |name: &'static str, shape, description| {
        setting(name, shape, description).env([format!("TF_VAR_{name}"), format!("OCI_{}", name.to_uppercase())])
    };
    let no_effect = "Accepted for the vendor's sake. It has no effect on the types that Flotilla serves.";
    vec![
        with_variables("auth", Text, "How to log in. The default is `ApiKey`.").check(one_of_any_case(AUTH_MODES)),
        with_variables("tenancy_ocid", Text, "The tenancy of the API key."),
        with_variables("user_ocid", Text, "The user of the API key."),
        with_variables("fingerprint", Text, "The fingerprint of the API key."),
        with_variables("private_key", Text, "The RSA key in PEM. It wins over `private_key_path`.").sensitive(),
        with_variables("private_key_path", Text, "The file that holds the RSA key."),
        with_variables("private_key_password", Text, "The password of an encrypted key.").sensitive(),
        with_variables("region", Text, "The region's name or short key.").kept_in_sandbox(),
        with_variables("config_file_profile", Text, "The section of `~/.oci/config` to use."),
        with_variables("workload_identity_token_path", Text, "For federation: the file with the token to trade."),
        with_variables("token_exchange_domain_url", Text, "For federation: the URL of the identity domain."),
        with_variables(
            "token_exchange_auth",
            Text,
            "For federation: `OAuthClientCredentials`, or `InstancePrincipal`.",
        )
        .check(one_of_any_case(&["OAuthClientCredentials", "InstancePrincipal"])),
        with_variables("token_exchange_client_id", Text, "For federation: the OAuth client's id."),
        with_variables("token_exchange_client_secret", Text, "For federation: the OAuth client's secret.").sensitive(),
        with_variables("token_exchange_requested_token_type", Text, "For federation: the kind of token to ask for."),
        with_variables(
            "token_exchange_subject_token_type",
            Text,
            "For federation: the kind to trade. The default is `jwt`.",
        ),
        with_variables("token_exchange_resource_type", Text, "For federation: the type of a resource principal."),
        with_variables("token_exchange_rpst_exp", Text, "For federation: how long a resource principal's token lasts."),
        with_variables(
            "token_exchange_public_key",
            Text,
            "Accepted for the vendor's sake. Each session has a new key.",
        ),
        with_variables("disable_auto_retries", Bool, "Send each request once. Waits still go on.").kept_in_sandbox(),
        with_variables("retry_duration_seconds", Integer, "How long to retry on 429 and 500. Negative is no limit.")
            .kept_in_sandbox(),
        setting("retries_config_file", Text, "A JSON file with retry rules by HTTP status.").kept_in_sandbox(),
        setting("ignore_defined_tags", list(Text), "Defined tags, as `Namespace.Key`, that plans leave alone.")
            .items(0, 100)
            .kept_in_sandbox(),
        setting("realm_specific_service_endpoint_template_enabled", Bool, no_effect),
        setting("dual_stack_endpoint_enabled", Bool, no_effect),
        setting("test_time_maintenance_reboot_due", Text, no_effect),
    ]
}

/// A setting that has no argument. The name keeps its case behind each prefix.
pub fn variable(settings: &Settings<'_>, name: &str) -> Option<Setting> {
    settings.first_variable(&[format!("TF_VAR_{name}"), format!("OCI_{name}"), name.to_owned()])
}

pub fn switch(settings: &Settings<'_>, name: &str) -> Result<bool> {
    variable(settings, name).map_or(Ok(false), |setting| setting.flag())
}

pub fn http_options(settings: &Settings<'_>) -> Result<HttpOptions> {
    let duration = |name| variable(settings, name).map(|setting| setting.duration()).transpose();
    let trust = match variable(settings, "custom_cert_location") {
        _ if switch(settings, "accept_local_certs")? => Trust::Anyone,
        Some(location) => {
            let pem = read_text(&settings.environment.path(&location.value));
            let pem = pem.map_err(|error| error.advise(format!("Correct {location}.")))?;
            if !pem.contains("-----BEGIN CERTIFICATE-----") {
                return Err(location.invalid("name a file with certificates in PEM"));
            }
            Trust::Only(pem)
        }
        None => Trust::System,
    };
    let defaults = HttpOptions::default();
    // The vendor limits the two halves of making a connection one by one.
    let half = |name| Ok(duration(name)?.unwrap_or(defaults.connect_timeout));
    Ok(HttpOptions {
        trust,
        connect_timeout: half("DIAL_CONTEXT_CONNECTION_TIMEOUT")?.saturating_add(half("TLS_HANDSHAKE_TIMEOUT")?),
        request_timeout: duration("HTTP_REQUEST_TIMEOUT")?.or(defaults.request_timeout).filter(|time| !time.is_zero()),
        ..defaults
    })
}

#[cfg(test)]
pub mod testing {
    use flotilla_engine::{Environment, Json, Settings, Value};

    /// Calls `test` with these settings, and with a home directory that holds these files.
    pub fn with_settings<T>(
        block: Json,
        variables: &[(&str, &str)],
        files: &[(&str, &str)],
        test: impl FnOnce(&Settings<'_>) -> T,
    ) -> T {
        let home = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = home.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, contents).unwrap();
        }
        let variables = variables.iter().copied().chain([("HOME", home.path().to_str().unwrap())]);
        let environment = Environment::new(home.path().into(), variables);
        test(&Settings { environment: &environment, block: &Value::from(&block), attributes: &super::arguments() })
    }
}
