//! Making requests go wrong on purpose.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::exchange::{Reply, Request};
use crate::lost_fields::Turns;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Effect {
    /// 429 with `Retry-After`, and nothing is done.
    Throttle { retry_after: u32 },
    /// This status in the platform's error format, and nothing is done.
    Status(u16),
    /// The request is carried out, and then answered with this status.
    StatusAfterCommit(u16),
    /// The connection closes, and nothing is done.
    DropRequest,
    /// The request is carried out, and the connection closes.
    DropReply,
    /// Nothing is done, and no reply ever comes.
    HoldRequest,
    /// The request is carried out, and no reply ever comes.
    HoldReply,
    /// The request is carried out, and its reply is spoilt.
    Spoil(Damage),
    /// The request is carried out, and its reply loses one field: another each time that this very request is made.
    LoseEachField,
    /// The operation that the request starts fails.
    FailOperation,
    /// The operation that the request starts finds no capacity for a node.
    NoCapacity,
    /// This very reply, and nothing is done.
    Reply {
        status: u16,
        body: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
}

/// A way for a reply to differ from what its API defines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Damage {
    /// Only the fields that identify an object are left.
    MissingFields,
    /// All other fields are null.
    Nulls,
    /// All other fields have another JSON type.
    WrongTypes,
    /// All other strings are a word that no client knows.
    UnknownWords,
    /// A web page takes its place.
    Html,
}

impl Damage {
    pub const ALL: [Self; 5] = [Self::MissingFields, Self::Nulls, Self::WrongTypes, Self::UnknownWords, Self::Html];

    pub(crate) fn spoil(self, reply: Reply) -> Reply {
        match serde_json::from_slice(&reply.body) {
            _ if self == Self::Html => Reply::text(reply.status, "text/html", "<html>Please sign in</html>"),
            Ok(mut body) => {
                self.spoil_json(&mut body);
                Reply { body: body.to_string().into(), ..reply }
            }
            Err(_) => reply,
        }
    }

    /// Whatever leads to an id is spared, so that a client gets as far as reading the rest.
    fn spoil_json(self, json: &mut Json) {
        fn is_id(name: &str) -> bool {
            name.to_lowercase().ends_with("id")
        }
        fn leads_to_id(json: &Json) -> bool {
            json.as_array().is_some_and(|items| items.iter().any(leads_to_id))
                || json
                    .as_object()
                    .is_some_and(|fields| fields.iter().any(|(name, field)| is_id(name) || leads_to_id(field)))
        }
        json.as_array_mut().into_iter().flatten().for_each(|item| self.spoil_json(item));
        let Json::Object(fields) = json else { return };
        fields.retain(|name, field| {
            match (self, &*field) {
                _ if is_id(name) => {}
                _ if leads_to_id(field) => self.spoil_json(field),
                (Self::MissingFields, _) => return false,
                (Self::Nulls, _) => *field = Json::Null,
                (Self::WrongTypes, Json::Array(_) | Json::Object(_)) => *field = json!(7),
                (Self::WrongTypes, _) => *field = json!([{}]),
                (_, Json::String(_)) => *field = json!("UNHEARD_OF"),
                _ => self.spoil_json(field),
            }
            true
        });
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub effect: Effect,
    pub platform: Option<String>,
    pub method: Option<String>,
    /// Text that the path and query must contain.
    pub path: Option<String>,
    /// How many matching requests pass first.
    #[serde(default)]
    pub skip: u32,
    /// How often it strikes.
    #[serde(default = "once")]
    pub times: u32,
    /// The share of matching requests that it strikes; all of them if absent.
    pub chance: Option<f64>,
    /// How often it has struck.
    #[serde(default)]
    pub fired: u32,
    /// For [`Effect::LoseEachField`], by request.
    #[serde(skip)]
    pub turns: BTreeMap<String, Turns>,
}

fn once() -> u32 {
    1
}

impl Fault {
    /// Strikes the next request.
    pub fn new(effect: Effect) -> Self {
        let turns = BTreeMap::new();
        Self { effect, platform: None, method: None, path: None, skip: 0, times: 1, chance: None, fired: 0, turns }
    }

    pub fn on(self, method: &str, path: &str) -> Self {
        Self { method: Some(method.into()), path: Some(path.into()), ..self }
    }

    pub fn after(self, skip: u32) -> Self {
        Self { skip, ..self }
    }

    pub fn always(self) -> Self {
        Self { times: u32::MAX, ..self }
    }

    pub(crate) fn lose_field(&mut self, request: &Request, reply: Reply) -> Reply {
        let same_request = format!("{} {} {}", request.method, request.target, String::from_utf8_lossy(&request.body));
        self.turns.entry(same_request).or_default().lose_next(reply)
    }

    pub(crate) fn strikes(&mut self, platform: &str, request: &Request, dice: &mut fastrand::Rng) -> bool {
        let is_match = self.platform.as_ref().is_none_or(|wanted| wanted == platform)
            && self.method.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(&request.method))
            && self.path.as_ref().is_none_or(|wanted| request.target.contains(wanted));
        if !is_match || self.fired >= self.times {
            return false;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        let strikes = self.chance.is_none_or(|chance| dice.f64() < chance);
        self.fired += u32::from(strikes);
        strikes
    }
}
