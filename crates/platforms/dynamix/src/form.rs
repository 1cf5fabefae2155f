//! A call's parameters, and their two encodings.

use flotilla_engine::net::{Method, Request, Url};
use flotilla_engine::{Error, Json, Result};
use futures_util::TryStreamExt;
use reqwest::multipart::{self, Part};

/// The one parameter that travels as a file.
const CERTIFICATE: &str = "oidcCertificate";

#[derive(Clone, Default)]
pub struct Form(Vec<(String, String)>);

impl Form {
    /// The members of an object, sorted. A list is its key repeated, an object is JSON text, and null is left out.
    pub fn of(parameters: &Json) -> Self {
        let mut fields = Vec::new();
        for (key, value) in parameters.as_object().into_iter().flatten() {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            fields.extend(items.iter().filter(|item| !item.is_null()).map(|item| (key.clone(), spell(item))));
        }
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Self(fields)
    }

    /// Like [`Form::of`], less `0`, `""` and `false`: the platform's clients leave those to its defaults.
    pub fn without_blanks(parameters: &Json) -> Self {
        let is_blank = |value: &Json| *value == 0 || *value == "" || *value == false;
        let members = parameters.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value));
        Self::of(&members.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    pub fn and(mut self, key: &str, value: impl ToString) -> Self {
        self.0.push((key.to_owned(), value.to_string()));
        self
    }

    pub fn url_encoded(&self, url: Url) -> Request {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        post(url, "application/x-www-form-urlencoded".into(), body.into_bytes())
    }

    /// The body is gathered, not streamed, because the server does not parse one that arrives in chunks.
    pub async fn multipart(&self, url: Url) -> Result<Request> {
        let unusable = |error: reqwest::Error| Error::from_source("Cannot encode the request", &error);
        let mut form = multipart::Form::new();
        for (key, value) in &self.0 {
            let mut part = Part::text(value.clone());
            if key == CERTIFICATE {
                part = part.file_name("ca.crt").mime_str("application/octet-stream").map_err(unusable)?;
            }
            form = form.part(key.clone(), part);
        }
        let content_type = format!("multipart/form-data; boundary={}", form.boundary());
        let chunks: Vec<_> = form.into_stream().try_collect().await.map_err(unusable)?;
        Ok(post(url, content_type, chunks.concat()))
    }
}

/// A string as it is, and anything else as JSON.
pub fn spell(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn post(url: Url, content_type: String, body: Vec<u8>) -> Request {
    Request { method: Method::POST, url, headers: vec![("content-type", content_type)], body }
}

#[cfg(test)]
mod tests {
    use flotilla_engine::json;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn text_cannot_leave_its_field(desc in ".*", label in ".*") {
            let form = Form::of(&json!({"labels": [label, "b"], "desc": desc, "absent": null}));
            let body = form.url_encoded("http://127.0.0.1".parse().unwrap()).body;
            let fields: Vec<_> = form_urlencoded::parse(&body).into_owned().collect();
            let expected = [("desc", desc), ("labels", label), ("labels", "b".into())];
            prop_assert_eq!(fields, expected.map(|(key, value)| (key.to_owned(), value)));
        }
    }
}
