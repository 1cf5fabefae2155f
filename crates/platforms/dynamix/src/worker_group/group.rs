//! Reaching one group without reading all the others.
//!
//! A cluster's record holds every group, so reading it for each would cost the square of their number. Instead, a
//! recent record speaks for the groups that this run has left alone, and the others are asked for by name. Neither
//! is believed to say that a group is missing or that its cluster is amiss: that takes a new record.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flotilla_engine::documents::put;
use flotilla_engine::{Cause, Error, Json, Result, json};

use crate::client::is_not_found;
use crate::cluster::Cluster;
use crate::nodes;
use crate::status::{self, Status};

/// For how long a record counts as recent.
const RECENT: Duration = Duration::from_secs(5);

/// What [`Group::glimpse`] adds to a group, if it has seen the cluster's record.
pub const IS_CLUSTER_RUNNING: &str = "isClusterRunning";

/// What a recent record may be behind on.
#[derive(Default)]
pub struct Followed {
    /// The groups that are being made or changed, by cluster and name.
    groups: Mutex<HashSet<(i64, String)>>,
    /// A task does not say which group it works on.
    has_task: AtomicBool,
}

impl Followed {
    pub fn note_task(&self) {
        self.has_task.store(true, Ordering::Relaxed);
    }

    fn groups(&self) -> MutexGuard<'_, HashSet<(i64, String)>> {
        self.groups.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The group with this name, which need not exist.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub cluster: Cluster<'a>,
    pub name: &'a str,
}

impl Group<'_> {
    /// From now on, no earlier record speaks for it. `true` if one could until now.
    pub fn follow(self) -> bool {
        self.cluster.dynamix.followed.groups().insert((self.cluster.id, self.name.to_owned()))
    }

    fn is_followed(self) -> bool {
        let followed = &self.cluster.dynamix.followed;
        followed.has_task.load(Ordering::Relaxed) || followed.groups().contains(&(self.cluster.id, self.name.into()))
    }

    async fn recent_record(self) -> Result<Option<Arc<Json>>> {
        let now = Instant::now();
        self.cluster.record_since(now.checked_sub(RECENT).unwrap_or(now)).await
    }

    /// The record can always stand in for this call, so it gets one attempt.
    async fn ask_by_name(self) -> Result<Json> {
        self.cluster.call("k8s/workersGroupGetByName", json!({"groupName": self.name})).at_most(1).json().await
    }

    /// The vendor's SDKs differ on the form of this reply, so only this very group, with nodes, counts.
    async fn by_name(self) -> Option<Json> {
        self.ask_by_name().await.ok().filter(|group| group["name"] == self.name && !nodes::of(group).is_empty())
    }

    /// The group with this id, if it can be had cheaply. `None` proves nothing.
    pub async fn glimpse(self, id: i64) -> Result<Option<Json>> {
        if !self.name.is_empty() && self.is_followed() {
            return Ok(self.by_name().await.filter(|group| group["id"] == id));
        }
        let Some(record) = self.recent_record().await? else { return Ok(None) };
        let mut group = nodes::group_with_id(&record, id).filter(|_| Status::of(&record).is_whole()).cloned();
        if let Some(group) = &mut group {
            put(group, IS_CLUSTER_RUNNING, status::is_running(&record));
        }
        Ok(group)
    }

    /// The group with this id as it is now, with all its nodes.
    pub async fn current(self, id: i64) -> Result<Json> {
        self.follow();
        let gone = || Error::new(format!("The cluster has no worker group {id} any more.")).advise("Plan again.");
        let group = match self.glimpse(id).await? {
            Some(group) => group,
            None => nodes::find_group(self.cluster.existing().await?.as_ref(), id)?.cloned().ok_or_else(gone)?,
        };
        nodes::all_of(&group)?;
        Ok(group)
    }

    /// The id of the group that has the name. Only the first look can come before a create, so only that may do with
    /// a recent record.
    pub async fn id(self) -> Result<Option<i64>> {
        let began = Instant::now();
        let id_in = |record: Option<Arc<Json>>| nodes::id_of_group_named(record?.as_ref(), self.name);
        if self.follow() {
            if id_in(self.recent_record().await?).is_none() {
                return Ok(None);
            }
        } else if let Some(id) = self.by_name().await.and_then(|group| group["id"].as_i64()) {
            return Ok(Some(id));
        }
        Ok(id_in(self.cluster.record_since(began).await?))
    }

    /// Waits until a group that the platform has agreed to delete is gone.
    pub async fn await_removal(self, id: i64) -> Result<()> {
        if !self.ask_by_name().await.is_err_and(|error| is_not_found(&error)) {
            self.cluster.wait_while(|record| nodes::group_with_id(record, id).is_some()).await?;
        }
        Ok(())
    }

    /// Runs `change` in the cluster's turn, with the record of the cluster at rest. `None` if the cluster is gone.
    ///
    /// A recent record will do if it shows the cluster running, with the group `id` if that is given. If the platform
    /// then refuses and that no longer holds, `change` runs once more.
    pub async fn in_turn<T, F>(self, id: Option<i64>, change: impl Fn(Arc<Json>) -> F) -> Result<Option<T>>
    where
        F: Future<Output = Result<T>>,
    {
        let is_ready = |record: &Arc<Json>| {
            status::is_running(record) && id.is_none_or(|id| nodes::group_with_id(record, id).is_some())
        };
        let _turn = self.cluster.take_turn().await;
        if let Some(record) = self.recent_record().await?.filter(is_ready) {
            let outcome = change(record).await;
            let was_outdated = outcome.as_ref().is_err_and(|error| error.cause() == Cause::Refused)
                && self.cluster.record_since(Instant::now()).await.is_ok_and(|now| now.filter(is_ready).is_none());
            if !was_outdated {
                return outcome.map(Some);
            }
        }
        let Some(record) = self.cluster.settled().await?.map(Arc::new) else { return Ok(None) };
        change(record.clone()).await.map(Some).map_err(|error| blame_status(error, &record))
    }

    /// Like [`Group::in_turn`], for a cluster that has to exist.
    pub async fn change<T, F>(self, id: Option<i64>, change: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        self.follow();
        self.in_turn(id, |_| change()).await?.ok_or_else(|| self.cluster.missing())
    }
}

fn blame_status(error: Error, record: &Json) -> Error {
    if error.cause() != Cause::Refused || status::is_running(record) {
        return error;
    }
    let next_step = match Status::of(record) {
        Status::Modeled => "The platform has not built it. Rebuild it with -replace",
        Status::Deleted => "Restore it from the recycle bin",
        _ => "Enable and start it",
    };
    error.advise(format!("The cluster is {}. {next_step}, and apply again.", status::in_words(record)))
}
