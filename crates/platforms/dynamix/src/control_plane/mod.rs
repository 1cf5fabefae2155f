//! `dynamix_k8s_cp`.

mod declaration;
mod edits;
mod plan;
mod power;
mod scaffold;
mod sysctl;

use flotilla_engine::documents::put;
use flotilla_engine::schema::Declaration;
use flotilla_engine::{
    Change, Context, Error, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait, json,
};

use self::power::Power;
use crate::client::{Answer, Dynamix, LISTING_LAG};
use crate::cluster::{self, Cluster};
use crate::form::Form;
use crate::status::{self, Status};
use crate::{nodes, results, task};

pub struct ControlPlane;

/// Reads an argument that is true unless it is set to false.
fn is_on(values: &Value, name: &str) -> bool {
    values[name].as_bool() != Some(false)
}

#[async_trait]
impl Resource<Dynamix> for ControlPlane {
    fn declare(&self) -> Declaration {
        let description = "The control plane of a Kubernetes cluster. Its workers are `dynamix_k8s_wg` resources.";
        Declaration::resource("dynamix_k8s_cp", "cluster", description, declaration::attributes())
            .timeouts(60, 30, 30)
            .read_timeout(5)
            .imported_by("<k8s_id>")
            .named_within("rg_id")
            .listed_within(LISTING_LAG)
            .with_nodes(|values| values["num"].as_i64())
    }

    async fn create(&self, dynamix: &Dynamix, context: &Context, new: &Change<'_>) -> Result<Started> {
        let is_set = |name: &str| new.wanted[name].as_bool() == Some(true);
        let mut body = new.body();
        put(&mut body, "extnetOnly", Json::Null);
        let mut form = Form::without_blanks(&body)
            .and("workerGroupName", scaffold::NAME)
            .and("highlyAvailableLB", is_set("ha_mode"))
            .and("extnetOnly", is_set("extnet_only"));
        if !is_on(&new.wanted, "with_lb") {
            form = form.and("withLB", false);
        }
        Ok(match dynamix.call_with(context, "k8s/create", form).begin().await? {
            Answer::Task(task) => task.into(),
            Answer::Done(result) => {
                let id = task::object_in(&result).ok_or_else(|| Error::garbled("The platform named no task."))?;
                Id::new(id.to_string()).into()
            }
        })
    }

    async fn finish(&self, dynamix: &Dynamix, context: &Context, object: &Object, new: &Change<'_>) -> Result<()> {
        let cluster = Cluster::with_id(dynamix, context, &object.id)?;
        let _turn = cluster.take_turn().await;
        // If the task's id was lost with a reply, the status is all that tells when the build is over.
        let is_building = |record: &Json| Status::of(record) == Status::Modeled || status::is_in_motion(record);
        let record = cluster.wait_while(is_building).await?.ok_or_else(|| cluster.missing())?;
        let power = Power::wanted_by(new);
        let record = power.raise(cluster, record, false).await?;
        if let Some(group) = nodes::id_of_group_named(&record, scaffold::NAME) {
            scaffold::remove(cluster, group).await?;
        }
        power.lower(cluster, record).await?;
        results::stamp(context);
        Ok(())
    }

    async fn read(&self, dynamix: &Dynamix, context: &Context, object: &Object) -> Result<Option<Json>> {
        let (cluster, stored) = (Cluster::with_id(dynamix, context, &object.id)?, &object.values);
        let stores_kubeconfig = is_on(stored, "store_kubeconfig");
        let Some(mut reply) = cluster.survey(stores_kubeconfig, nodes::masters_mut).await? else { return Ok(None) };
        if Status::of(&reply) == Status::Deleted && !is_on(stored, "restore") {
            return Ok(None);
        }
        if !stores_kubeconfig {
            context.store("kubeconfig", Value::Null);
        }
        scaffold::forget_if_gone(context, &reply);
        nodes::masters_mut(&mut reply).into_iter().for_each(|masters| nodes::keep_places(masters, stored));
        for (key, value) in arguments_in(context, &reply, object) {
            put(&mut reply, key, value);
        }
        if object.is_import {
            // Left null, these would never show what a configuration that spells them out says.
            let switches = [("enabled", &reply["enabled"]), ("start", &reply["start"]), ("with_lb", &reply["withLb"])];
            switches.into_iter().for_each(|(name, value)| context.store(name, value));
        }
        Ok(Some(reply))
    }

    async fn update(&self, dynamix: &Dynamix, context: &Context, object: &Object, change: &Change<'_>) -> Result<()> {
        let cluster = Cluster::with_id(dynamix, context, &object.id)?;
        let _turn = cluster.take_turn().await;
        let mut record = cluster.at_rest().await?;
        let is_restore = Status::named(change.prior["status"].as_str()).is_binned() && is_on(&change.wanted, "restore");
        if is_restore && Status::of(&record) == Status::Deleted {
            let restore = cluster.call("k8s/restore", json!({}));
            record = cluster.change(restore, |record| Status::of(record) != Status::Deleted).await?;
        }
        if !Status::of(&record).is_whole() {
            let problem = format!("The cluster is {}, so it cannot be changed.", status::in_words(&record));
            return Err(Error::new(problem).advise("Plan again to see what can be done."));
        }
        let power = if is_restore { Power::wanted_by(change) } else { Power::changed_by(change, &record) };
        let record = power.raise(cluster, record, change.touches("num") || sysctl::is_to_be_sent(change)).await?;
        let edited = edits::apply(cluster, &record, change).await;
        // A cluster that was enabled only for these edits is not left so if they fail.
        edited.and(power.lower(cluster, record).await)?;
        results::stamp(context);
        Ok(())
    }

    async fn delete(&self, dynamix: &Dynamix, context: &Context, object: &Object) -> Result<()> {
        let cluster = Cluster::with_id(dynamix, context, &object.id)?;
        let permanently = is_on(&object.values, "permanently");
        let is_left = |record: &Json| permanently || Status::of(record) != Status::Deleted;
        let is_done = || async { Ok(!cluster.settled().await?.as_ref().is_some_and(is_left)) };
        let _turn = cluster.take_turn().await;
        if !is_done().await? {
            cluster.call("k8s/delete", json!({"permanently": permanently})).change(is_done).await?;
            cluster.wait_while(is_left).await?;
        }
        Ok(())
    }

    async fn namesakes(&self, dynamix: &Dynamix, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let (Some(name), Some(group)) = (values["name"].text(), values["rg_id"].as_i64()) else {
            return Ok(Vec::new());
        };
        let items = cluster::live_items(dynamix, context, &json!({"name": name, "rgId": group})).await?;
        let namesakes = items.iter().filter(|item| item["name"] == name && item["rgId"] == group);
        Ok(namesakes.filter_map(|item| Id::from_json(&item["id"])).collect())
    }

    async fn list(&self, dynamix: &Dynamix, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let items = cluster::items_in_scope(dynamix, context, scope).await?;
        Ok(items.iter().filter_map(|item| Id::from_json(&item["id"])).collect())
    }

    fn review(&self, plan: &mut Review<'_>) {
        plan::review(plan);
    }

    fn ailments(&self, survey: &Json) -> Vec<String> {
        if !Status::of(survey).is_whole() {
            // The plan says what becomes of it.
            return Vec::new();
        }
        let is_running = status::is_running(survey);
        let mut ailments = nodes::ailments(nodes::masters(survey), is_running);
        if matches!(survey["techStatus"].as_str(), Some("DOWN" | "PAUSED")) {
            ailments.insert(0, format!("The cluster is {}.", status::in_words(survey)));
        }
        let balancer = &survey["balancer"];
        if balancer["isMissing"] == true {
            ailments.push(format!("The platform does not know its load balancer {}.", survey["lbId"]));
        } else if is_running && matches!(balancer["techStatus"].as_str(), Some("DOWN" | "PAUSED" | "STOPPED")) {
            ailments.push(format!("Its load balancer {} is {}.", survey["lbId"], status::in_words(balancer)));
        }
        ailments
    }

    fn ready_nodes(&self, record: &Json) -> Option<i64> {
        Some(nodes::ready(nodes::masters(record)))
    }

    fn explain(&self, record: &Json) -> Vec<String> {
        [vec![format!("The cluster is {}.", status::in_words(record))], nodes::troubles(nodes::masters(record))]
            .concat()
    }
}

/// The arguments that a survey reveals only indirectly, by wire name. Null means that it does not say.
fn arguments_in(context: &Context, survey: &Json, object: &Object) -> Vec<(&'static str, Json)> {
    let (status, stored) = (Status::of(survey), &object.values);
    // Nothing is going to be done about a cluster that is on its way out for good.
    let is_enabled = status.is_enabled().filter(|_| !status.is_binned() || is_on(stored, "restore"));
    // Disabling may stop the nodes, so a disabled cluster's being stopped says nothing about `start`.
    let is_ambiguous = matches!(status, Status::Disabling | Status::Disabled) && !object.is_import;
    let is_started = status::is_started(survey).filter(|is_started| *is_started || !is_ambiguous);
    // The blanks of a half-built or deleted cluster would read as changes, and some changes replace it.
    let size = |name, value: &Json| {
        let is_untold = results::is_zero(stored, name) || *value == 0 && !status.is_whole();
        if is_untold { Json::Null } else { value.clone() }
    };
    let has_balancer = survey["lbId"].as_i64().map(|id| id > 0).filter(|has_one| *has_one || status.is_whole());
    let mut arguments = vec![
        ("desc", edits::description(context, &survey["item"]["desc"])),
        ("enabled", is_enabled.into()),
        ("start", is_started.filter(|_| is_enabled.is_some()).into()),
        ("extnetId", size("extnet_id", &survey["item"]["extnetId"])),
        ("vinsId", size("vins_id", &survey["item"]["vinsId"])),
        ("withLb", has_balancer.into()),
        ("lbSysctlParams", sysctl::shown(context, object, &survey["balancer"]["sysctlParams"])),
    ];
    arguments.extend(["num", "cpu", "ram", "disk"].map(|name| (name, size(name, &nodes::masters(survey)[name]))));
    arguments
}
