//! Work requests, the service's asynchronous operations.

use flotilla_engine::net::Response;
use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Id, Json, OperationId, Outcome, Report, Result};

use crate::client::Oci;

pub fn named_by(response: &Response) -> Result<OperationId> {
    response
        .header("opc-work-request-id")
        .map(OperationId::new)
        .ok_or_else(|| response.garbled("names no work request"))
}

pub async fn poll(oci: &Oci, context: &Context, id: &OperationId) -> Result<Report> {
    let request = match oci.watch.unfinished(oci, context, id).await {
        Some(listed) => listed,
        None => oci.get(context, &["workRequests", id.as_str()]).json().await?,
    };
    let unstated = || Error::garbled(format!("The platform's reply for work request {id} has no status."));
    // Only the status counts: an entry of a failed request can still say CREATED.
    let outcome = match request["status"].as_str().ok_or_else(unstated)? {
        "SUCCEEDED" => Outcome::Succeeded,
        status @ ("FAILED" | "CANCELED") => Outcome::Failed(failure(oci, context, id, status, &request).await),
        status => Outcome::Running(format!("work request {id} is {status}")),
    };
    oci.watch.note(id, &request, matches!(outcome, Outcome::Running(_))).await;
    Ok(Report { object: subject(&request), outcome })
}

/// The entry for the kind of object that the operation is about. A pool's request lists its cluster too.
fn subject(request: &Json) -> Option<Id> {
    let (kind, _) = request["operationType"].as_str()?.split_once('_')?;
    let is_of_kind =
        |entry: &&Json| entry["entityType"].as_str().is_some_and(|entity| entity.to_uppercase().contains(kind));
    request["resources"].as_array()?.iter().filter(is_of_kind).find_map(|entry| Id::from_json(&entry["identifier"]))
}

async fn failure(oci: &Oci, context: &Context, id: &OperationId, status: &str, request: &Json) -> Error {
    let failure = Error::new(format!("Work request {id} ended as {status}."));
    let errors = oci.get(context, &["workRequests", id.as_str(), "errors"]);
    match errors.query("compartmentId", request["compartmentId"].as_str().unwrap_or_default()).list().await {
        Ok(errors) => errors.iter().map(describe_error).fold(failure, Error::noting),
        Err(error) => failure.noting(format!("Its errors could not be read: {}", error.message())),
    }
}

/// The error that a node or an add-on reports.
pub fn error_shape() -> Shape {
    objects([
        computed("code", Text, "The error's code."),
        computed("message", Text, "The error in words."),
        computed("status", Text, "The HTTP status behind it."),
    ])
}

/// One of the service's `{code, message}` objects, in words.
pub fn describe_error(error: &Json) -> String {
    ["code", "message"].iter().filter_map(|field| error[field].as_str()).collect::<Vec<_>>().join(": ")
}
