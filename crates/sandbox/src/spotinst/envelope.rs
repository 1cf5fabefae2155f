//! The one form of every reply.

use jiff::Timestamp;
use serde_json::{Map, Value as Json, json};

use crate::exchange::{Reply, Request};

/// The `kind` of the items after `spotinst:ocean:azure:`, and the items. A delete has neither.
pub type Answer = Result<Option<(&'static str, Vec<Json>)>, Refusal>;

pub struct Refusal {
    status: u16,
    error: Json,
}

impl Refusal {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { status: 400, error: json!({"code": code, "message": message.into()}) }
    }

    /// `flaw` completes a sentence that starts with the field, which is given as a JSON pointer.
    pub fn invalid(pointer: &str, flaw: &str) -> Self {
        let field = pointer.trim_start_matches('/').replace('/', ".");
        Self {
            status: 400,
            error: json!({"code": "VALIDATION_ERROR", "message": format!("{field} {flaw}."), "field": field}),
        }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }
}

/// The object in a request's body, under `key` unless that is empty.
pub fn unwrap(request: &Request, key: &str) -> Result<Map<String, Json>, Refusal> {
    let body = request.json().unwrap_or_default();
    let object = if key.is_empty() { &body } else { &body[key] };
    object.as_object().cloned().ok_or_else(|| Refusal::invalid(&format!("body/{key}"), "must be a JSON object"))
}

pub fn time(now: Timestamp) -> String {
    format!("{now:.3}")
}

/// An injected failure has no request to describe.
pub fn seal(answer: Answer, request: Option<(&Request, Timestamp)>) -> Reply {
    let status = answer.as_ref().map_or_else(|refusal| refusal.status, |_| 200);
    let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    let mut response = match answer {
        Ok(Some((kind, items))) => {
            json!({"kind": format!("spotinst:ocean:azure:{kind}"), "count": items.len(), "items": items})
        }
        Ok(None) => json!({}),
        Err(refusal) => json!({"errors": [refusal.error]}),
    };
    response["status"] = json!({"code": status, "message": reason});
    let mut described = request.map_or(
        json!({}),
        |(request, now)| json!({"url": request.target, "method": request.method, "timestamp": time(now)}),
    );
    described["id"] = format!("00000000-0000-4000-8000-{:012x}", fastrand::u64(..1 << 48)).into();
    Reply::json(status, &json!({"request": described, "response": response}))
}
