//! A bearer token for a cluster's Kubernetes API: a signed URL, which the cluster has OCI check.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use flotilla_engine::net::{Endpoint, Method, Request};
use flotilla_engine::{Context, Environment, Error, Result, Secret, Setting, Settings, Value};
use jiff::{SignedDuration, Timestamp};

use crate::auth::{Choices, Credentials, Signer};
use crate::endpoints::{Region, home_region};

/// As Oracle's CLI states it: a minute less than a signature's date stays good.
const LIFE: SignedDuration = SignedDuration::from_mins(4);
/// Only a principal's login takes any time.
const TIME_ALLOWED: Duration = Duration::from_secs(60);
/// The keys of a profile that Oracle's CLI also takes from variables, which is how CI jobs log in with it.
const PROFILE_VARIABLES: [(&str, &str); 7] = [
    ("tenancy", "OCI_CLI_TENANCY"),
    ("user", "OCI_CLI_USER"),
    ("fingerprint", "OCI_CLI_FINGERPRINT"),
    ("key_file", "OCI_CLI_KEY_FILE"),
    ("key_content", "OCI_CLI_KEY_CONTENT"),
    ("pass_phrase", "OCI_CLI_PASSPHRASE"),
    ("security_token_file", "OCI_CLI_SECURITY_TOKEN_FILE"),
];

pub struct ClusterToken {
    pub token: Secret,
    /// In RFC 3339.
    pub expiry: String,
}

impl ClusterToken {
    pub(crate) async fn make(credentials: &Credentials, region: &str, cluster: &str) -> Result<Self> {
        // No request ever goes to this host, and Oracle's CLI writes this domain in every realm.
        let host = Endpoint::parse(&Setting::new(format!("containerengine.{region}.oraclecloud.com"), "the region"))?;
        let url = host.url(&["cluster_request", cluster], &[])?;
        let sign = async |signer: Arc<Signer>| {
            let mut request = Request { method: Method::GET, url: url.clone(), headers: Vec::new(), body: Vec::new() };
            credentials.sign(&signer, &mut request).map(|()| request)
        };
        let Request { mut url, headers, .. } = credentials.with_signer(sign).await?;
        url.query_pairs_mut().extend_pairs(headers);
        let expiry = (Timestamp::now() + LIFE).strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        Ok(Self { token: Secret::new(URL_SAFE.encode(url.as_str())), expiry })
    }
}

/// The options of `flotilla token oci`.
pub struct TokenRequest {
    pub cluster_id: String,
    pub region: Option<String>,
    pub profile: Option<String>,
    pub auth: Option<String>,
    pub config_file: Option<String>,
}

impl TokenRequest {
    /// An option wins over the variable of Oracle's CLI, and that over what the provider would use.
    pub async fn answer(self, environment: &Environment) -> Result<ClusterToken> {
        if !self.cluster_id.starts_with("ocid1.cluster.") {
            return Err(Error::new(format!("{:?} is not the OCID of a cluster.", self.cluster_id))
                .advise("Give --cluster-id the id that starts with ocid1.cluster."));
        }
        let mut attributes = crate::settings::arguments();
        let settings = Settings { environment, block: &Value::Null, attributes: &attributes };
        let chosen = |value: Option<String>, option: &str, variable| {
            value.map(|value| Setting::new(value, option)).or_else(|| settings.first_variable(&[variable]))
        };
        let (profile, file) = (
            chosen(self.profile, "--profile", "OCI_CLI_PROFILE"),
            chosen(self.config_file, "--config-file", "OCI_CLI_CONFIG_FILE"),
        );
        let set = |(key, variable)| Some((key, settings.first_variable(&[variable])?));
        let overrides: BTreeMap<_, _> = PROFILE_VARIABLES.into_iter().filter_map(set).collect();
        let names_identity = profile.is_some() || file.is_some() || overrides.keys().any(|key| *key != "pass_phrase");
        // A token is good only in its cluster's region, whatever region is the user's default.
        let region = self.region.or_else(|| home_region(&self.cluster_id).map(Into::into));
        let usual = Choices::of(&settings);
        let choices = Choices {
            mode: chosen(self.auth, "--auth", "OCI_CLI_AUTH").or(usual.mode),
            region: chosen(region, "--region", "OCI_CLI_REGION").or(usual.region),
            profile: profile.or(usual.profile),
            file,
            overrides,
        };
        // Whoever names a profile or a key here means that user, and not one that is exported for the provider.
        let of_api_key = ["tenancy_ocid", "user_ocid", "fingerprint", "private_key", "private_key_path"];
        attributes.retain(|attribute| !(names_identity && of_api_key.contains(&attribute.name)));

        let settings = Settings { environment, block: &Value::Null, attributes: &attributes };
        let context = Context::detached(TIME_ALLOWED);
        let credentials = Credentials::resolve(&settings, &choices, &context)?;
        let region = Region::resolve(&settings, &credentials.region)?;
        context.run(ClusterToken::make(&credentials, &region.name, &self.cluster_id)).await
    }
}
