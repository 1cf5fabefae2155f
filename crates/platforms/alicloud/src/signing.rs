//! The three ways in which Alibaba Cloud's APIs are signed. Each signs what the request already holds.

use aws_lc_rs::{digest, hmac};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flotilla_engine::Secret;
use flotilla_engine::net::{Request, escape};
use md5::{Digest, Md5};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// For the services whose calls are all `POST /` with parameters.
    Rpc,
    /// The older scheme for calls with paths, and the only one with which Swarm was ever called.
    Roa,
    Acs3,
}

#[derive(Clone)]
pub struct Keys {
    pub id: String,
    pub secret: Secret,
    pub token: Option<Secret>,
}

impl Keys {
    pub fn new(id: &str, secret: &str, token: Option<&str>) -> Self {
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        // A refusal quotes the string to sign, in which the token is escaped twice.
        token.map(|token| Secret::new(escape(token)));
        Self { id: id.trim().to_owned(), secret: Secret::new(secret.trim()), token: token.map(Secret::new) }
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

pub fn md5(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(Md5::digest(bytes))
}

fn hmac_sha1(key: &str, text: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key.as_bytes());
    BASE64_STANDARD.encode(hmac::sign(&key, text.as_bytes()))
}

fn sorted_query(pairs: impl Iterator<Item = (impl AsRef<str>, impl AsRef<str>)>, spell: fn(&str) -> String) -> String {
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by(|a, b| a.0.as_ref().cmp(b.0.as_ref()));
    let pairs = pairs.iter().map(|(name, value)| format!("{}={}", spell(name.as_ref()), spell(value.as_ref())));
    pairs.collect::<Vec<_>>().join("&")
}

fn header_lines(headers: &[(&str, String)]) -> String {
    headers.iter().map(|(name, value)| format!("{name}:{}\n", value.trim())).collect()
}

impl Scheme {
    /// Header names must be in lower case.
    pub fn sign(self, request: &mut Request, keys: &Keys) {
        request.headers.sort();
        let authorization = match self {
            Self::Rpc => {
                let signature = rpc(request, keys);
                request.url.query_pairs_mut().append_pair("Signature", &signature);
                return;
            }
            Self::Roa => roa(request, keys),
            Self::Acs3 => acs3(request, keys),
        };
        request.headers.push(("authorization", authorization));
    }
}

fn rpc(request: &Request, keys: &Keys) -> String {
    let parameters = sorted_query(request.url.query_pairs().chain(form_urlencoded::parse(&request.body)), escape);
    hmac_sha1(&format!("{}&", keys.secret.expose()), &format!("{}&%2F&{}", request.method, escape(&parameters)))
}

fn roa(request: &Request, keys: &Keys) -> String {
    let header = |name| request.headers.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value);
    let standard = ["accept", "content-md5", "content-type", "date"].map(header).join("\n");
    let own: Vec<_> = request.headers.iter().filter(|(name, _)| name.starts_with("x-acs-")).cloned().collect();
    let query = request.url.query().map(|_| format!("?{}", sorted_query(request.url.query_pairs(), str::to_owned)));
    let resource = format!("{}{}", request.url.path(), query.unwrap_or_default());
    let text = format!("{}\n{standard}\n{}{resource}", request.method, header_lines(&own));
    format!("acs {}:{}", keys.id, hmac_sha1(keys.secret.expose(), &text))
}

fn acs3(request: &Request, keys: &Keys) -> String {
    let mut headers = request.headers.clone();
    headers.push(("host", request.url.authority().to_owned()));
    headers.sort();
    let names = headers.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(";");
    let canonical = [
        request.method.as_str(),
        request.url.path(),
        &sorted_query(request.url.query_pairs(), escape),
        &header_lines(&headers),
        &names,
        &sha256(&request.body),
    ];
    let text = format!("ACS3-HMAC-SHA256\n{}", sha256(canonical.join("\n").as_bytes()));
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, keys.secret.expose().as_bytes()), text.as_bytes());
    format!("ACS3-HMAC-SHA256 Credential={},SignedHeaders={names},Signature={}", keys.id, hex::encode(signature))
}

#[cfg(test)]
mod tests {
    use flotilla_engine::Json;

    use super::*;

    #[test]
    fn every_signature_of_the_vendors_sdks_is_reproduced() {
        let file: &'static Json =
            Box::leak(serde_json::from_str(include_str!("../recorded/signing-vectors.json")).unwrap());
        let text = |json: &'static Json| json.as_str().unwrap();
        let keys = Keys::new(text(&file["access_key_id"]), text(&file["access_key_secret"]), None);
        let vectors = file["vectors"].as_array().unwrap();
        assert_eq!(vectors.len(), 10);
        for vector in vectors {
            let (target, _) =
                text(&vector["target"]).split_once("&Signature=").unwrap_or((text(&vector["target"]), ""));
            let headers = vector["headers"].as_object().unwrap().iter();
            let mut request = Request {
                method: text(&vector["method"]).parse().unwrap(),
                url: format!("http://127.0.0.1:18080{target}").parse().unwrap(),
                headers: headers
                    .filter(|(name, _)| !["authorization", "host"].contains(&name.as_str()))
                    .map(|(name, value)| (name.as_str(), text(value).to_owned()))
                    .collect(),
                body: text(&vector["body"]).into(),
            };
            if let Some(digest) = vector["headers"]["content-md5"].as_str() {
                assert_eq!(md5(&request.body), digest);
            }
            if vector["scheme"] == "rpc" {
                Scheme::Rpc.sign(&mut request, &keys);
                assert_eq!(format!("/?{}", request.url.query().unwrap()), vector["target"]);
            } else {
                (if vector["scheme"] == "roa" { Scheme::Roa } else { Scheme::Acs3 }).sign(&mut request, &keys);
                assert_eq!(request.headers.last().unwrap().1, vector["headers"]["authorization"]);
            }
        }
    }
}
