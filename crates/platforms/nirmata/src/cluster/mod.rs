//! What registered clusters and those that Nirmata builds have in common.

mod access;
mod managed;
mod manifest;
mod node_pools;
mod registered;

use flotilla_engine::documents::items;
use flotilla_engine::schema::{Attribute, Effect, Refuse, Text, one_of, optional, required, setting};
use flotilla_engine::{Change, Error, Id, Json, Object, Result, Review, Value, json};
pub use managed::ManagedCluster;
pub use registered::RegisteredCluster;

use crate::api::{Api, Reference, has_ended};
use crate::model::{CLUSTER, CLUSTER_TYPE, first, ids_of, labels, name, not_empty, text, under, with};
use crate::spelling::{self, spelled, unless_omitted};
use crate::transaction::Transaction;

const SET_AT_CREATION: Effect = Refuse("Nirmata takes it only when the cluster is created.");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Registered,
    Managed,
}

impl Mode {
    /// From a cluster's `mode` or a type's `clusterMode`.
    fn of(mode: &Json) -> Self {
        if mode == "discovered" { Self::Registered } else { Self::Managed }
    }

    fn type_name(self) -> &'static str {
        match self {
            Self::Registered => "nirmata_cluster_registered",
            Self::Managed => "nirmata_cluster",
        }
    }

    fn default_delete_action(self) -> &'static str {
        match self {
            Self::Registered => "remove",
            Self::Managed => "delete",
        }
    }

    fn attributes(self) -> Vec<Attribute> {
        let on_destroy =
            "What a destroy does: `remove` detaches the cluster, and `delete` destroys it in its cloud too.";
        vec![
            name(SET_AT_CREATION, "The cluster's name."),
            required("cluster_type", Text, SET_AT_CREATION, "The name or id of the cluster's type.")
                .check(not_empty())
                .wire("typeSelector"),
            optional("endpoint", Text, SET_AT_CREATION, "The URL of the cluster's API server.").wire("config.endpoint"),
            labels(),
            setting("delete_action", Text, on_destroy)
                .check(one_of(&["remove", "delete"]))
                .default(self.default_delete_action()),
        ]
    }

    /// The request for a cluster of this type, with all that the two kinds share.
    async fn request(self, api: Api<'_>, kind: &Reference, new: &Change<'_>) -> Result<Json> {
        spelling::note_spellings(api.context, "cluster_type", &kind.id, &kind.name);
        let spec = first(api.below(CLUSTER_TYPE, &kind.id, "clusterSpecs").await?);
        let mode = &spec["clusterMode"];
        if Self::of(mode) != self {
            let advice = format!("Choose another type, or use {}.", Self::of(mode).type_name());
            let message =
                format!("The cluster type {:?} has mode {mode}, which {} cannot use.", kind.name, self.type_name());
            return Err(Error::new(message).advise(advice));
        }
        let body = new.body();
        let config = json!({"modelIndex": "ClusterConfig", "cloudProvider": spec["cloud"], "version": spec["version"]});
        let config = with(config, body["config"].clone());
        Ok(with(body, json!({"mode": mode, "typeSelector": kind.name, "config": config})))
    }

    /// The cluster as the declaration sees it, given its configurations.
    async fn shown(self, api: Api<'_>, cluster: &Object, found: Json, configs: Vec<Json>) -> Result<Json> {
        if cluster.is_import && found["mode"].is_string() && Self::of(&found["mode"]) != self {
            let advice = format!("Import it as {}.", Self::of(&found["mode"]).type_name());
            return Err(Error::new(format!("The cluster has mode {}.", found["mode"])).advise(advice));
        }
        let config = first(under(&found, configs));
        let endpoint = unless_omitted(api.context, cluster, "endpoint", &config["endpoint"]);
        let kind = spelled(api, cluster, "cluster_type", CLUSTER_TYPE, text(&found, "typeSelector")).await?;
        Ok(with(found, json!({"typeSelector": kind, "config": with(config, json!({"endpoint": endpoint}))})))
    }

    fn delete_action(self, values: &Value) -> &str {
        values["delete_action"].text().unwrap_or(self.default_delete_action())
    }

    fn review_destroy(self, plan: &mut Review<'_>) {
        if self.delete_action(plan.prior) == "delete" {
            let summary = format!("The cluster {} will be destroyed in its cloud", plan.prior["name"].to_json());
            let detail =
                "Its nodes go, with all that runs on them. To detach it only, first apply delete_action = \"remove\".";
            plan.warn("", summary, detail);
        }
    }

    async fn delete(self, api: Api<'_>, cluster: &Object) -> Result<()> {
        let action = self.delete_action(&cluster.values);
        api.delete_and_wait(CLUSTER, &cluster.id, &[("action", action)], status).await
    }

    async fn list(self, api: Api<'_>) -> Result<Vec<Id>> {
        let all = api.all(CLUSTER, "id,mode,state").await?;
        ids_of(all.iter().filter(|cluster| Self::of(&cluster["mode"]) == self && !has_ended(cluster)))
    }
}

async fn type_of(api: Api<'_>, values: &Value) -> Result<Reference> {
    api.resolve(CLUSTER_TYPE, &values["cluster_type"]).await
}

async fn update_labels(api: Api<'_>, cluster: &Object, change: &Change<'_>) -> Result<()> {
    if !change.touches("labels") {
        return Ok(());
    }
    let draft = || async {
        let mut transaction = Transaction::default();
        transaction.update(&CLUSTER.link(cluster.id.as_str()), json!({"labels": change.body()["labels"]}));
        Ok(transaction)
    };
    api.transact(CLUSTER, draft).await
}

fn review(plan: &mut Review<'_>) {
    spelling::review(plan);
    spelling::warn_if_left(plan, "endpoint", "");
}

fn ailments(cluster: &Json) -> Vec<String> {
    let state = text(cluster, "state");
    let mut ailments = Vec::new();
    if state == "ready" && cluster["connectionState"] == "notConnected" {
        ailments.push("Its controller is not connected to Nirmata.".to_owned());
    }
    let is_unwell = matches!(state, "failed" | "degraded" | "notReady") || cluster["configurationState"] == "failed";
    if is_unwell || !ailments.is_empty() {
        ailments.push(format!("Its {}", status(cluster)));
    }
    ailments
}

fn status(cluster: &Json) -> String {
    let [state, configuration] =
        ["state", "configurationState"].map(|field| cluster[field].as_str().unwrap_or("not set"));
    let messages = items(&cluster["status"]).iter().filter_map(Json::as_str).map(|message| format!("; {message}"));
    format!("state is {state}, configurationState is {configuration}{}", messages.collect::<String>())
}
