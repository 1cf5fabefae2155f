//! `platforms/<platform>.json`: what the moves need to know beyond the declarations and the acceptance cases.

use std::collections::BTreeMap;

use flotilla_testkit::{Json, tools};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guide {
    /// Arguments, as `<name>` or `<type> <name>`, in which copies have to differ. Their values end in the copy's label.
    pub distinct: Vec<String>,
    /// Types of which two copies cannot share what is in `base.tf`.
    pub own_surroundings: Vec<String>,
    /// Dotted fields by which one of the sandbox's objects is part of another.
    pub owner_fields: Vec<String>,
    /// Dotted fields of the sandbox's objects that differ from copy to copy, such as ids and times.
    pub generated: Vec<String>,
    /// Dotted fields that hold sets, which one provider sends in another order than the other.
    pub unordered: Vec<String>,
    /// By `<type> <path>`, values in place of those of the acceptance cases for which the vendor's provider plans an
    /// update every time, and which would hide what it plans for a move.
    pub substitutes: BTreeMap<String, Json>,
    /// By `<type> <path>`, in which `*` stands for any text.
    pub samples: BTreeMap<String, Sample>,
    /// The reason why a move need not pass, by `<type> <path> <verb>`, in which `*` stands for any text.
    pub excused: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sample {
    /// One or two values, which take precedence over those in the acceptance cases.
    pub values: Vec<Json>,
    /// Other arguments that this one needs, by dotted path. Null removes one.
    pub with: BTreeMap<String, Json>,
}

impl Guide {
    pub fn load(platform: &str) -> Self {
        read(&format!("platforms/{platform}.json"))
    }
}

/// Reads one of this suite's data files.
pub fn read<T: DeserializeOwned>(name: &str) -> T {
    let path = tools::repository().join("crates/flotilla/tests/moves").join(name);
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Whether the text fits a pattern in which `*` stands for any text.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    (0..=text.len()).filter_map(|at| text.get(at..)).any(|end| fits(rest, end))
}
