//! Bringing a group to its number of nodes, from however many it has now.

use flotilla_engine::{Change, Error, Json, Progress, Result, json};

use crate::client::LISTING_LAG;
use crate::cluster::Cluster;
use crate::{nodes, status};

pub fn wanted(change: &Change<'_>) -> usize {
    change.wanted["num"].as_i64().and_then(|num| num.try_into().ok()).unwrap_or(1)
}

fn find(record: &Json, id: i64) -> Result<&Json> {
    let gone = || Error::new(format!("The cluster has no worker group {id} any more.")).advise("Plan again.");
    nodes::group_with_id(record, id).ok_or_else(gone)
}

pub async fn resize(cluster: Cluster<'_>, record: &Json, id: i64, change: &Change<'_>) -> Result<()> {
    let (mut group, wanted) = (find(record, id)?.clone(), wanted(change));
    let present = nodes::of(&group).len();
    if present < wanted {
        cluster.context.report("adding nodes");
        let look = || async { Ok((nodes::of(find(&cluster.at_rest().await?, id)?).len() > present).then_some(())) };
        let has_grown = || async { Ok(cluster.context.look_for(LISTING_LAG, look).await?.is_some()) };
        let parameters = json!({"workersGroupId": id, "num": wanted - present, "chipset": change.encode("chipset")});
        cluster.call("k8s/workerAdd", parameters).change(has_grown).await?;
        group = await_nodes(cluster, id, wanted).await?;
    }
    for node in nodes::surplus(&group, wanted).into_iter().rev() {
        cluster.context.report(format!("removing node {node}"));
        let is_listed = |group: &Json| nodes::of(group).iter().any(|listed| listed["id"] == node);
        let call = cluster.call("k8s/deleteWorkerFromGroup", json!({"workersGroupId": id, "workerId": node}));
        cluster.change(call, |record| !nodes::group_with_id(record, id).is_some_and(is_listed)).await?;
    }
    Ok(())
}

/// Waits until the group has its nodes and none is still starting, and gives the group.
pub async fn await_nodes(cluster: Cluster<'_>, id: i64, wanted: usize) -> Result<Json> {
    let look = || async {
        let record = cluster.existing().await?;
        let group = find(&record, id)?;
        Ok(if nodes::of(group).len() < wanted || nodes::of(group).iter().any(status::is_in_motion) {
            Progress::Pending("waiting for the nodes".into())
        } else {
            Progress::Done(group.clone())
        })
    };
    cluster.context.wait(look).await
}
