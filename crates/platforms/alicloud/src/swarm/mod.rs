//! `alicloud_cs_swarm`, and its other name `alicloud_container_cluster`.

mod declaration;
mod nodes;
mod preflight;

use declaration::DEFAULT_DISK_CATEGORY;
use flotilla_engine::documents::{put, text};
use flotilla_engine::net::Method;
use flotilla_engine::schema::{Declaration, Names};
use flotilla_engine::{
    Cause, Change, Context, Error, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait, json,
};

use crate::client::Alicloud;
use crate::documents::{ids, prune};
use crate::handle::{Handle, Place, unwell_state};
use crate::naming;
use crate::signing::Scheme;

const ENDED: &str = "Alibaba Cloud has ended its Swarm service; the successor is alicloud_cs_managed_kubernetes. To take \
    this cluster out of state without calling the service, run `state rm` with its address, and delete its block.";

/// With the type's name.
pub struct Swarm(pub &'static str);

fn handle<'a>(cloud: &'a Alicloud, context: &'a Context, cluster: &'a Object) -> Handle<'a> {
    Handle::new(cloud, context, Place::Swarm(cluster.id.as_str()))
}

/// ACK shares Swarm's paths, and its types of cluster are all named for Kubernetes, but for the serverless `Ask`.
fn is_swarm(cluster: &Json) -> bool {
    text(&cluster["cluster_type"]).is_none_or(|kind| !kind.contains("Kubernetes") && kind != "Ask")
}

fn with_way_out(error: Error) -> Error {
    if error.advice().is_none() && error.cause() == Cause::Refused { error.advise(ENDED) } else { error }
}

async fn clusters(cloud: &Alicloud, context: &Context, name: Option<&str>) -> Result<Vec<Id>> {
    let call = cloud.cs(context, "DescribeClusters", Method::GET, &["clusters"]).signed(Scheme::Roa);
    let all = call.query_if("name", name).list("").await?;
    let is_wanted = |cluster: &&Json| match name {
        Some(name) => cluster["name"] == name,
        None => cluster["region_id"] == cloud.region(),
    };
    Ok(ids(all.iter().filter(is_wanted).filter(|found| is_swarm(found) && found["state"] != "deleted"), "cluster_id"))
}

#[async_trait]
impl Resource<Alicloud> for Swarm {
    fn declare(&self) -> Declaration {
        let description = "A Docker Swarm cluster. Alibaba Cloud has ended this service.";
        Declaration::resource(self.0, "Swarm cluster", description, declaration::attributes())
            .timeouts(30, 30, 20)
            .imported_by("<cluster id>")
            .names(Names::Unique)
            .deprecated(ENDED)
            .with_nodes(|cluster| cluster["node_number"].as_i64())
    }

    async fn create(&self, cloud: &Alicloud, context: &Context, new: &Change<'_>) -> Result<Started> {
        let mut body = new.body();
        put(&mut body, "vpc_id", preflight::check(cloud, context, &new.wanted).await?);
        put(&mut body, "name", naming::of_new_cluster(context, &new.wanted));
        put(&mut body, "network_mode", "vpc");
        put(&mut body, "io_optimized", "true");
        let call = cloud.cs(context, "CreateCluster", Method::POST, &["clusters"]).signed(Scheme::Roa);
        let response = call.body(&body).harmful().send().await.map_err(with_way_out)?;
        Ok(Id::from_json(&response.json()?["cluster_id"]).ok_or_else(|| response.garbled("names no cluster"))?.into())
    }

    async fn finish(&self, cloud: &Alicloud, context: &Context, cluster: &Object, _: &Change<'_>) -> Result<()> {
        handle(cloud, context, cluster).reach(|_| true).await.map(drop)
    }

    async fn read(&self, cloud: &Alicloud, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        let swarm = handle(cloud, context, cluster);
        let expects_nodes = cluster.values["node_number"].as_i64() != Some(0);
        let certificates = async { if expects_nodes { Some(nodes::certificates(swarm).await) } else { None } };
        let (found, certificates) = tokio::join!(swarm.describe(), certificates);
        let Some(mut found) = found.map_err(with_way_out)? else { return Ok(None) };
        if !is_swarm(&found) {
            let error = Error::new(format!("{} is a Kubernetes cluster, not a Swarm cluster.", cluster.id));
            return Err(error.advise("Import it as alicloud_cs_managed_kubernetes."));
        }
        nodes::add_to(&mut found, swarm, certificates, &cluster.values).await?;
        Ok(Some(found))
    }

    async fn update(&self, cloud: &Alicloud, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        let swarm = handle(cloud, context, cluster);
        let (live, size) = (swarm.idle().await?, change.wanted["node_number"].as_i64());
        if change.touches("node_number") && live["size"].as_i64() < size {
            let mut body = json!({
                "size": size,
                "instance_type": change.encode("instance_type"),
                "password": change.encode("password"),
                "data_disk_size": change.encode("disk_size"),
                // State has `""` for a cluster without nodes, which counts as the default.
                "data_disk_category": change.wanted["disk_category"].text().unwrap_or(DEFAULT_DISK_CATEGORY),
                "ecs_image_id": change.encode("image_id"),
                "io_optimized": "true",
            });
            prune(&mut body, Json::is_null);
            // The state can still be the `running` from before, so the size has to show it too.
            let has_grown = |cluster: &Json| cluster["size"].as_i64() >= size;
            swarm.submit(swarm.call("ScaleCluster", Method::PUT, &[]).body(&body), has_grown).await?;
            swarm.reach(has_grown).await?;
        }
        if let Some(name) = change.wanted["name"].text().filter(|name| change.touches("name") && live["name"] != *name)
        {
            let rename = swarm.call("ModifyClusterName", Method::POST, &["name", name]);
            swarm.submit(rename, |cluster| cluster["name"] == name).await?;
        }
        Ok(())
    }

    async fn delete(&self, cloud: &Alicloud, context: &Context, cluster: &Object) -> Result<()> {
        let swarm = handle(cloud, context, cluster);
        swarm.delete(swarm.call("DeleteCluster", Method::DELETE, &[])).await.map_err(with_way_out)
    }

    async fn namesakes(&self, cloud: &Alicloud, context: &Context, values: &Value) -> Result<Vec<Id>> {
        clusters(cloud, context, Some(&naming::of_new_cluster(context, values))).await
    }

    /// Under one name only, so that no cluster is discovered twice.
    async fn list(&self, cloud: &Alicloud, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        if self.0 == "alicloud_cs_swarm" { clusters(cloud, context, None).await } else { Ok(Vec::new()) }
    }

    fn review(&self, plan: &mut Review<'_>) {
        let (from, to) = (plan.prior["node_number"].as_i64().unwrap_or(0), plan.wanted["node_number"].as_i64());
        if from > 0 && plan.prior["disk_size"].as_i64().is_some_and(|size| size > 0) {
            plan.replace("disk_size");
            plan.replace("disk_category");
        }
        if to.is_some_and(|to| to < from) && !plan.is_replacement() {
            let detail =
                format!("It has {from} nodes. Set node_number to that or more. To rebuild it smaller, use -replace.");
            plan.refuse("node_number", "A Swarm cluster cannot shrink", detail);
        }
        if let Some(to) = to.filter(|to| *to > from && plan.is_in_place()) {
            plan.plan_resized("nodes", from, to);
        }
    }

    fn ailments(&self, cluster: &Json) -> Vec<String> {
        Vec::from_iter(unwell_state(cluster))
    }
}
