//! Tasks, through which the container service carries out most changes.

use flotilla_engine::documents::{items, text};
use flotilla_engine::net::Method;
use flotilla_engine::{Context, Error, Json, OperationId, Outcome, Report, Result};

use crate::client::Alicloud;
use crate::documents::reason_in;

const FAILURES: [&str; 4] = ["fail", "failed", "canceled", "cancelled"];

pub fn named_in(reply: &Json) -> Option<OperationId> {
    OperationId::from_json(&reply["task_id"])
}

/// The task's own error is often a summary, and the cause is in a stage or an event.
fn reasons_of(task: &Json) -> Vec<String> {
    let is_among =
        |word: &Json, words: &[&str]| words.contains(&text(word).unwrap_or_default().to_lowercase().as_str());
    let stages = items(&task["stages"]).iter().filter(|stage| is_among(&stage["state"], &FAILURES));
    let events = items(&task["events"]).iter().filter(|event| is_among(&event["level"], &["warn", "warning", "error"]));
    let mut reasons = Vec::new();
    for reason in [&task["error"]].into_iter().chain(stages).chain(events).filter_map(reason_in) {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    let failed = items(&task["task_result"]).iter().filter(|result| is_among(&result["status"], &FAILURES));
    let failed: Vec<_> = failed.filter_map(|result| text(&result["data"])).collect();
    if !failed.is_empty() {
        reasons.push(format!("It failed for {}.", failed.join(", ")));
    }
    reasons
}

pub async fn poll(cloud: &Alicloud, context: &Context, id: &OperationId) -> Result<Report> {
    let response = cloud.cs(context, "DescribeTaskInfo", Method::GET, &["tasks", id.as_str()]).send().await?;
    let task = response.json()?;
    let outcome = match text(&task["state"]).ok_or_else(|| response.garbled("is not a task"))? {
        "success" => Outcome::Succeeded,
        state if FAILURES.contains(&state) => {
            let reasons = reasons_of(&task);
            let reason = if reasons.is_empty() { "no reason given".into() } else { reasons.join("\n") };
            Outcome::Failed(Error::new(format!("Task {id} failed: {reason}")))
        }
        state => Outcome::Running(format!("task {id} is at {}", text(&task["current_stage"]).unwrap_or(state))),
    };
    Ok(Report { object: None, outcome })
}
