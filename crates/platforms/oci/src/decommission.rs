//! `oci_containerengine_cluster_public_api_endpoint_decommission_manager`.

use flotilla_engine::net::{Method, Response};
use flotilla_engine::schema::*;
use flotilla_engine::{
    Change, Context, Error, Id, Json, Object, Progress, Resource, Result, Review, Started, Value, async_trait, json,
};

use crate::client::{Call, Oci};
use crate::cluster::CLUSTERS;
use crate::formats::{delay, hashed_id};

const SWITCH: &str = "is_public_api_endpoint_decommissioned";
const DELAY: &str = "rollback_deadline_delay";
/// The status once the deadline for a rollback has passed, and the note that remembers it for the plan.
const FINALIZED: &str = "FINALIZED";
const TOO_LATE: &str = "The deadline for rolling the decommission back has passed.";

pub struct DecommissionManager;

fn is_decommissioned(status: &str) -> bool {
    matches!(status, "DECOMMISSIONED" | "ROLLING_BACK" | "ROLLBACK_FAILED" | "COMPLETED" | FINALIZED)
}

fn cluster_of(values: &Value) -> &str {
    values["cluster_id"].as_str().unwrap_or_default()
}

fn status_call<'a>(oci: &'a Oci, context: &'a Context, cluster: &'a str) -> Call<'a> {
    oci.get(context, &[CLUSTERS.0, cluster, "publicApiEndpointDecommissionStatus"])
}

fn status_in(response: &Response) -> Result<String> {
    response.json()?["status"].as_str().map(str::to_owned).ok_or_else(|| response.garbled("has no status"))
}

#[async_trait]
impl Resource<Oci> for DecommissionManager {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            required("cluster_id", Text, Replace, "A cluster that has been migrated to its VCN.").local(),
            required(SWITCH, Bool, Update, "`true` takes the old public endpoint away, and `false` brings it back.")
                .not_in_body()
                .read_from("status")
                .decoded(|status| Some(is_decommissioned(status.as_str()?).into())),
            delay(optional(DELAY, Text, Update, "How much longer, such as `P7D`, a rollback stays possible."), 30)
                .local(),
        ];
        Declaration::resource(
            "oci_containerengine_cluster_public_api_endpoint_decommission_manager",
            "decommission of the public endpoint",
            "Takes away a migrated cluster's old public endpoint, or brings it back. Destroying it does nothing.",
            attributes,
        )
        .timeouts(60, 60, 60)
        .not_importable()
        .labelled_by("cluster_id")
        .created_with_token()
    }

    /// There is no object to make. What has to be sent depends on the cluster's status, and `finish` sees to it.
    async fn create(&self, _: &Oci, _: &Context, new: &Change<'_>) -> Result<Started> {
        Ok(Id::new(hashed_id("ContainerengineClusterPublicApiEndpointDecommissionManagerResource", &new.wanted)).into())
    }

    async fn finish(&self, oci: &Oci, context: &Context, manager: &Object, new: &Change<'_>) -> Result<()> {
        self.update(oci, context, manager, new).await
    }

    async fn read(&self, oci: &Oci, context: &Context, manager: &Object) -> Result<Option<Json>> {
        let call = status_call(oci, context, cluster_of(&manager.values));
        let Some(response) = call.unless_gone().await? else { return Ok(None) };
        let status = status_in(&response)?;
        context.set_note(FINALIZED, (status == FINALIZED).then_some(true).into());
        Ok(Some(json!({"status": status})))
    }

    async fn update(&self, oci: &Oci, context: &Context, _: &Object, change: &Change<'_>) -> Result<()> {
        let (cluster, is_wanted) = (cluster_of(&change.wanted), change.wanted[SWITCH].as_bool() == Some(true));
        let post = |action| oci.call(context, Method::POST, &[CLUSTERS.0, cluster, "actions", action]);
        let settled = || async {
            Ok(match status_in(&status_call(oci, context, cluster).send().await?)?.as_str() {
                passing @ ("IN_PROGRESS" | "ROLLING_BACK") => Progress::Pending(format!("it is {passing}")),
                status => Progress::Done(status.to_owned()),
            })
        };
        let status = context.wait(settled).await?;
        match (is_decommissioned(&status), is_wanted) {
            (false, true) => post("startPublicApiEndpointDecommission").with_new_token()?.complete().await?,
            (true, false) if status == FINALIZED => {
                return Err(Error::new(TOO_LATE).advise(format!("Set {SWITCH} = true.")));
            }
            (true, false) => post("rollbackPublicApiEndpointDecommission").with_new_token()?.complete().await?,
            _ => {}
        }
        if let Some(delay) = change.wanted[DELAY].text().filter(|_| change.touches(DELAY) || change.touches(SWITCH)) {
            // Each extension adds to the last, so recovery must not make a second one.
            let extension = post("extendEndpointDecommissionRollbackDeadline");
            let extension =
                if context.token().is_empty() { extension.with_new_token()? } else { extension.with_create_token() };
            if status != FINALIZED {
                extension.body(&json!({"rollbackDeadlineDelay": delay})).send().await?;
            } else if change.touches(DELAY) {
                context.warn(format!("{DELAY} has no effect"), TOO_LATE);
            }
        }
        Ok(())
    }

    async fn delete(&self, _: &Oci, _: &Context, _: &Object) -> Result<()> {
        Ok(())
    }

    async fn namesakes(&self, _: &Oci, _: &Context, _: &Value) -> Result<Vec<Id>> {
        Ok(Vec::new())
    }

    fn review(&self, plan: &mut Review<'_>) {
        if plan.wanted[SWITCH].as_bool() != Some(false) {
            return;
        }
        if plan.wanted[DELAY].text().is_some() {
            let detail = format!("There is no deadline while {SWITCH} is false. Remove {DELAY}.");
            plan.refuse(DELAY, format!("{DELAY} needs a decommissioned endpoint"), detail);
        } else if plan.note(FINALIZED).is_some() && !plan.is_replacement() {
            let detail = format!("{TOO_LATE} Set {SWITCH} = true, which sends nothing.");
            plan.refuse(SWITCH, "The public endpoint cannot come back", detail);
        }
    }
}
