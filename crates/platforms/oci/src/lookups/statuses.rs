//! How a cluster's long procedures and its work requests are getting on.

use flotilla_engine::schema::*;

use super::Source;
use super::source::{argument, cluster_id, compartment, text};
use crate::formats::time;

pub fn all() -> Vec<Source> {
    procedures()
        .into_iter()
        .map(|source| source.with([cluster_id()]))
        .chain(entries())
        .chain([work_requests()])
        .collect()
}

fn procedures() -> [Source; 3] {
    [
        Source::new(
            "oci_containerengine_cluster_credential_rotation_status",
            "status of credential rotation",
            "How far the rotation of a cluster's credentials has come.",
            "clusters/{cluster_id}/credentialRotationStatus",
        )
        .with([
            text("status", "`IN_PROGRESS`, `WAITING` or `COMPLETED`."),
            text("status_details", "The stage, such as `NEW_CREDENTIALS_ISSUED`."),
            time("time_auto_completion_scheduled", "When the service completes the rotation by itself."),
        ]),
        Source::new(
            "oci_containerengine_migrate_to_native_vcn_status",
            "status of the migration",
            "How far the move of a cluster's endpoint into its VCN has come.",
            "clusters/{cluster_id}/migrateToNativeVcnStatus",
        )
        .with([
            text("state", "The stage, from `NOT_STARTED` to `COMPLETED`."),
            time("time_decommission_scheduled", "When the old endpoint goes away."),
        ]),
        Source::new(
            "oci_containerengine_cluster_public_api_endpoint_decommission_status",
            "status of the decommission",
            "How far the decommission of a cluster's old public endpoint has come.",
            "clusters/{cluster_id}/publicApiEndpointDecommissionStatus",
        )
        .with([
            text("status", "The stage, such as `PENDING`, `DECOMMISSIONED` or `FINALIZED`."),
            time("time_decommission_rollback_deadline", "Until when it can be rolled back."),
        ]),
    ]
}

fn entries() -> [Source; 2] {
    let arguments = || {
        [
            compartment("The work request's compartment."),
            argument("work_request_id", "The work request's id.").required(),
        ]
    };
    [
        Source::new(
            "oci_containerengine_work_request_errors",
            "errors of the work request",
            "The errors of a work request.",
            "workRequests/{work_request_id}/errors",
        )
        .with(arguments())
        .giving_list(
            "work_request_errors",
            [text("code", "The error's code."), text("message", "The error in words."), time("timestamp", "Its time.")],
        ),
        Source::new(
            "oci_containerengine_work_request_log_entries",
            "log of the work request",
            "The log of a work request.",
            "workRequests/{work_request_id}/logs",
        )
        .with(arguments())
        .giving_list(
            "work_request_log_entries",
            [text("message", "What happened."), text("timestamp", "When, as the service wrote it.")],
        ),
    ]
}

fn work_requests() -> Source {
    let resources = objects([
        text("action_type", "What happens to the object."),
        text("entity_type", "The kind of object."),
        text("identifier", "The object's id."),
        text("entity_uri", "The object's path in the API."),
    ]);
    let description = "The work requests of a compartment.";
    Source::new("oci_containerengine_work_requests", "work requests", description, "workRequests")
        .with([
            compartment("The compartment to look in."),
            argument("cluster_id", "Lists only those about this cluster."),
            argument("resource_id", "Lists only those about this object."),
            argument("resource_type", "Lists only those about a `CLUSTER` or a `NODEPOOL`."),
            setting("status", list(Text), "Lists only those with one of these statuses."),
        ])
        .giving_list(
            "work_requests",
            [
                text("id", "The work request's id."),
                text("compartment_id", "Its compartment."),
                text("operation_type", "What it does, such as `CLUSTER_CREATE`."),
                text("status", "How far it has come, such as `SUCCEEDED`."),
                computed("resources", resources, "The objects that it works on."),
                time("time_accepted", "When it was accepted."),
                time("time_started", "When it began."),
                time("time_finished", "When it ended."),
            ],
        )
}
