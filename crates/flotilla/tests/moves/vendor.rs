//! The comparison with the real oci provider, and `differences.json`, which lists where Flotilla differs on purpose.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use flotilla_testkit::Json;
use flotilla_testkit::tools::{self, VENDOR_OCI};
use serde::Deserialize;

use crate::batch::Outcome;
use crate::catalogue::{Catalogue, Move, arguments};
use crate::footprint::{Fields, differing, field_name};
use crate::guide::{self, Guide};
use crate::rule;

/// The list leaves it out of the names of types.
pub const PREFIX: &str = "oci_containerengine_";

/// One row of the manual's table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kept {
    pub case: String,
    vendor: String,
    flotilla: String,
    reason: String,
    /// As `<type> <path> <verb>: <difference>`, in which `*` stands for any text.
    pub moves: Vec<String>,
}

pub fn kept() -> Vec<Kept> {
    guide::read("differences.json")
}

/// Whether the release that the tests install has this argument.
fn has(type_name: &str, path: &str) -> bool {
    static SCHEMA: LazyLock<Json> = LazyLock::new(|| tools::recording("oci", "schema.json").parse().unwrap());
    let mut block = &SCHEMA["provider_schemas"][VENDOR_OCI]["resource_schemas"][type_name]["block"];
    for name in path.split('.') {
        if block["attributes"][name].is_object() {
            return true;
        }
        block = &block["block_types"][name]["block"];
    }
    block.is_object()
}

pub fn can_play(step: &Move) -> bool {
    has(step.setting.declaration.name, &step.path)
}

/// Takes the arguments that the vendor's release lacks out of a move's configurations.
pub fn fit(step: &mut Move) {
    let declaration = &step.setting.declaration;
    for path in arguments(&declaration.attributes).iter().filter(|path| !has(declaration.name, path)) {
        step.from = step.from.without(path);
        step.to = step.to.without(path);
    }
}

fn result(outcome: &Outcome) -> &str {
    match outcome {
        Outcome { start_error: Some(_), .. } => "not created",
        Outcome { apply_error: Some(_), .. } => "failed apply",
        _ => &outcome.action,
    }
}

/// Each in a few words that say what Flotilla does, such as `no-op, not replace` or `unknown nodes`.
pub fn differences(theirs: &Outcome, ours: &Outcome) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    if result(theirs) != result(ours) {
        found.insert(format!("{}, not {}", result(ours), result(theirs)));
        return found;
    }
    found.extend(ours.unknown.difference(&theirs.unknown).map(|path| format!("unknown {path}")));
    found.extend(theirs.unknown.difference(&ours.unknown).map(|path| format!("known {path}")));
    let from_the_start = differing(&theirs.created, &ours.created);
    found.extend(from_the_start.iter().map(|path| format!("created {}", field_name(path))));
    let in_the_end = differing(&theirs.after, &ours.after);
    found.extend(in_the_end.difference(&from_the_start).map(|path| format!("object {}", field_name(path))));
    found
}

/// How Flotilla does worse than the vendor, which no entry in the list can allow.
pub fn breach(step: &Move, theirs: &Outcome, ours: &Outcome) -> Option<String> {
    if theirs.start_error.is_some() || ours.start_error.is_some() {
        return None;
    }
    let destroys = |outcome: &Outcome| matches!(outcome.action.as_str(), "replace" | "delete");
    if destroys(ours) && !destroys(theirs) {
        return Some(format!("Flotilla destroys the object, and the vendor's plan is {}", theirs.action));
    }
    // What the vendor changes beside the point of the move, by repeating stale values, is not owed.
    let meant = &differing(&ours.before, &ours.goal) | &differing(&ours.before, &ours.created);
    let owed = &differing(&theirs.before, &theirs.after) & &meant;
    let undone = &owed - &differing(&ours.before, &ours.after);
    let is_silent = !rule::is_announced(step, ours) && ours.apply_error.is_none();
    (is_silent && !undone.is_empty()).then(|| format!("the vendor changes {undone:?}, and Flotilla silently does not"))
}

#[test]
fn the_manual_has_the_list_of_differences() {
    let manual = std::fs::read_to_string(tools::repository().join("docs/platforms/oci.md")).unwrap();
    let row = |kept: &Kept| format!("| {} | {} | {} | {} |\n", kept.case, kept.vendor, kept.flotilla, kept.reason);
    let rows: String = kept().iter().map(row).collect();
    let table = format!("| Edit | The vendor's provider | Flotilla | Why |\n|---|---|---|---|\n{rows}\n");
    assert!(manual.contains(&table), "docs/platforms/oci.md must have this table:\n\n{table}");
}

#[test]
fn destroying_more_or_silently_doing_less_is_a_breach() {
    let moves = Catalogue::of(&flotilla_oci::PLATFORM, &Guide::load("oci")).moves;
    let step = moves.iter().find(|step| step.to_string() == "oci_containerengine_cluster name change").unwrap();
    let named = |name: &str| Fields::from([("name".to_owned(), name.into())]);
    let outcome = |action: &str, name: &str, warning: &str| Outcome {
        action: action.into(),
        said: vec![warning.into()],
        created: named("old"),
        before: named("old"),
        goal: named("new"),
        after: named(name),
        ..Outcome::default()
    };
    let judge = |ours: Outcome| breach(step, &outcome("update", "new", ""), &ours).unwrap_or_default();

    assert!(judge(outcome("replace", "new", "")).contains("destroys"));
    assert!(judge(outcome("update", "old", "Changing type does not affect the cluster")).contains("silently"));
    assert_eq!(judge(outcome("update", "old", "Changing name does not affect the cluster")), "");
    assert_eq!(judge(outcome("update", "new", "")), "");
}
