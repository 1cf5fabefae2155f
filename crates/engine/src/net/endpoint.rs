//! Building URLs in which users' text stays text.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::{Error, Result, Setting};

const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Percent-encodes every byte but the unreserved ones of RFC 3986.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, ALL_BUT_UNRESERVED).to_string()
}

/// A scheme, a host and perhaps a path, to which API paths are added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint(Url);

impl Endpoint {
    /// Without a scheme, HTTPS is meant.
    pub fn parse(setting: &Setting) -> Result<Self> {
        let text = setting.value.trim();
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        let is_plain = |url: &Url| {
            let has_extras = url.query().is_some() || url.fragment().is_some() || url.authority().contains('@');
            matches!(url.scheme(), "http" | "https") && !has_extras
        };
        url.ok()
            .filter(is_plain)
            .map(Self)
            .ok_or_else(|| setting.invalid("give a host or an http(s) URL with no user or query"))
    }

    pub fn without_path(mut self) -> Self {
        self.0.set_path("");
        self
    }

    /// The URL of a path, given segment by segment, with a query in the order given.
    pub fn url(&self, segments: &[&str], query: &[(&str, &str)]) -> Result<Url> {
        // These would address the collection, or its parent, in place of one object.
        if let Some(segment) = segments.iter().find(|segment| matches!(**segment, "" | "." | "..")) {
            return Err(Error::new(format!("{segment:?} is not a usable id or name.")));
        }
        let path: Vec<_> = segments.iter().map(|segment| escape(segment)).collect();
        let query: Vec<_> = query.iter().map(|(key, value)| format!("{}={}", escape(key), escape(value))).collect();
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{}", self.0.path().trim_end_matches('/'), path.join("/")));
        url.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());
        Ok(url)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(text: &str) -> Result<Endpoint> {
        Endpoint::parse(&Setting::new(text, "url"))
    }

    #[test]
    fn text_cannot_leave_its_segment_or_parameter() {
        let url =
            endpoint("example.test/api/").unwrap().url(&["pools", "../a b?c#%2e"], &[("name", "x&y=é+")]).unwrap();
        assert_eq!(url.as_str(), "https://example.test/api/pools/..%2Fa%20b%3Fc%23%252e?name=x%26y%3D%C3%A9%2B");
        for segment in ["", ".", ".."] {
            assert!(endpoint("example.test").unwrap().url(&["pools", segment], &[]).is_err());
        }
    }

    #[test]
    fn only_plain_http_urls_are_endpoints() {
        for text in ["ftp://example.test", "http://user:pw@example.test", "example.test?a=1", "http://", "a b"] {
            assert!(endpoint(text).is_err(), "{text}");
        }
    }
}
