//! What a command with `-json` said about each copy.

use std::collections::BTreeMap;
use std::time::Duration;

use flotilla_testkit::{Json, Project};

/// One command works on a whole batch, and the vendor's provider waits out its retries.
const PATIENCE: Duration = Duration::from_mins(10);

/// Each map is by the label of a copy.
#[derive(Default)]
pub struct Report {
    /// `create`, `update`, `replace` or `delete`. A copy for which nothing is planned is absent.
    pub actions: BTreeMap<String, String>,
    pub errors: BTreeMap<String, Vec<String>>,
    pub warnings: BTreeMap<String, Vec<String>>,
}

impl Report {
    pub fn of(project: &Project, command: &str, arguments: &str) -> Self {
        let output = project.start(format!("{command} -json -parallelism=64 {arguments}").trim()).wait_for(PATIENCE);
        let mut report = Self::default();
        for message in output.stdout.lines().filter_map(|line| line.parse::<Json>().ok()) {
            let text = |pointer| message.pointer(pointer).and_then(Json::as_str).unwrap_or_default().to_owned();
            if message["type"] == "planned_change" {
                report.actions.insert(text("/change/resource/resource_name"), text("/change/action"));
            } else if message["type"] == "diagnostic" {
                let file = text("/diagnostic/range/filename");
                let address = text("/diagnostic/address");
                let label = file.strip_suffix(".tf").or(address.rsplit('.').next()).unwrap_or_default();
                let said = if message["@level"] == "error" { &mut report.errors } else { &mut report.warnings };
                let words = format!("{}: {}", text("/diagnostic/summary"), text("/diagnostic/detail"));
                said.entry(label.to_owned()).or_default().push(words.replace('\n', " "));
            }
        }
        assert_eq!(output.code == Some(0), report.errors.is_empty(), "{}{}", output.stdout, output.stderr);
        report
    }
}
