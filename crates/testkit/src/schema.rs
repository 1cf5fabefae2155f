//! Comparing a served schema with a vendor's, both as `providers schema -json` gives them.

use serde_json::Value as Json;

use crate::Project;

impl Project {
    /// The schema of the one provider that the configuration requires.
    pub fn schema(&self) -> Json {
        let all: Json = serde_json::from_str(&self.run("providers schema -json").succeeded().stdout).unwrap();
        all["provider_schemas"].as_object().unwrap().values().next().unwrap().clone()
    }
}

/// Where `ours` lacks something of `theirs`, or has it with another type, flag or limit. Each is a schema with a
/// `version` and a `block`. What `ours` adds is no difference.
pub fn schema_differences(ours: &Json, theirs: &Json) -> Vec<String> {
    assert!(theirs["block"].is_object(), "there is no schema to compare with");
    let mut found = Vec::new();
    compare(ours, theirs, &["version"], "", &mut found);
    compare_blocks(&ours["block"], &theirs["block"], "", &mut found);
    found
}

fn compare(ours: &Json, theirs: &Json, facts: &[&str], path: &str, found: &mut Vec<String>) {
    let is_blank = |fact: &Json| fact.is_null() || *fact == false || *fact == 0;
    if ours.is_null() {
        return found.push(format!("{path}: missing"));
    }
    let differs =
        |fact: &&&str| !(covers(&ours[fact], &theirs[fact]) || is_blank(&ours[fact]) && is_blank(&theirs[fact]));
    found.extend(facts.iter().filter(differs).map(|fact| format!("{path}: {fact}")));
}

/// Equal, except that an object type may have further members.
fn covers(ours: &Json, theirs: &Json) -> bool {
    match (ours, theirs) {
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| covers(a, b))
        }
        (Json::Object(_), Json::Object(members)) => members.iter().all(|(name, member)| covers(&ours[name], member)),
        _ => ours == theirs,
    }
}

fn compare_blocks(ours: &Json, theirs: &Json, prefix: &str, found: &mut Vec<String>) {
    for (name, attribute) in theirs["attributes"].as_object().into_iter().flatten() {
        let facts = ["type", "required", "optional", "computed", "sensitive", "deprecated"];
        compare(&ours["attributes"][name], attribute, &facts, &format!("{prefix}{name}"), found);
    }
    for (name, block) in theirs["block_types"].as_object().into_iter().flatten() {
        let own = &ours["block_types"][name];
        compare(own, block, &["nesting_mode", "min_items", "max_items"], &format!("{prefix}{name}"), found);
        compare_blocks(&own["block"], &block["block"], &format!("{prefix}{name}."), found);
    }
}
