//! Tasks: the platform's asynchronous operations.

use flotilla_engine::{Error, Id, Json, OperationId, Outcome, Report, Result};

pub fn report(task: &OperationId, record: &Json) -> Result<Report> {
    let text = |field: &str| record[field].as_str().filter(|text| !text.is_empty());
    let malformed = || Error::garbled(format!("The platform's record of task {task} does not say if it is complete."));
    let outcome = if !record["completed"].as_bool().ok_or_else(malformed)? {
        Outcome::Running(format!("{} (task {task})", text("stage").or(text("status")).unwrap_or("running")))
    } else if text("error").is_some() || text("status") == Some("ERROR") {
        Outcome::Failed(Error::new(format!("Task {task} failed: {}", text("error").unwrap_or("no reason given"))))
    } else {
        Outcome::Succeeded
    };
    Ok(Report { object: object_in(&record["result"]).map(|id| Id::new(id.to_string())), outcome })
}

/// The id in a result, which releases give as a number or as digits, bare, first in an array or under `id`.
pub fn object_in(result: &Json) -> Option<i64> {
    let id = result.get(0).or(result.get("id")).unwrap_or(result);
    id.as_i64().or_else(|| id.as_str()?.parse().ok()).filter(|id| *id > 0)
}

#[cfg(test)]
mod tests {
    use flotilla_engine::json;

    use super::*;

    fn look(record: Json) -> Result<Report> {
        report(&OperationId::new("t-1"), &record)
    }

    #[test]
    fn no_shape_of_result_breaks_polling() {
        let naming = [json!(42), json!("42"), json!([42, "demo"]), json!(["42"]), json!({"id": 42})];
        let nameless = [json!(""), json!([]), json!(null), json!(true), json!(0), json!("done"), json!([[42]])];
        let cases = naming.map(|result| (result, Some(Id::new("42")))).into_iter();
        for (result, id) in cases.chain(nameless.map(|result| (result, None))) {
            let report = look(json!({"completed": true, "error": "", "result": result})).unwrap();
            assert!(matches!(report.outcome, Outcome::Succeeded) && report.object == id, "{result}");
        }
    }

    #[test]
    fn a_failure_needs_no_reason_and_a_record_without_a_verdict_is_no_success() {
        assert!(matches!(look(json!({"completed": true, "status": "ERROR"})).unwrap().outcome, Outcome::Failed(_)));
        assert!(look(json!({"result": 42})).is_err());
    }
}
