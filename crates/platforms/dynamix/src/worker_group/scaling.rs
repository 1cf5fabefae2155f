//! Bringing a group to its number of nodes, from however many it has now.

use flotilla_engine::{Change, Json, Progress, Result, Review, json};

use super::group::Group;
use crate::client::LISTING_LAG;
use crate::{nodes, status};

/// The newest nodes go first, so those that stay are known.
pub fn review(plan: &mut Review<'_>) {
    let (Some(from), Some(to)) = (plan.prior["num"].as_i64(), plan.wanted["num"].as_i64()) else { return };
    let mut staying = plan.prior["detailed_info"].items().iter().take(to.try_into().unwrap_or(0));
    if plan.is_in_place() && from != to && staying.all(|node| node["tech_status"].as_str() == Some("STARTED")) {
        plan.plan_resized("detailed_info", from, to);
    }
}

pub fn wanted(change: &Change<'_>) -> usize {
    change.wanted["num"].as_i64().and_then(|num| num.try_into().ok()).unwrap_or(1)
}

pub async fn resize(group: Group<'_>, id: i64, change: &Change<'_>) -> Result<()> {
    let mut found = group.change(Some(id), || add_missing(group, id, change)).await?;
    if nodes::of(&found).len() < wanted(change) {
        found = await_nodes(group, id, wanted(change)).await?;
    }
    nodes::keep_places(&mut found, change.prior);
    for node in nodes::surplus(&found, wanted(change)).into_iter().rev() {
        remove(group, id, node).await?;
    }
    Ok(())
}

/// Orders the nodes that the group lacks, and gives the group as it was before. The call takes a difference, so the
/// count must not age while other changes have their turn.
async fn add_missing(group: Group<'_>, id: i64, change: &Change<'_>) -> Result<Json> {
    let (cluster, found) = (group.cluster, group.current(id).await?);
    let present = nodes::of(&found).len();
    if let missing @ 1.. = wanted(change).saturating_sub(present) {
        cluster.context.report("adding nodes");
        let look = || async { Ok((nodes_at_rest(group, id).await?.len() > present).then_some(())) };
        let has_grown = || async { Ok(cluster.context.look_for(LISTING_LAG, look).await?.is_some()) };
        let parameters = json!({"workersGroupId": id, "num": missing, "chipset": change.encode("chipset")});
        cluster.call("k8s/workerAdd", parameters).change(has_grown).await?;
    }
    Ok(found)
}

async fn remove(group: Group<'_>, id: i64, node: i64) -> Result<()> {
    let (context, status) = (group.cluster.context, format!("removing node {node}"));
    let lacks_it = |nodes: &[Json]| nodes.iter().all(|listed| listed["id"] != node);
    let send = || {
        context.report(&status);
        let call = group.cluster.call("k8s/deleteWorkerFromGroup", json!({"workersGroupId": id, "workerId": node}));
        call.change(|| async { Ok(lacks_it(&nodes_at_rest(group, id).await?)) })
    };
    group.change(Some(id), send).await?;
    let look = || async {
        let is_gone = lacks_it(nodes::of(&group.current(id).await?));
        Ok(if is_gone { Progress::Done(()) } else { Progress::Pending(status.clone()) })
    };
    context.wait(look).await
}

/// What tells whether a change whose reply was lost has happened.
async fn nodes_at_rest(group: Group<'_>, id: i64) -> Result<Vec<Json>> {
    group.cluster.at_rest().await?;
    Ok(nodes::of(&group.current(id).await?).to_vec())
}

/// Waits until the group has its nodes and none is still starting, and gives the group.
pub async fn await_nodes(group: Group<'_>, id: i64, wanted: usize) -> Result<Json> {
    let look = || async {
        let found = group.current(id).await?;
        Ok(if nodes::of(&found).len() < wanted || nodes::of(&found).iter().any(status::is_in_motion) {
            Progress::Pending("waiting for the nodes".into())
        } else {
            Progress::Done(found)
        })
    };
    group.cluster.context.wait(look).await
}
