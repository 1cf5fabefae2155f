//! `flotilla token`: a credential for kubectl, which runs this for every command. It must do no more than it needs to.

use std::io::Write;

use anyhow::Result;
use clap::Subcommand;
use flotilla_engine::Environment;
use flotilla_oci::TokenRequest;
use serde_json::{Value as Json, json};

/// The version that the vendor's kubeconfigs name.
const USUAL_API_VERSION: &str = "client.authentication.k8s.io/v1beta1";

#[derive(Subcommand)]
pub enum Platform {
    /// For an OKE cluster, in place of `oci ce cluster generate-token`
    Oci {
        /// The cluster's OCID
        #[arg(long, value_name = "OCID")]
        cluster_id: String,
        /// The cluster's region [default: the one in its OCID]
        #[arg(long)]
        region: Option<String>,
        /// The section of the configuration file [default: OCI_CLI_PROFILE, or the provider's credentials]
        #[arg(long)]
        profile: Option<String>,
        /// How to log in, such as security_token or instance_principal [default: OCI_CLI_AUTH, or api_key]
        #[arg(long)]
        auth: Option<String>,
        /// The configuration file [default: OCI_CLI_CONFIG_FILE, or ~/.oci/config]
        #[arg(long, value_name = "PATH")]
        config_file: Option<String>,
    },
}

pub async fn token(Platform::Oci { cluster_id, region, profile, auth, config_file }: Platform) -> Result<()> {
    let environment = Environment::of_process(std::env::current_dir().unwrap_or_default());
    let made = TokenRequest { cluster_id, region, profile, auth, config_file }.answer(&environment).await?;
    // The caller refuses an answer in any other version than the one that it asks in.
    let asked: Json =
        environment.variable("KUBERNETES_EXEC_INFO").and_then(|info| info.parse().ok()).unwrap_or_default();
    let credential = json!({
        "apiVersion": asked["apiVersion"].as_str().unwrap_or(USUAL_API_VERSION),
        "kind": "ExecCredential",
        "status": {"token": made.token.expose(), "expirationTimestamp": made.expiry},
    });
    Ok(writeln!(std::io::stdout(), "{credential}")?)
}
