//! `alicloud_cs_managed_kubernetes`.

mod declaration;
mod reading;
mod removed;
mod review;
mod updating;

use flotilla_engine::documents::{items, put};
use flotilla_engine::net::Method;
use flotilla_engine::schema::{Declaration, Names};
use flotilla_engine::{
    Change, Context, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait, json, read_text,
};

use crate::client::Alicloud;
use crate::documents::{ids, prune, take};
use crate::handle::{Handle, Place, unwell_state};
use crate::{naming, network, task};

pub const CLUSTER_TYPE: &str = "ManagedKubernetes";
const INTERNAL_NAME: &str = "control_plane_endpoints_config.internal_dns_config";
const LIFT_PROTECTION: &str = "To delete it, first apply deletion_protection = false.";

pub struct ManagedKubernetes;

fn handle<'a>(cloud: &'a Alicloud, context: &'a Context, cluster: &'a Object) -> Handle<'a> {
    Handle::new(cloud, context, Place::Cluster(cluster.id.as_str()))
}

#[async_trait]
impl Resource<Alicloud> for ManagedKubernetes {
    fn declare(&self) -> Declaration {
        let description = "The managed control plane of an ACK cluster. Its nodes come from node pools.";
        Declaration::resource("alicloud_cs_managed_kubernetes", "cluster", description, declaration::attributes())
            .timeouts(90, 60, 60)
            .imported_by("<cluster id>")
            .exactly_one_of(&["vswitch_ids", "worker_vswitch_ids", "zone_ids"])
            .names(Names::Unique)
            .created_with_token()
            .with_nodes(|_| None)
    }

    async fn create(&self, cloud: &Alicloud, context: &Context, new: &Change<'_>) -> Result<Started> {
        let mut body = new.body();
        if let Some(vswitch) = body["vswitch_ids"][0].as_str() {
            let vpc = network::vswitch(cloud, context, vswitch).await?["VpcId"].clone();
            put(&mut body, "vpcid", vpc);
        }
        if let Some(authority) = new.wanted["user_ca"].text() {
            let is_pem = authority.contains("-----BEGIN");
            put(
                &mut body,
                "user_ca",
                if is_pem { authority.into() } else { read_text(&cloud.environment.path(authority))? },
            );
        }
        if !items(&body["controlplane_log_components"]).is_empty() && body["controlplane_log_ttl"].is_null() {
            put(&mut body, "controlplane_log_ttl", updating::DEFAULT_LOG_DAYS);
        }
        take(&mut body, &format!("{INTERNAL_NAME}.enabled"));
        put(&mut body, "name", naming::of_new_cluster(context, &new.wanted));
        put(&mut body, "profile", new.wanted["profile"].text().unwrap_or("Default"));
        put(&mut body, "region_id", cloud.region());
        put(&mut body, "cluster_type", CLUSTER_TYPE);
        put(&mut body, "client_token", context.token());
        let response = cloud.cs(context, "CreateCluster", Method::POST, &["clusters"]).body(&body).send().await?;
        let reply = response.json()?;
        let id = Id::from_json(&reply["cluster_id"]).ok_or_else(|| response.garbled("names no cluster"))?;
        Ok(Started { id: Some(id), operation: task::named_in(&reply) })
    }

    /// A create cannot switch the API server's internal name on or off.
    async fn finish(&self, cloud: &Alicloud, context: &Context, object: &Object, new: &Change<'_>) -> Result<()> {
        let cluster = handle(cloud, context, object);
        let live = cluster.reach(|_| true).await?;
        let is_on = live["control_plane_endpoints_config"]["internal_dns_config"]["enabled"] == true;
        if new.wanted.at(INTERNAL_NAME)[0]["enabled"].as_bool().is_some_and(|wanted| wanted != is_on) {
            let mut body = json!({});
            put(&mut body, INTERNAL_NAME, new.encode(INTERNAL_NAME));
            cluster.set(updating::modify(cluster, &body)).await?;
        }
        Ok(())
    }

    async fn read(&self, cloud: &Alicloud, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        reading::read(handle(cloud, context, cluster), &cluster.values).await
    }

    async fn update(&self, cloud: &Alicloud, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        updating::update(handle(cloud, context, cluster), change).await
    }

    async fn delete(&self, cloud: &Alicloud, context: &Context, object: &Object) -> Result<()> {
        let cluster = handle(cloud, context, object);
        let mut call = cluster.call("DeleteCluster", Method::DELETE, &[]);
        for name in ["retain_resources", "delete_options"] {
            let mut list = object.values[name].to_json();
            prune(&mut list, |member| member.is_null() || member == "");
            call = call.query_if(name, Some(list).filter(|list| !items(list).is_empty()));
        }
        let is_protected = object.values["deletion_protection"].as_bool() == Some(true);
        cluster.delete(call).await.map_err(|error| match error.advice() {
            None if is_protected => error.advise(LIFT_PROTECTION),
            _ => error,
        })
    }

    async fn namesakes(&self, cloud: &Alicloud, context: &Context, values: &Value) -> Result<Vec<Id>> {
        Ok(ids(&cloud.managed_clusters(context, Some(&naming::of_new_cluster(context, values))).await?, "cluster_id"))
    }

    async fn list(&self, cloud: &Alicloud, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        Ok(ids(&cloud.managed_clusters(context, None).await?, "cluster_id"))
    }

    fn review(&self, plan: &mut Review<'_>) {
        review::review(plan);
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        if plan.prior["deletion_protection"].as_bool() == Some(true) {
            plan.warn("", "The platform will refuse to delete the cluster", LIFT_PROTECTION);
        }
    }

    fn ailments(&self, cluster: &Json) -> Vec<String> {
        Vec::from_iter(unwell_state(cluster))
    }
}
