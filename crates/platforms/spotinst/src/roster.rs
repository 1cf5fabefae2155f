//! The names of each cluster's groups, so that one list serves the plans and creates of many.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flotilla_engine::Json;

use crate::client::Generation;

/// A group that somebody else makes is overlooked for at most this long.
const SHELF_LIFE: Duration = Duration::from_secs(2);

pub type Cluster = (Generation, String);

#[derive(Default)]
pub struct Roster(Mutex<BTreeMap<Cluster, Names>>);

#[derive(Default)]
struct Names {
    /// With the time at which the list was asked for.
    listed: Option<(Instant, Vec<Json>)>,
    /// Those for which a create has been sent. Only a new list can tell what has come of it.
    claimed: BTreeSet<String>,
}

impl Roster {
    fn clusters(&self) -> MutexGuard<'_, BTreeMap<Cluster, Names>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, cluster: Cluster, asked: Instant, groups: &[Json]) {
        let names = groups.iter().map(|group| group["name"].clone()).collect();
        self.clusters().entry(cluster).or_default().listed = Some((asked, names));
    }

    pub fn claim(&self, cluster: Cluster, name: &str) {
        self.clusters().entry(cluster).or_default().claimed.insert(name.to_owned());
    }

    /// Whether the cluster had no group of this name a moment ago, and none has been asked for since.
    pub fn is_free(&self, cluster: &Cluster, name: &str) -> bool {
        let clusters = self.clusters();
        let Some(Names { listed: Some((asked, listed)), claimed }) = clusters.get(cluster) else { return false };
        asked.elapsed() < SHELF_LIFE && !claimed.contains(name) && listed.iter().all(|taken| taken != name)
    }
}

#[cfg(test)]
mod tests {
    use flotilla_engine::json;

    use super::*;

    #[test]
    fn only_a_recent_list_of_that_cluster_frees_a_name_and_only_until_it_is_claimed() {
        let (roster, cluster) = (Roster::default(), (Generation::Np, "o-1".to_owned()));
        roster.claim(cluster.clone(), "sent");
        roster.note(cluster.clone(), Instant::now(), &[json!({"name": "listed"})]);
        assert_eq!(["new", "listed", "sent"].map(|name| roster.is_free(&cluster, name)), [true, false, false]);
        assert!(!roster.is_free(&(Generation::Np, "o-2".into()), "new"));
        roster.note(cluster.clone(), Instant::now() - SHELF_LIFE, &[]);
        assert!(!roster.is_free(&cluster, "new"));
    }
}
