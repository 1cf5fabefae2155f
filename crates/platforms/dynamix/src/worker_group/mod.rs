//! `dynamix_k8s_wg`.

mod declaration;
mod scaling;

use flotilla_engine::schema::{Declaration, Names};
use flotilla_engine::{
    Cause, Change, Client, Context, Error, Id, Json, Object, OperationId, Outcome, Progress, Resource, Result, Review,
    Started, Value, async_trait, json,
};

use self::declaration::MARKS;
use crate::client::{Answer, Dynamix, LISTING_LAG};
use crate::cluster::{self, Cluster, parse_id, put};
use crate::form::Form;
use crate::status::{self, Status};
use crate::{nodes, results, task};

/// Stands for no user data, since the server takes an empty value for a missing one.
const NO_USER_DATA: &str = "{}";
/// The note which says that state has exactly the labels, taints and annotations that the create asked for.
const OWN_MARKS: &str = "own_marks";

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
        let cluster = Cluster::named_in(dynamix, context, &new.wanted)?;
        let _turn = cluster.take_turn().await;
        let record = cluster.at_rest().await?;
        let call = dynamix.call_with(context, "k8s/workersGroupAdd", Form::without_blanks(&new.body()));
        match call.begin().await.map_err(|error| blame_status(error, &record))? {
            Answer::Done(result) => {
                let id = task::object_in(&result).ok_or_else(|| Error::garbled("The platform named no new group."))?;
                Ok(Id::new(id.to_string()).into())
            }
            Answer::Task(task) => made_by(cluster, task, new.wanted["name"].as_str().unwrap_or_default()).await,
        }
    }

    async fn finish(&self, dynamix: &Dynamix, context: &Context, group: &Object, new: &Change<'_>) -> Result<()> {
        let (cluster, id) = (Cluster::named_in(dynamix, context, &new.wanted)?, group_id(group)?);
        scaling::await_nodes(cluster, id, scaling::wanted(new)).await?;
        for name in MARKS.into_iter().filter(|name| new.wanted[*name].is_null()) {
            context.store(name, Value::List(Vec::new()));
        }
        context.set_note(OWN_MARKS, true.into());
        results::stamp(context);
        Ok(())
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, object: &Object) -> Result<Option<Json>> {
        let (id, stored) = (group_id(object)?, &object.values);
        let Some(cluster) = cluster_of(dynamix, context, object).await? else { return Ok(None) };
        let Some(record) = cluster.record().await? else { return Ok(None) };
        let status = Status::of(&record);
        if results::is_import(stored) {
            context.store("id", id.to_string());
        } else if !status.is_whole() {
            // The group comes back with a cluster that is restored, whatever the record shows until then.
            return Ok(Some(json!({
                "id": id, "k8sId": cluster.id, "name": stored["name"].to_json(), "guid": stored["guid"].to_json(),
            })));
        }
        let Some(mut group) = nodes::group_with_id(&record, id).cloned() else { return Ok(None) };
        let user_data = async {
            if stored["cloud_init"].text().is_none() && !results::is_import(stored) {
                return Ok(None);
            }
            let text = cluster.call("k8s/getWorkerNodesMetaData", json!({"workersGroupId": id})).text().await?;
            Ok(Some(if text.trim() == NO_USER_DATA { String::new() } else { text }))
        };
        let (user_data, ()) = tokio::try_join!(user_data, nodes::add_addresses(cluster, vec![&mut group]))?;
        put(&mut group, "userData", user_data);
        put(&mut group, "k8sId", cluster.id);
        // No call changes the marks, so a difference could only be the platform's own additions.
        let marks = MARKS.into_iter().filter(|name| !stored[*name].is_null());
        for untold in marks.chain(results::is_zero(stored, "disk").then_some("disk")) {
            put(&mut group, untold, Json::Null);
        }
        Ok(Some(group))
    }

    async fn update(&self, dynamix: &Dynamix, context: &Context, group: &Object, change: &Change<'_>) -> Result<()> {
        let (cluster, id) = (Cluster::named_in(dynamix, context, &group.values)?, group_id(group)?);
        let _turn = cluster.take_turn().await;
        let record = cluster.at_rest().await?;
        let edits = async {
            // This comes first, so that new nodes start with it.
            if change.touches("cloud_init") {
                let text = change.wanted["cloud_init"].text().unwrap_or(NO_USER_DATA);
                let parameters = json!({"workersGroupId": id, "userData": text});
                cluster.call("k8s/updateWorkerNodesMetaData", parameters).set().await?;
            }
            if change.touches("num") { scaling::resize(cluster, &record, id, change).await } else { Ok(()) }
        };
        edits.await.map_err(|error| blame_status(error, &record))?;
        results::stamp(context);
        Ok(())
    }

    async fn delete(&self, dynamix: &Dynamix, context: &Context, group: &Object) -> Result<()> {
        let (cluster, id) = (Cluster::named_in(dynamix, context, &group.values)?, group_id(group)?);
        let _turn = cluster.take_turn().await;
        let is_gone = |record: &Json| nodes::group_with_id(record, id).is_none();
        let Some(record) = cluster.settled().await?.filter(|record| !is_gone(record)) else { return Ok(()) };
        if Status::of(&record) == Status::Deleted {
            let detail = "It has left state, and comes back with the cluster if that is restored.";
            context.warn(format!("Worker group {id} is in the recycle bin with cluster {}", cluster.id), detail);
            return Ok(());
        }
        let call = cluster.call("k8s/workersGroupDelete", json!({"workersGroupId": id}));
        cluster.change(call, is_gone).await.map(drop).map_err(|error| blame_status(error, &record))
    }

    async fn namesakes(&self, dynamix: &Dynamix, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let (Some(name), Some(id)) = (values["name"].text(), values["k8s_id"].as_i64()) else { return Ok(Vec::new()) };
        let record = Cluster { dynamix, context, id }.record().await?.unwrap_or_default();
        Ok(nodes::id_of_group_named(&record, name).map(|id| Id::new(id.to_string())).into_iter().collect())
    }

    async fn list(&self, dynamix: &Dynamix, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for item in cluster::items_in_scope(dynamix, context, scope).await? {
            let groups = nodes::items(&item["workersGroups"]).iter();
            ids.extend(groups.map(|group| Id::new(format!("{}#{}", group["id"], item["id"]))));
        }
        Ok(ids)
    }

    fn review(&self, plan: &mut Review<'_>) {
        // State that Flotilla did not write has the platform's own labels among the user's.
        if plan.is_create() || plan.note(OWN_MARKS).is_some() {
            return;
        }
        for name in MARKS {
            let (before, after) = (plan.prior[name].items(), &plan.wanted[name]);
            if plan.touches(name) && after.is_wholly_known() && after.items().iter().all(|mark| before.contains(mark)) {
                let detail = "The platform may have added those, so the group stays. To be rid of them, taint it.";
                plan.warn(name, format!("The worker group has more {name} than are configured"), detail);
                plan.only_store(name);
            }
        }
    }

    fn ready_nodes(&self, group: &Json) -> Option<i64> {
        Some(nodes::ready(group))
    }

    fn explain(&self, group: &Json) -> Vec<String> {
        nodes::troubles(group)
    }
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
            let has_it = |item: &&Json| nodes::items(&item["workersGroups"]).iter().any(|group| group["id"] == wanted);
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
async fn made_by(cluster: Cluster<'_>, task: OperationId, name: &str) -> Result<Started> {
    let look = || async {
        Ok(match cluster.dynamix.poll(cluster.context, &task).await?.outcome {
            Outcome::Running(stage) => Progress::Pending(stage),
            ended => Progress::Done((ended, cluster.existing().await?)),
        })
    };
    // The request was accepted, so no failure to follow it means that nothing was made.
    let (outcome, record) = cluster.context.wait(look).await.map_err(|error| match error.cause() {
        cause @ (Cause::Interrupted | Cause::TimedOut) => error.because(cause),
        _ => error.because(Cause::Unclear),
    })?;
    match (nodes::id_of_group_named(&record, name), outcome) {
        (Some(id), _) => Ok(Started { id: Some(Id::new(id.to_string())), operation: Some(task) }),
        (None, Outcome::Failed(error)) => Err(error),
        (None, _) => Err(Error::garbled(format!("Task {task} has succeeded, but the cluster has no such group."))),
    }
}

fn blame_status(error: Error, record: &Json) -> Error {
    if error.cause() != Cause::Refused || status::is_running(record) {
        return error;
    }
    error.advise(format!("The cluster is {}. Enable and start it, and apply again.", status::in_words(record)))
}
