//! One list call in place of a poll for each of several long work requests.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use flotilla_engine::{Context, Json, OperationId};
use tokio::sync::Mutex;

use crate::client::Oci;

/// From this age on, the engine's waits all look at the same moments.
const LONG: Duration = Duration::from_secs(5);
/// Looks this close together are the same moment.
const MOMENT: Duration = Duration::from_millis(300);
/// For fewer, a list saves nothing: each still needs its own read at the end.
const FEWEST_SHARING: usize = 3;

#[derive(Default)]
pub struct Watch {
    /// The compartment of each work request that was running at its last poll, and when it was first seen.
    running: Mutex<BTreeMap<OperationId, (String, Instant)>>,
    /// The unfinished work requests of each compartment, and when they were listed.
    listed: Mutex<BTreeMap<String, (Vec<Json>, Instant)>>,
}

impl Watch {
    pub async fn note(&self, id: &OperationId, request: &Json, is_running: bool) {
        let mut running = self.running.lock().await;
        match request["compartmentId"].as_str().filter(|_| is_running) {
            Some(compartment) => _ = running.entry(id.clone()).or_insert_with(|| (compartment.into(), Instant::now())),
            None => _ = running.remove(id),
        }
    }

    /// The work request, if it shares a list with others and that shows it unfinished. A list is never taken to mean
    /// that one has ended.
    pub async fn unfinished(&self, oci: &Oci, context: &Context, id: &OperationId) -> Option<Json> {
        let compartment = {
            let running = self.running.lock().await;
            let (compartment, _) = running.get(id).filter(|(_, since)| since.elapsed() >= LONG)?;
            let sharing = running.values().filter(|(other, _)| other == compartment).count();
            (sharing >= FEWEST_SHARING).then(|| compartment.clone())?
        };
        let mut listed = self.listed.lock().await;
        if listed.get(&compartment).is_none_or(|(_, when)| when.elapsed() > MOMENT) {
            let call = oci.get(context, &["workRequests"]).query("compartmentId", &compartment);
            // A user may be allowed to read a work request and not to list them.
            let requests =
                call.query("status", "ACCEPTED").query("status", "IN_PROGRESS").list().await.unwrap_or_default();
            listed.insert(compartment.clone(), (requests, Instant::now()));
        }
        listed.get(&compartment)?.0.iter().find(|request| request["id"] == id.as_str()).cloned()
    }
}
