//! Enabling, starting, stopping and disabling, in that order, and only as far as they do not hold already.

use flotilla_engine::{Change, Json, Result, json};

use super::is_on;
use crate::cluster::Cluster;
use crate::status::{self, Status};

#[derive(Clone, Copy)]
pub struct Power {
    is_enabled: bool,
    /// `None` leaves the nodes as they are.
    is_started: Option<bool>,
}

impl Power {
    pub fn wanted_by(change: &Change<'_>) -> Self {
        Self { is_enabled: is_on(&change.wanted, "enabled"), is_started: Some(is_on(&change.wanted, "start")) }
    }

    /// Like [`Power::wanted_by`], but whatever the plan does not show stays as the record has it.
    pub fn changed_by(change: &Change<'_>, record: &Json) -> Self {
        let wanted = Self::wanted_by(change);
        let is_switched = change.touches("enabled");
        Self {
            is_enabled: if is_switched { wanted.is_enabled } else { Status::of(record) != Status::Disabled },
            is_started: wanted.is_started.filter(|_| change.touches("start") || is_switched && wanted.is_enabled),
        }
    }

    /// Enables and starts. Only an enabled cluster can be started, stopped or worked on, so one that is to end up
    /// disabled may be enabled on the way.
    pub async fn raise(self, cluster: Cluster<'_>, mut record: Json, has_work: bool) -> Result<Json> {
        let needs_switch = self.is_started.is_some_and(|wanted| status::is_started(&record) == Some(!wanted));
        let is_due = match Status::of(&record) {
            // It counts as enabled, except to the calls that start and stop it.
            Status::Created => self.is_started.is_some(),
            Status::Disabled => self.is_enabled || needs_switch || has_work,
            _ => false,
        };
        if is_due {
            record = switch(cluster, "k8s/enable", "status", "ENABLED").await?;
        }
        if self.is_started == Some(true) && status::is_started(&record) != Some(true) {
            record = switch(cluster, "k8s/start", "techStatus", "STARTED").await?;
        }
        Ok(record)
    }

    /// Stops and disables.
    pub async fn lower(self, cluster: Cluster<'_>, mut record: Json) -> Result<()> {
        if self.is_started == Some(false) && status::is_started(&record) != Some(false) {
            record = switch(cluster, "k8s/stop", "techStatus", "STOPPED").await?;
        }
        if !self.is_enabled && Status::of(&record) != Status::Disabled {
            switch(cluster, "k8s/disable", "status", "DISABLED").await?;
        }
        Ok(())
    }
}

async fn switch(cluster: Cluster<'_>, path: &'static str, field: &str, result: &str) -> Result<Json> {
    cluster.context.report(format!("waiting for the cluster to be {result}"));
    cluster.change(cluster.call(path, json!({})), |record| record[field] == result).await
}
