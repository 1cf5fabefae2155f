//! Tasks, through which the container service carries out most changes.

use flotilla_engine::documents::text;
use flotilla_engine::net::Method;
use flotilla_engine::{Context, Error, Json, OperationId, Outcome, Report, Result};

use crate::client::Alicloud;

pub fn named_in(reply: &Json) -> Option<OperationId> {
    OperationId::from_json(&reply["task_id"])
}

pub async fn poll(cloud: &Alicloud, context: &Context, id: &OperationId) -> Result<Report> {
    let response = cloud.cs(context, "DescribeTaskInfo", Method::GET, &["tasks", id.as_str()]).send().await?;
    let task = response.json()?;
    let outcome = match text(&task["state"]).ok_or_else(|| response.garbled("is not a task"))? {
        "success" => Outcome::Succeeded,
        "fail" | "failed" | "canceled" | "cancelled" => {
            let reasons: Vec<_> = ["code", "message"].iter().filter_map(|field| text(&task["error"][field])).collect();
            let reason = if reasons.is_empty() { "no reason given".into() } else { reasons.join(": ") };
            Outcome::Failed(Error::new(format!("Task {id} failed: {reason}")))
        }
        state => Outcome::Running(format!("task {id} is at {}", text(&task["current_stage"]).unwrap_or(state))),
    };
    Ok(Report { object: None, outcome })
}
