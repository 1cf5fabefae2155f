//! Oracle's HTTP signatures.

use std::sync::Arc;
use std::time::SystemTime;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flotilla_engine::net::{Method, Request};
use flotilla_engine::{Result, Secret};

use super::PrivateKey;

const TARGET: &str = "(request-target)";

/// A key, with the id under which the platform knows it.
pub struct Signer {
    key: Arc<PrivateKey>,
    key_id: String,
    pub tenancy: Option<String>,
    covers_host: bool,
}

impl Signer {
    pub fn new(key: Arc<PrivateKey>, key_id: String, tenancy: Option<String>) -> Self {
        Self { key, key_id, tenancy, covers_host: true }
    }

    /// For the federation service, whose signatures leave the host out.
    pub fn without_host(self) -> Self {
        Self { covers_host: false, ..self }
    }

    /// Adds the date and the signature. A body is JSON unless the request says otherwise.
    pub fn sign(&self, request: &mut Request, on_behalf_of: Option<&Secret>) -> Result<()> {
        let mut fields = signed_fields(request, httpdate::fmt_http_date(SystemTime::now()), on_behalf_of);
        fields.retain(|(name, _)| self.covers_host || *name != "host");
        let signature = STANDARD.encode(self.key.sign(signing_string(&fields).as_bytes())?);
        let (names, key_id) = (fields.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" "), &self.key_id);
        let authorization = format!(
            r#"Signature version="1",headers="{names}",keyId="{key_id}",algorithm="rsa-sha256",signature="{signature}""#
        );
        request.headers.retain(|(name, _)| *name != "content-type");
        // The HTTP library writes the host itself, in the form that its protocol version needs.
        request.headers.extend(fields.into_iter().filter(|(name, _)| ![TARGET, "host"].contains(name)));
        request.headers.push(("authorization", authorization));
        Ok(())
    }
}

fn signed_fields(request: &Request, date: String, on_behalf_of: Option<&Secret>) -> Vec<(&'static str, String)> {
    let query = request.url.query().map(|query| format!("?{query}")).unwrap_or_default();
    let target = format!("{} {}{query}", request.method.as_str().to_lowercase(), request.url.path());
    let mut fields = vec![("date", date), (TARGET, target), ("host", request.url.authority().to_owned())];
    fields.extend(on_behalf_of.map(|token| ("opc-obo-token", token.expose().to_owned())));
    if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
        let stated = request.headers.iter().find(|(name, _)| *name == "content-type");
        fields.extend([
            ("content-length", request.body.len().to_string()),
            ("content-type", stated.map_or("application/json", |(_, value)| value).to_owned()),
            ("x-content-sha256", STANDARD.encode(digest(&SHA256, &request.body))),
        ]);
    }
    fields
}

fn signing_string(fields: &[(&str, String)]) -> String {
    fields.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use flotilla_engine::Json;

    use super::*;

    #[test]
    fn signing_strings_equal_the_vendors() {
        let recorded: Json = serde_json::from_str(include_str!("../../recorded/signing-vectors.json")).unwrap();
        let vectors = recorded["vectors"].as_array().unwrap();
        assert_eq!(vectors.len(), 4);
        for vector in vectors {
            let text = |pointer| vector.pointer(pointer).and_then(Json::as_str).unwrap();
            let url = format!("http://{}{}?{}", text("/headers/host"), text("/path"), text("/query"));
            let (method, url) = (text("/method").parse().unwrap(), url.trim_end_matches('?').parse().unwrap());
            let request = Request { method, url, headers: Vec::new(), body: text("/body").into() };
            let token = vector["headers"]["opc-obo-token"].as_str().map(Secret::new);
            let fields = signed_fields(&request, text("/headers/date").into(), token.as_ref());
            assert_eq!(signing_string(&fields), text("/signing_string"));
        }
    }
}
