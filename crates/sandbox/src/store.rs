//! The sandbox's objects, in memory and in an append-only file.
//!
//! The file's first line is its format. Each later line holds the records that one request changed, so a crash loses
//! at most a request that was never answered.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Error;
use crate::vault::Vault;

const FILE: &str = "objects.jsonl";
const HEADER: &str = r#"{"format":1}"#;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub platform: String,
    pub kind: String,
    pub id: String,
    /// False for what no user would call an object: operations, tokens, stock items, the remains of deleted objects.
    #[serde(default = "yes")]
    pub is_live: bool,
    /// As the platform's API shows it. In the file, null marks a removal.
    pub body: Json,
}

fn yes() -> bool {
    true
}

type Key = (String, String, String);

fn key(platform: &str, kind: &str, id: &str) -> Key {
    (platform.to_owned(), kind.to_owned(), id.to_owned())
}

pub struct Store {
    records: BTreeMap<Key, Record>,
    changed: BTreeSet<Key>,
    file: File,
}

impl Store {
    pub fn open(vault: &Vault) -> Result<Self, Error> {
        let path = vault.path(FILE);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => format!("{HEADER}\n").into_bytes(),
            other => other.map_err(Error::file(&path))?,
        };
        let records = replay(&bytes).ok_or_else(|| Error::Unreadable(path.clone()))?;
        vault.write(FILE, &format!("{HEADER}\n{}", line(records.values().cloned())))?;
        let file = File::options().append(true).open(&path).map_err(Error::file(&path))?;
        Ok(Self { records, changed: BTreeSet::new(), file })
    }

    pub fn get(&self, platform: &str, kind: &str, id: &str) -> Option<&Record> {
        self.records.get(&key(platform, kind, id))
    }

    /// In the order of their ids.
    pub fn of_kind<'a>(&'a self, platform: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Record> {
        let from = self.records.range(key(platform, kind, "")..).map(|(_, record)| record);
        from.take_while(move |record| record.platform == platform && record.kind == kind)
    }

    pub fn all(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    pub fn put(&mut self, record: Record) {
        let key = key(&record.platform, &record.kind, &record.id);
        self.changed.insert(key.clone());
        self.records.insert(key, record);
    }

    pub fn remove(&mut self, platform: &str, kind: &str, id: &str) -> Option<Record> {
        let key = key(platform, kind, id);
        let removed = self.records.remove(&key)?;
        self.changed.insert(key);
        Some(removed)
    }

    /// Whether a live object was written, or anything removed, since the last commit.
    pub fn has_live_changes(&self) -> bool {
        self.changed.iter().any(|key| self.records.get(key).is_none_or(|record| record.is_live))
    }

    /// Writes down what has changed since the last call.
    pub fn commit(&mut self) -> std::io::Result<()> {
        if self.changed.is_empty() {
            return Ok(());
        }
        let current = |key: Key| {
            let record = self.records.get(&key).cloned();
            let (platform, kind, id) = key;
            record.unwrap_or(Record { platform, kind, id, is_live: false, body: Json::Null })
        };
        let line = line(std::mem::take(&mut self.changed).into_iter().map(current));
        self.file.write_all(line.as_bytes())
    }
}

fn line(records: impl Iterator<Item = Record>) -> String {
    serde_json::to_string(&records.collect::<Vec<_>>()).unwrap_or_default() + "\n"
}

fn replay(bytes: &[u8]) -> Option<BTreeMap<Key, Record>> {
    // A last line without its newline was torn by a crash.
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    lines.next().filter(|header| header.trim_ascii() == HEADER.as_bytes())?;
    let mut records = BTreeMap::new();
    for line in lines {
        for record in serde_json::from_slice::<Vec<Record>>(line).ok()? {
            let key = key(&record.platform, &record.kind, &record.id);
            if record.body.is_null() {
                records.remove(&key)
            } else {
                records.insert(key, record)
            };
        }
    }
    Some(records)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = concat!(
        "{\"format\":1}\n",
        r#"[{"platform":"p","kind":"k","id":"a","is_live":true,"body":{"n":1}},{"platform":"p","kind":"k","id":"b","is_live":true,"body":{}}]"#,
        "\n",
        r#"[{"platform":"p","kind":"k","id":"b","is_live":false,"body":null}]"#,
        "\n",
    );

    fn ids(text: &str) -> Option<Vec<String>> {
        Some(replay(text.as_bytes())?.into_values().map(|record| record.id).collect())
    }

    #[test]
    fn format_1_stays_readable_and_a_torn_line_is_dropped_whole() {
        assert_eq!(ids(FORMAT_1).unwrap(), ["a"]);
        assert_eq!(ids(&FORMAT_1[..FORMAT_1.len() - 9]).unwrap(), ["a", "b"]);
    }

    #[test]
    fn a_later_format_is_refused_rather_than_overwritten() {
        assert_eq!(ids(&FORMAT_1.replace("\"format\":1", "\"format\":2")), None);
    }
}
