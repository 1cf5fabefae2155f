//! The worker group without which the platform creates no cluster, and which a control plane then sheds.

use flotilla_engine::{Cause, Context, Error, Json, Result, Review, json};

use super::is_on;
use crate::cluster::Cluster;
use crate::nodes;
use crate::status::{self, Status};

pub const NAME: &str = "temp";
/// The note that holds the id of a group that is still to be removed. A user's own `temp` has another id.
const LEFT: &str = "temp_group";
const ATTEMPTS: u32 = 4;

/// Removes the group, or warns and leaves it to the next apply. An error would taint a sound cluster.
pub async fn remove(cluster: Cluster<'_>, group: i64) -> Result<()> {
    let context = cluster.context;
    context.set_note(LEFT, group.into());
    context.report(format!("removing the worker group {NAME}"));
    let call = cluster.call("k8s/workersGroupDelete", json!({"workersGroupId": group})).at_most(ATTEMPTS);
    let removal = cluster.change(call, |record| nodes::group_with_id(record, group).is_none());
    // Running into the deadline would taint it too.
    let outcome = tokio::time::timeout(context.time_left() / 2, removal).await;
    match outcome.unwrap_or_else(|_| Err(Error::new("The platform did not finish removing it in time."))) {
        Ok(_) => context.set_note(LEFT, Json::Null),
        Err(error) if error.cause() == Cause::Interrupted => return Err(error),
        Err(error) => context.warn(
            format!("Cluster {} still has the worker group \"{NAME}\"", cluster.id),
            format!("{}\nThe cluster is usable. The next apply tries again to remove group {group}.", error.message()),
        ),
    }
    Ok(())
}

/// Tries again what an earlier apply left undone.
pub async fn remove_if_left(cluster: Cluster<'_>, record: &Json) -> Result<()> {
    forget_if_gone(cluster.context, record);
    match cluster.context.note(LEFT).and_then(|group| group.as_i64()) {
        Some(group) if status::is_running(record) => remove(cluster, group).await,
        _ => Ok(()),
    }
}

pub fn forget_if_gone(context: &Context, record: &Json) {
    let group = context.note(LEFT).and_then(|group| group.as_i64());
    let is_gone = |group| matches!(nodes::find_group(record, group), Ok(None));
    if Status::of(record).is_whole() && group.is_some_and(is_gone) {
        context.set_note(LEFT, Json::Null);
    }
}

pub fn plan_removal(plan: &mut Review<'_>) {
    if let Some(group) = plan.note(LEFT).filter(|_| is_on(plan.wanted, "enabled") && is_on(plan.wanted, "start")) {
        let detail = format!("The platform needed group {group} to create the cluster, and has not removed it yet.");
        plan.warn("", format!("The worker group \"{NAME}\" will be removed"), detail);
        plan.update_anyway();
    }
}
