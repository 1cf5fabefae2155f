//! One cluster on the platform, as control planes, worker groups and look-ups all reach it.

use std::sync::Arc;
use std::time::Instant;

use flotilla_engine::documents::put;
use flotilla_engine::{Client, Context, Error, Id, Json, Progress, Result, Value, json};
use tokio::sync::OwnedMutexGuard;

use crate::client::{Call, Dynamix, is_not_found};
use crate::form::Form;
use crate::nodes;
use crate::status::{self, Status};

#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub dynamix: &'a Dynamix,
    pub context: &'a Context,
    pub id: i64,
}

pub fn parse_id(text: &str, what: &str) -> Result<i64> {
    let advice = "The platform's ids are positive whole numbers.";
    let id = text.trim().parse().ok().filter(|id| *id > 0);
    id.ok_or_else(|| Error::new(format!("{text:?} is not the id of a {what}.")).advise(advice))
}

/// The list items of the clusters that have not been deleted. The platform's filters may match loosely.
pub async fn live_items(dynamix: &Dynamix, context: &Context, filters: &Json) -> Result<Vec<Json>> {
    let mut items = dynamix.call(context, "k8s/list", filters).whole_list().await?;
    items.retain(|item| !Status::of(item).is_removed());
    Ok(items)
}

/// Like [`live_items`], within the resource group that a user has named, if any.
pub async fn items_in_scope(dynamix: &Dynamix, context: &Context, scope: Option<&str>) -> Result<Vec<Json>> {
    let group = scope.map(|scope| parse_id(scope, "resource group")).transpose()?;
    let mut items = live_items(dynamix, context, &json!({"rgId": group})).await?;
    items.retain(|item| group.is_none_or(|group| item["rgId"] == group));
    Ok(items)
}

impl<'a> Cluster<'a> {
    pub fn with_id(dynamix: &'a Dynamix, context: &'a Context, id: &Id) -> Result<Self> {
        Ok(Self { dynamix, context, id: parse_id(id.as_str(), "cluster")? })
    }

    /// The one that the argument `k8s_id` names.
    pub fn named_in(dynamix: &'a Dynamix, context: &'a Context, values: &Value) -> Result<Self> {
        Self::with_id(dynamix, context, &Id::new(values["k8s_id"].to_json().to_string()))
    }

    /// A call about this cluster, with these further parameters.
    pub fn call(self, path: &'static str, parameters: Json) -> Call<'a> {
        let mut parameters = if let Json::Object(parameters) = parameters { parameters } else { Default::default() };
        parameters.insert("k8sId".into(), self.id.into());
        self.dynamix.call_with(self.context, path, Form::of(&parameters.into()))
    }

    /// Whether the platform takes overlapping changes is not known, so each waits for its turn.
    pub async fn take_turn(self) -> OwnedMutexGuard<()> {
        self.context.report(format!("waiting for other changes to cluster {}", self.id));
        let turn = self.context.exclusive(format!("{} cluster {}", self.dynamix.account(), self.id)).await;
        self.context.report(format!("changing cluster {}", self.id));
        turn
    }

    /// Its entry in the list, which alone has the description and the networks.
    pub async fn item(self) -> Result<Option<Json>> {
        Ok(self.listed().await?.into_iter().find(|item| item["id"] == self.id))
    }

    async fn listed(self) -> Result<Vec<Json>> {
        let filters = json!({"by_id": self.id, "includedeleted": true});
        self.dynamix.call(self.context, "k8s/list", &filters).whole_list().await
    }

    /// Its record, or `None` if it is gone for good.
    pub async fn record(self) -> Result<Option<Json>> {
        Ok(self.record_since(Instant::now()).await?.map(Arc::unwrap_or_clone))
    }

    /// Like [`Cluster::record`], from any call's request that was sent after this time.
    pub async fn record_since(self, since: Instant) -> Result<Option<Arc<Json>>> {
        self.dynamix.records.get(self.id, since, || async { Ok(self.fetch_record().await?.map(Arc::new)) }).await
    }

    async fn fetch_record(self) -> Result<Option<Json>> {
        match self.call("k8s/get", json!({})).record(self.id).await {
            // A wrong URL gives a 404 too, so the list has to agree.
            Err(error) if is_not_found(&error) => {
                let may_be_it = |item: &Json| item["id"] == self.id || item["id"].is_null();
                let may_exist = |item: &Json| may_be_it(item) && Status::of(item) != Status::Destroyed;
                if self.listed().await?.iter().any(may_exist) { Err(error) } else { Ok(None) }
            }
            record => Ok(Some(record?).filter(|record| Status::of(record) != Status::Destroyed)),
        }
    }

    pub async fn existing(self) -> Result<Arc<Json>> {
        self.record_since(Instant::now()).await?.ok_or_else(|| self.missing())
    }

    pub fn missing(self) -> Error {
        Error::new(format!("Cluster {} does not exist.", self.id)).advise("Check the id, and plan again.")
    }

    /// Waits while `is_pending` holds of the record.
    pub async fn wait_while(self, is_pending: impl Fn(&Json) -> bool) -> Result<Option<Json>> {
        let look = || async {
            Ok(match self.record().await? {
                Some(record) if is_pending(&record) => {
                    Progress::Pending(format!("the cluster is {}", status::in_words(&record)))
                }
                record => Progress::Done(record),
            })
        };
        self.context.wait(look).await
    }

    /// Its record once it is in no passing status, or `None` if it is gone by then.
    pub async fn settled(self) -> Result<Option<Json>> {
        self.wait_while(status::is_in_motion).await
    }

    /// Like [`Cluster::settled`], for a cluster that has to exist.
    pub async fn at_rest(self) -> Result<Json> {
        self.settled().await?.ok_or_else(|| self.missing())
    }

    /// Makes a change whose effect `is_done` sees in the record, and gives the record once that shows it.
    pub async fn change(self, call: Call<'_>, is_done: impl Fn(&Json) -> bool) -> Result<Json> {
        call.change(|| async { Ok(is_done(&self.at_rest().await?)) }).await?;
        let record = self.wait_while(|record| status::is_in_motion(record) || !is_done(record)).await?;
        record.ok_or_else(|| self.missing())
    }

    pub fn kubeconfig_call(self) -> Call<'a> {
        self.call("k8s/getConfig", json!({}))
    }

    /// Everything about the cluster, in two rounds of concurrent calls. To the record it adds `item`, `balancer`,
    /// `kubeconfig`, and the addresses of the nodes in the groups that `groups` picks.
    pub async fn survey(self, wants_kubeconfig: bool, groups: fn(&mut Json) -> Vec<&mut Json>) -> Result<Option<Json>> {
        let kubeconfig = async {
            // State has the last one, so this is not worth a long wait.
            if wants_kubeconfig { self.kubeconfig_call().at_most(2).text().await } else { Ok(None) }
        };
        let record_and_details = async {
            let Some(mut record) = self.record().await? else { return Ok(None) };
            if Status::of(&record).is_whole() {
                let balancer = self.balancer(record["lbId"].as_i64());
                let (balancer, ()) = tokio::try_join!(balancer, nodes::add_addresses(self, groups(&mut record)))?;
                put(&mut record, "balancer", balancer);
            }
            Ok(Some(record))
        };
        let (record, item, kubeconfig) =
            tokio::try_join!(record_and_details, self.item(), async { Ok(kubeconfig.await) })?;
        let Some(mut record) = record else { return Ok(None) };
        put(&mut record, "item", item);
        match kubeconfig {
            Ok(text) => put(&mut record, "kubeconfig", text.filter(|text| !text.is_empty())),
            Err(error) if status::is_running(&record) => self.context.warn(
                format!("The kubeconfig of cluster {} could not be read", self.id),
                format!("{}\nA control plane keeps the last one that was read.", error.message()),
            ),
            // A cluster that is not running cannot be expected to answer.
            Err(_) => {}
        }
        Ok(Some(record))
    }

    async fn balancer(self, id: Option<i64>) -> Result<Json> {
        let id = match id {
            None => return Ok(Json::Null),
            Some(..=0) => return Ok(json!({"HAmode": false, "address": ""})),
            Some(id) => id,
        };
        let balancer = match self.dynamix.call(self.context, "lb/get", &json!({"lbId": id})).record(id).await {
            // Losing its balancer must not make a cluster impossible to plan for, or to destroy.
            Err(error) if is_not_found(&error) => return Ok(json!({"isMissing": true})),
            balancer => balancer?,
        };
        let primary = balancer["primaryNode"]["frontendIp"].as_str();
        let address = match balancer["frontendHAIP"].as_str() {
            Some("") => primary,
            Some(shared) => Some(shared),
            None => primary.filter(|_| balancer["HAmode"] == false),
        };
        Ok(json!({
            "HAmode": balancer["HAmode"], "address": address, "techStatus": balancer["techStatus"],
            "sysctlParams": balancer["sysctlParams"],
        }))
    }
}

pub fn balancer_id(record: &Json) -> Option<i64> {
    record["lbId"].as_i64().filter(|id| *id > 0)
}
