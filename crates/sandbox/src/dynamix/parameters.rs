//! A request's parameters. The server merges the query with a form, a multipart body or a JSON object.

use std::convert::Infallible;

use futures_util::FutureExt;
use serde_json::Value as Json;

use super::{Answer, refusal};
use crate::exchange::Request;

pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn of(request: &Request) -> Answer<Self> {
        let content_type = request.header("content-type").unwrap_or_default();
        let in_body = match multer::parse_boundary(content_type) {
            // The server does not parse a multipart body that comes in chunks.
            Ok(_) if request.header("content-length").is_none() => Some(Vec::new()),
            Ok(boundary) => parts(request, boundary).now_or_never().and_then(Result::ok),
            Err(_) if content_type.starts_with("application/json") => request.json().as_ref().and_then(members),
            Err(_) => Some(form_urlencoded::parse(&request.body).into_owned().collect()),
        };
        let in_body = in_body.ok_or_else(|| refusal(400, "The body does not have the form that its type names."))?;
        Ok(Self([request.query.clone(), in_body].concat()))
    }

    /// Whether it was sent, even if empty.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(key, _)| key == name)
    }

    /// An empty value counts as absent.
    pub fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.as_str()).collect()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.all(name).first().copied()
    }

    pub fn required(&self, name: &str) -> Answer<&str> {
        self.text(name).ok_or_else(|| refusal(400, format!("Param with name:{name} is missing.")))
    }

    /// 0 counts as absent too.
    pub fn number(&self, name: &str) -> Answer<Option<u64>> {
        let parse = |text: &str| text.parse::<u32>().map_err(|_| ill_typed(name, "int"));
        Ok(self.text(name).map(parse).transpose()?.filter(|number| *number > 0).map(u64::from))
    }

    pub fn id(&self, name: &str) -> Answer<u64> {
        self.required(name)?;
        Ok(self.number(name)?.unwrap_or(0))
    }

    pub fn flag(&self, name: &str) -> Answer<Option<bool>> {
        self.text(name).map(|text| text.to_lowercase().parse().map_err(|_| ill_typed(name, "bool"))).transpose()
    }
}

fn ill_typed(name: &str, kind: &str) -> crate::Reply {
    refusal(400, format!("Param with name:{name} is not of type {kind}."))
}

async fn parts(request: &Request, boundary: String) -> multer::Result<Vec<(String, String)>> {
    let body = futures_util::stream::iter([Ok::<_, Infallible>(request.body.clone())]);
    let (mut multipart, mut parts) = (multer::Multipart::new(body, boundary), Vec::new());
    while let Some(part) = multipart.next_field().await? {
        parts.push((part.name().unwrap_or_default().to_owned(), part.text().await?));
    }
    Ok(parts)
}

fn members(body: &Json) -> Option<Vec<(String, String)>> {
    let mut fields = Vec::new();
    for (name, value) in body.as_object()? {
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = item.as_str().map(str::to_owned).or_else(|| (!item.is_null()).then(|| item.to_string()));
            fields.extend(text.map(|text| (name.clone(), text)));
        }
    }
    Some(fields)
}
