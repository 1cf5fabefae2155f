//! Reaching a Kubernetes cluster: the results that every platform's ephemeral credential has.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};

use crate::schema::{Attribute, Text, computed};
use crate::{Error, Result, Secret};

/// What the `kubernetes` and `helm` providers need, in the form in which they take it: certificates are PEM text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterAccess {
    pub host: String,
    pub cluster_ca_certificate: Option<String>,
    pub token: Option<Secret>,
    pub client_certificate: Option<Secret>,
    pub client_key: Option<Secret>,
}

/// A way for a user to prove who they are to a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Token,
    Certificate,
}

impl ClusterAccess {
    /// The result attributes for a platform whose clusters take these proofs. They read [`ClusterAccess::reply`].
    pub fn attributes(proofs: &[Proof]) -> Vec<Attribute> {
        let result = |name, description| computed(name, Text, description).read_from(name);
        let mut attributes = vec![
            result("host", "The URL of the cluster's API server."),
            result("cluster_ca_certificate", "The certificate of the cluster's authority, in PEM."),
        ];
        if proofs.contains(&Proof::Token) {
            attributes.push(result("token", "A bearer token for the API server.").sensitive());
        }
        if proofs.contains(&Proof::Certificate) {
            attributes.push(result("client_certificate", "The user's certificate, in PEM.").sensitive());
            attributes.push(result("client_key", "The key of the user's certificate, in PEM.").sensitive());
        }
        attributes
    }

    /// Reads the current context of a kubeconfig, or its only cluster and user. It opens no file and runs no command
    /// that the kubeconfig names, so a user with an `exec` entry comes back without a proof.
    pub fn from_kubeconfig(kubeconfig: &str) -> Result<Self> {
        // The parser's message would quote the text, which is a credential.
        let config: Json = serde_saphyr::from_str(kubeconfig).map_err(|_| flawed("is not YAML"))?;
        let context = entry(&config, "context", &config["current-context"]);
        let (cluster, user) =
            (entry(&config, "cluster", &context["cluster"]), entry(&config, "user", &context["user"]));
        Ok(Self {
            host: text(&cluster["server"]).ok_or_else(|| flawed("names no server for its current context"))?.into(),
            cluster_ca_certificate: embedded(cluster, "certificate-authority-data")?,
            token: text(&user["token"]).map(Secret::new),
            client_certificate: embedded(user, "client-certificate-data")?.map(Secret::new),
            client_key: embedded(user, "client-key-data")?.map(Secret::new),
        })
    }

    /// The reply for `Query::answer`, with the platform's own results from the object `others`.
    pub fn reply(&self, others: Json) -> Json {
        let common = [
            ("host", json!(self.host)),
            ("cluster_ca_certificate", json!(self.cluster_ca_certificate)),
            ("token", json!(self.token.as_ref().map(Secret::expose))),
            ("client_certificate", json!(self.client_certificate.as_ref().map(Secret::expose))),
            ("client_key", json!(self.client_key.as_ref().map(Secret::expose))),
        ];
        let mut reply = if let Json::Object(others) = others { others } else { Default::default() };
        reply.extend(common.map(|(name, value)| (name.to_owned(), value)));
        Json::Object(reply)
    }
}

fn flawed(flaw: &str) -> Error {
    Error::garbled(format!("The kubeconfig that the platform gave {flaw}."))
        .advise("Check that the cluster is running, and try again.")
}

fn text(json: &Json) -> Option<&str> {
    json.as_str().filter(|text| !text.is_empty())
}

/// The cluster, user or context with this name. Without a name, the only one.
fn entry<'a>(config: &'a Json, kind: &str, name: &Json) -> &'a Json {
    let entries = config[format!("{kind}s")].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_unnamed = name.is_null() || name == "";
    let found = entries.iter().find(|entry| if is_unnamed { entries.len() == 1 } else { entry["name"] == *name });
    &found.unwrap_or(&Json::Null)[kind]
}

fn embedded(entry: &Json, key: &str) -> Result<Option<String>> {
    let decode = |encoded: &str| {
        let bytes = STANDARD.decode(encoded.split_whitespace().collect::<String>()).ok();
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(|| flawed(&format!("has a malformed {key}")))
    };
    text(&entry[key]).map(decode).transpose()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TWO_CONTEXTS: &str = "
clusters:
- {name: old, cluster: {server: 'https://old.test'}}
- {name: new, cluster: {server: 'https://new.test:6443', certificate-authority-data: Q0E=}}
users:
- {name: robot, user: {token: robot-token}}
- {name: admin, user: {client-certificate-data: Q0VSVA==, client-key-data: S0VZ}}
contexts:
- {name: first, context: {cluster: old, user: robot}}
- {name: second, context: {cluster: new, user: admin}}
";

    fn read(current: &str) -> Result<Json> {
        let kubeconfig = format!("{TWO_CONTEXTS}current-context: {current}");
        ClusterAccess::from_kubeconfig(&kubeconfig).map(|access| access.reply(json!({"own": 1})))
    }

    #[test]
    fn the_current_context_chooses_the_cluster_and_the_user() {
        let expected = json!({
            "own": 1, "host": "https://new.test:6443", "cluster_ca_certificate": "CA",
            "token": null, "client_certificate": "CERT", "client_key": "KEY",
        });
        assert_eq!(read("second").unwrap(), expected);
        assert_eq!(read("first").unwrap()["token"], "robot-token");
    }

    #[test]
    fn without_a_context_only_a_sole_cluster_is_taken() {
        let sole = ClusterAccess::from_kubeconfig("clusters: [{name: a, cluster: {server: 'https://a.test'}}]");
        assert_eq!(sole.unwrap().host, "https://a.test");
        assert!(read("third").unwrap_err().message().contains("names no server"));
    }

    #[test]
    fn an_error_never_quotes_the_kubeconfig() {
        for broken in ["users: [{token: hush", &TWO_CONTEXTS.replace("S0VZ", "hush!")] {
            let error = ClusterAccess::from_kubeconfig(&format!("{broken}\ncurrent-context: second")).unwrap_err();
            assert!(!error.to_string().contains("hush"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_kubeconfig_gives_an_error_or_a_host(at in 0..TWO_CONTEXTS.len(), damage in "[ -~\n]{1,6}") {
            let damaged = format!("current-context: second{}{damage}{}", &TWO_CONTEXTS[..at], &TWO_CONTEXTS[at..]);
            prop_assert!(ClusterAccess::from_kubeconfig(&damaged).ok().is_none_or(|access| !access.host.is_empty()));
        }
    }
}
