//! A saved plan, as `show -json` gives it.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::Output;

pub struct Plan {
    pub json: Json,
    /// What `plan` printed.
    pub output: Output,
}

impl Plan {
    #[track_caller]
    pub fn change(&self, address: &str) -> &Json {
        let mut changes = self.json["resource_changes"].as_array().into_iter().flatten();
        &changes.find(|change| change["address"] == address).unwrap_or_else(|| panic!("{address} is not in the plan"))["change"]
    }

    /// `no-op`, `create`, `update`, `delete` or `replace`.
    #[track_caller]
    pub fn action(&self, address: &str) -> &str {
        match self.change(address)["actions"].as_array().unwrap().as_slice() {
            [only] => only.as_str().unwrap(),
            _ => "replace",
        }
    }

    #[track_caller]
    pub fn expect(self, address: &str, action: &str) -> Self {
        assert_eq!(self.action(address), action, "{}", self.output.stdout);
        self
    }

    /// The dotted paths of the values that differ before and after, leaving out what becomes unknown.
    pub fn changed_paths(&self, address: &str) -> BTreeSet<String> {
        let change = self.change(address);
        let mut paths = BTreeSet::new();
        compare(&change["before"], &change["after"], &change["after_unknown"], "", &mut paths);
        paths
    }
}

fn compare(before: &Json, after: &Json, unknown: &Json, path: &str, paths: &mut BTreeSet<String>) {
    let is_blank =
        |json: &Json| [Json::Null, "".into(), Json::Array(Vec::new()), Json::Object(Default::default())].contains(json);
    if before == after || *unknown == true || is_blank(before) && is_blank(after) {
        return;
    }
    let keys: BTreeSet<_> =
        [before, after].into_iter().filter_map(Json::as_object).flat_map(|object| object.keys()).collect();
    let length = [before, after].into_iter().filter_map(Json::as_array).map(Vec::len).max().unwrap_or(0);
    for key in &keys {
        compare(&before[key], &after[key], &unknown[key], format!("{path}.{key}").trim_start_matches('.'), paths);
    }
    (0..length).for_each(|index| compare(&before[index], &after[index], &unknown[index], path, paths));
    if keys.is_empty() && length == 0 {
        paths.insert(path.to_owned());
    }
}
