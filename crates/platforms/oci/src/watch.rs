//! One list call in place of a poll for each of several long work requests.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use flotilla_engine::net::SharedReads;
use flotilla_engine::{Cause, Context, Json, OperationId};
use tokio::sync::Mutex;

use crate::client::{LONGEST_PAGE, Oci};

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
    /// The unfinished work requests of each compartment.
    listed: SharedReads<String, Arc<Json>>,
    /// A user may be allowed to read a work request and not to list them.
    is_forbidden: AtomicBool,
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
            (sharing >= FEWEST_SHARING && !self.is_forbidden.load(Ordering::Relaxed)).then(|| compartment.clone())?
        };
        let list = || async {
            let call =
                oci.get(context, &["workRequests"]).query("compartmentId", &compartment).query("limit", LONGEST_PAGE);
            // Every wait stands behind this call and can do without it, so it gets one attempt and one page.
            let reply = call.query("status", "ACCEPTED").query("status", "IN_PROGRESS").send_once().await;
            self.is_forbidden
                .fetch_or(reply.as_ref().is_err_and(|error| error.cause() == Cause::Refused), Ordering::Relaxed);
            reply?.json().map(Arc::new)
        };
        let requests = self.listed.get(compartment.clone(), Instant::now().checked_sub(MOMENT)?, list).await.ok()?;
        requests.as_array()?.iter().find(|request| request["id"] == id.as_str()).cloned()
    }
}
