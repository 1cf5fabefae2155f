//! `dynamix_k8s_wg`.

mod declaration;
mod group;
mod marks;
mod scaling;

use std::sync::Arc;
use std::time::Instant;

use flotilla_engine::documents::{items, put};
use flotilla_engine::schema::{Declaration, Names};
use flotilla_engine::{
    Cause, Change, Context, Error, Id, Json, Object, OperationId, Resource, Result, Review, Started, Value,
    async_trait, json,
};

pub use self::group::Followed;
use self::group::{Group, IS_CLUSTER_RUNNING};
use crate::client::{Answer, Dynamix, LISTING_LAG};
use crate::cluster::{self, Cluster, parse_id};
use crate::form::Form;
use crate::status::Status;
use crate::{nodes, results, task};

/// Stands for no user data, since the server takes an empty value for a missing one.
const NO_USER_DATA: &str = "{}";

pub struct WorkerGroup;

#[async_trait]
impl Resource<Dynamix> for WorkerGroup {
    fn declare(&self) -> Declaration {
        let description = "A group of like worker nodes in a Kubernetes cluster.";
        Declaration::resource("dynamix_k8s_wg", "worker group", description, declaration::attributes())
            .timeouts(60, 60, 30)
            .read_timeout(5)
            .imported_by("<wg_id>#<k8s_id>")
            .names(Names::Unique)
            .named_within("k8s_id")
            .listed_within(LISTING_LAG)
            .with_nodes(|values| values["num"].as_i64())
    }

    async fn create(&self, dynamix: &Dynamix, context: &Context, new: &Change<'_>) -> Result<Started> {
        let group = named_in(dynamix, context, &new.wanted)?;
        let call = dynamix.call_with(context, "k8s/workersGroupAdd", Form::without_blanks(&new.body()));
        let add = || async {
            match call.begin().await? {
                Answer::Done(result) => {
                    let nameless = || Error::garbled("The platform named no new group.");
                    Ok(Id::new(task::object_in(&result).ok_or_else(nameless)?.to_string()).into())
                }
                Answer::Task(task) => made_by(group, task).await,
            }
        };
        group.change(None, add).await
    }

    async fn finish(&self, dynamix: &Dynamix, context: &Context, object: &Object, new: &Change<'_>) -> Result<()> {
        let (group, id) = (named_in(dynamix, context, &new.wanted)?, group_id(object)?);
        scaling::await_nodes(group, id, scaling::wanted(new)).await?;
        marks::note_created(context, &new.wanted);
        results::stamp(context);
        Ok(())
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, object: &Object) -> Result<Option<Json>> {
        let (id, stored) = (group_id(object)?, &object.values);
        let Some(cluster) = cluster_of(dynamix, context, object).await? else { return Ok(None) };
        let began = Instant::now();
        let mut group = match (Group { cluster, name: stored["name"].as_str().unwrap_or_default() }).glimpse(id).await?
        {
            Some(group) => group,
            None => {
                let Some(record) = cluster.record_since(began).await? else { return Ok(None) };
                if !object.is_import && !Status::of(&record).is_whole() {
                    // The group comes back with a cluster that is restored, whatever the record shows until then.
                    return Ok(Some(json!({"id": id, "k8sId": cluster.id})));
                }
                let Some(group) = nodes::find_group(&record, id)? else { return Ok(None) };
                group.clone()
            }
        };
        if object.is_import {
            context.store("id", id.to_string());
        }
        let user_data = async {
            if stored["cloud_init"].text().is_none() && !object.is_import {
                return Ok(None);
            }
            let text = cluster.call("k8s/getWorkerNodesMetaData", json!({"workersGroupId": id})).text().await?;
            Ok(text.map(|text| if text.trim() == NO_USER_DATA { String::new() } else { text }))
        };
        let (user_data, ()) = tokio::try_join!(user_data, nodes::add_addresses(cluster, vec![&mut group]))?;
        put(&mut group, "userData", user_data);
        put(&mut group, "k8sId", cluster.id);
        if results::is_zero(stored, "disk") {
            put(&mut group, "disk", Json::Null);
        }
        marks::hide_platforms_own(context, &mut group, stored);
        nodes::keep_places(&mut group, stored);
        Ok(Some(group))
    }

    async fn update(&self, dynamix: &Dynamix, context: &Context, object: &Object, change: &Change<'_>) -> Result<()> {
        let (group, id) = (named_in(dynamix, context, &object.values)?, group_id(object)?);
        // This comes first, so that new nodes start with it.
        if change.touches("cloud_init") {
            let text = change.wanted["cloud_init"].text().unwrap_or(NO_USER_DATA);
            let parameters = json!({"workersGroupId": id, "userData": text});
            let call = group.cluster.call("k8s/updateWorkerNodesMetaData", parameters);
            group.change(Some(id), || call.clone().set()).await?;
        }
        if change.touches("num") {
            scaling::resize(group, id, change).await?;
        }
        results::stamp(context);
        Ok(())
    }

    async fn delete(&self, dynamix: &Dynamix, context: &Context, object: &Object) -> Result<()> {
        let (group, id) = (named_in(dynamix, context, &object.values)?, group_id(object)?);
        let send = |record: Arc<Json>| async move { send_delete(group.cluster, id, &record).await };
        let was_sent = group.in_turn(Some(id), send).await? == Some(true);
        if was_sent { group.await_removal(id).await } else { Ok(()) }
    }

    async fn namesakes(&self, dynamix: &Dynamix, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let (Some(name), Some(id)) = (values["name"].text(), values["k8s_id"].as_i64()) else { return Ok(Vec::new()) };
        let group = Group { cluster: Cluster { dynamix, context, id }, name };
        Ok(group.id().await?.map(|id| Id::new(id.to_string())).into_iter().collect())
    }

    async fn list(&self, dynamix: &Dynamix, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for item in cluster::items_in_scope(dynamix, context, scope).await? {
            let groups = items(&item["workersGroups"]).iter();
            ids.extend(groups.map(|group| Id::new(format!("{}#{}", group["id"], item["id"]))));
        }
        Ok(ids)
    }

    fn review(&self, plan: &mut Review<'_>) {
        marks::review(plan);
        scaling::review(plan);
        results::warn_if_zeroed(plan, "disk");
    }

    fn ailments(&self, group: &Json) -> Vec<String> {
        nodes::ailments(group, group[IS_CLUSTER_RUNNING] == true)
    }

    fn ready_nodes(&self, group: &Json) -> Option<i64> {
        Some(nodes::ready(group))
    }

    fn explain(&self, group: &Json) -> Vec<String> {
        nodes::troubles(group)
    }
}

/// Asks the platform to delete a group. `false` if there is nothing to wait for.
async fn send_delete(cluster: Cluster<'_>, id: i64, record: &Json) -> Result<bool> {
    let status = Status::of(record);
    let group = if status.is_whole() { nodes::find_group(record, id)? } else { nodes::group_with_id(record, id) };
    if group.is_none() {
        return Ok(false);
    }
    if status == Status::Deleted {
        let detail = "It has left state, and comes back with the cluster if that is restored.";
        cluster.context.warn(format!("Worker group {id} is in the recycle bin with cluster {}", cluster.id), detail);
        return Ok(false);
    }
    let is_gone = || async { Ok(nodes::find_group(&cluster.at_rest().await?, id)?.is_none()) };
    match cluster.call("k8s/workersGroupDelete", json!({"workersGroupId": id})).change(is_gone).await {
        // The group is destroyed before its cluster, and must not stand in the way.
        Err(error) if status == Status::Modeled && error.cause() == Cause::Refused => {
            let detail = format!("{}\nThe group has left state, and goes when the cluster does.", error.message());
            cluster.context.warn(format!("Worker group {id} stays in the unbuilt cluster {}", cluster.id), detail);
            Ok(false)
        }
        outcome => outcome.map(|()| true),
    }
}

fn named_in<'a>(dynamix: &'a Dynamix, context: &'a Context, values: &'a Value) -> Result<Group<'a>> {
    let name = values["name"].as_str().unwrap_or_default();
    Ok(Group { cluster: Cluster::named_in(dynamix, context, values)?, name })
}

/// An import id has the cluster's id after the group's.
fn group_id(group: &Object) -> Result<i64> {
    parse_id(group.id.as_str().split('#').next().unwrap_or_default(), "worker group")
}

async fn cluster_of<'a>(dynamix: &'a Dynamix, context: &'a Context, group: &Object) -> Result<Option<Cluster<'a>>> {
    let id = match (group.values["k8s_id"].as_i64(), group.id.as_str().split_once('#')) {
        (Some(id), _) => Some(id),
        (None, Some((_, id))) => Some(parse_id(id, "cluster")?),
        (None, None) => {
            let wanted = group_id(group)?;
            let has_it = |item: &&Json| items(&item["workersGroups"]).iter().any(|group| group["id"] == wanted);
            cluster::live_items(dynamix, context, &json!({}))
                .await?
                .iter()
                .find(has_it)
                .and_then(|item| item["id"].as_i64())
        }
    };
    Ok(id.map(|id| Cluster { dynamix, context, id }))
}

/// Waits for the task with which a later release answers, so that the cluster's turn lasts until it ends. Its result
/// is not known to be the group's id, so the name finds the group. The engine then judges the task.
async fn made_by(group: Group<'_>, task: OperationId) -> Result<Started> {
    let Cluster { dynamix, context, .. } = group.cluster;
    let ended = async { Ok::<_, Error>((context.outcome_of(dynamix, &task, |_| {}).await?, group.id().await?)) };
    // The request was accepted, so no failure to follow it means that nothing was made.
    let (outcome, id) = ended.await.map_err(|error| match error.cause() {
        cause @ (Cause::Interrupted | Cause::TimedOut) => error.because(cause),
        _ => error.because(Cause::Unclear),
    })?;
    match (id, outcome) {
        (Some(id), _) => Ok(Started { id: Some(Id::new(id.to_string())), operation: Some(task) }),
        (None, Err(error)) => Err(error),
        (None, Ok(())) => Err(Error::garbled(format!("Task {task} has succeeded, but the cluster has no such group."))),
    }
}
