//! `nirmata_cluster`.

use std::time::{Duration, Instant};

use flotilla_engine::net::Method;
use flotilla_engine::schema::{Declaration, Integer, Text, at_least, map, optional, setting};
use flotilla_engine::{
    Cause, Change, Context, Error, Id, Json, Object, Progress, Resource, Result, Review, Started, Value, async_trait,
    json,
};

use super::{Mode, SET_AT_CREATION, node_pools, status, type_of, update_labels};
use crate::api::{Api, LISTING_LAG, has_ended};
use crate::client::Nirmata;

use crate::model::{ADD_ON, CLUSTER, CLUSTER_TYPE, NODE_POOL, text, with};

const MODE: Mode = Mode::Managed;
const STAGE_MINUTES: &str = "creation_timeout_minutes";
const DEFAULT_STAGE_MINUTES: u64 = 30;
/// The type's add-ons get as long to appear as the cluster took, within these bounds.
const ADD_ON_PATIENCE: (Duration, Duration) = (Duration::from_secs(2), Duration::from_mins(5));

pub struct ManagedCluster;

#[async_trait]
impl Resource<Nirmata> for ManagedCluster {
    fn declare(&self) -> Declaration {
        let settings = |name, description| optional(name, map(Text), SET_AT_CREATION, description);
        let limit = "The minutes allowed for the cluster to become ready, and again for its configuration; 30 if \
            omitted. `timeouts.create` takes its place.";
        let own = vec![
            node_pools::declare(),
            optional("override_credentials", Text, SET_AT_CREATION, "Cloud credentials to use in place of the type's.")
                .wire("credentialsSelector"),
            settings("system_metadata", "Entries for the cluster's system metadata.").wire("config.systemMetadata"),
            settings("cluster_field_override", "Values for the cluster fields that the type leaves open.")
                .wire("config.overrideValues.cluster"),
            settings("nodepool_field_override", "Values for the node pool fields that the type leaves open.")
                .wire("config.overrideValues.nodePool"),
            setting(STAGE_MINUTES, Integer, limit).check(at_least(0)),
        ];
        let description = "A cluster that Nirmata builds in a cloud, from a cluster type.";
        // The default for a create is only a backstop behind the limit of each stage.
        Declaration::resource(MODE.type_name(), "cluster", description, [MODE.attributes(), own].concat())
            .timeouts(24 * 60, 20, 60)
            .imported_by("<UUID>")
            .listed_within(LISTING_LAG)
            .with_nodes(node_pools::node_count)
    }

    async fn create(&self, nirmata: &Nirmata, context: &Context, new: &Change<'_>) -> Result<Started> {
        let api = nirmata.api(context);
        let kind = type_of(api, &new.wanted).await?;
        // A type of the wrong mode has no pools either, and the mode is the cause to report.
        let (request, pools) =
            tokio::join!(MODE.request(api, &kind, new), node_pools::request(api, &kind, &new.wanted));
        let (request, pools) = (request?, pools?);
        api.call(Method::POST, CLUSTER, &[]).json(&with(request, json!({"nodePools": pools}))).create().await
    }

    async fn finish(&self, nirmata: &Nirmata, context: &Context, cluster: &Object, _: &Change<'_>) -> Result<()> {
        let (api, began) = (nirmata.api(context), Instant::now());
        let prescribed = async { api.below(CLUSTER_TYPE, &type_of(api, &cluster.values).await?.id, "AddOnSpec").await };
        let (ready, prescribed) = tokio::join!(await_stage(api, cluster, "state", "ready"), prescribed);
        let wanted = ready.and(prescribed)?.len();
        await_add_ons(api, cluster, wanted, began.elapsed().clamp(ADD_ON_PATIENCE.0, ADD_ON_PATIENCE.1)).await?;
        let configured = await_stage(api, cluster, "configurationState", "completed").await?;
        nirmata.recent.note_settled(configured);
        Ok(())
    }

    async fn read(&self, nirmata: &Nirmata, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        let api = nirmata.api(context);
        let tree = api.tree(CLUSTER, &cluster.id, ["ClusterConfig", NODE_POOL.name]).await?;
        let Some((found, [configs, pools])) = tree.filter(|(found, _)| !has_ended(found)) else { return Ok(None) };
        let found = MODE.shown(api, cluster, found, configs).await?;
        Ok(Some(with(found, json!({"nodePools": node_pools::shown(cluster, pools)}))))
    }

    async fn update(&self, nirmata: &Nirmata, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        update_labels(nirmata.api(context), cluster, change).await?;
        node_pools::update(nirmata.api(context), cluster, change).await
    }

    async fn delete(&self, nirmata: &Nirmata, context: &Context, cluster: &Object) -> Result<()> {
        MODE.delete(nirmata.api(context), cluster).await
    }

    async fn namesakes(&self, nirmata: &Nirmata, context: &Context, values: &Value) -> Result<Vec<Id>> {
        nirmata.api(context).namesakes(CLUSTER, values).await
    }

    async fn list(&self, nirmata: &Nirmata, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        MODE.list(nirmata.api(context)).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        super::review(plan);
        node_pools::review(plan);
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        MODE.review_destroy(plan);
    }

    fn ailments(&self, cluster: &Json) -> Vec<String> {
        super::ailments(cluster)
    }
}

/// The minutes that one stage of a create may take, unless `timeouts.create` limits the whole.
fn stage_minutes(values: &Value) -> Option<u64> {
    let given = values[STAGE_MINUTES].as_i64().and_then(|minutes| u64::try_from(minutes).ok());
    let minutes = given.filter(|minutes| *minutes > 0).unwrap_or(DEFAULT_STAGE_MINUTES);
    values["timeouts"]["create"].text().is_none().then_some(minutes)
}

async fn await_stage(api: Api<'_>, cluster: &Object, field: &str, goal: &str) -> Result<Json> {
    let (began, limit) = (Instant::now(), stage_minutes(&cluster.values));
    let nodes = node_pools::node_count(&cluster.values).unwrap_or_default();
    let overdue = || limit.filter(|minutes| began.elapsed().as_secs() / 60 >= *minutes);
    let look = || async {
        let current = api.watch(CLUSTER, &cluster.id).await;
        let current =
            current.map_err(|error| if overdue().is_some() { error.because(Cause::TimedOut) } else { error })?;
        let status = format!("{} ({nodes} nodes wanted)", status(&current));
        if current[field] == goal {
            Ok(Progress::Done(current))
        } else if text(&current, field) == "failed" || has_ended(&current) {
            Err(Error::new(format!("The cluster failed: {status}.")))
        } else if let Some(minutes) = overdue() {
            let message = format!("Its {field} did not become {goal} within {minutes}m ({STAGE_MINUTES}).");
            Err(Error::new(message).noting(format!("Last status: {status}")).because(Cause::TimedOut))
        } else {
            Ok(Progress::Pending(status))
        }
    };
    api.context.wait(look).await
}

/// Waits for the add-ons that the type prescribes. That some stay away is no reason to taint a working cluster.
async fn await_add_ons(api: Api<'_>, cluster: &Object, wanted: usize, patience: Duration) -> Result<()> {
    let began = Instant::now();
    let look = || async {
        let present = api.below(CLUSTER, cluster.id.as_str(), ADD_ON.name).await?.len();
        let status = format!("{present} of the type's {wanted} add-ons are on the cluster");
        if present < wanted && began.elapsed() < patience {
            return Ok(Progress::Pending(status));
        } else if present < wanted {
            api.context.warn("The new cluster lacks add-ons", format!("Only {status}. Look at it in Nirmata."));
        }
        Ok(Progress::Done(()))
    };
    api.context.wait(look).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_has_thirty_minutes_unless_the_configuration_says_otherwise() {
        let minutes = |values: Json| stage_minutes(&Value::from(&values));
        assert_eq!(minutes(json!({STAGE_MINUTES: 0})), Some(30));
        assert_eq!(minutes(json!({STAGE_MINUTES: 90})), Some(90));
        assert_eq!(minutes(json!({STAGE_MINUTES: 90, "timeouts": {"create": "2h"}})), None);
    }
}
