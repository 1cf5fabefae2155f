//! Creating and finding the objects of one kind.

use std::sync::Arc;

use flotilla_engine::net::Method;
use flotilla_engine::{Context, Id, Json, Result, Started, Value};

use crate::client::{LONGEST_PAGE, Oci};
use crate::compartments;
use crate::formats::without_empty_collections;
use crate::lifecycle_state::is_live;
use crate::target::Target;

/// The objects under one path of the API, such as `nodePools`.
#[derive(Clone, Copy)]
pub struct Collection(pub &'static str);

impl Collection {
    pub async fn create(self, oci: &Oci, context: &Context, body: &Json) -> Result<Started> {
        let body = without_empty_collections(body);
        Ok(oci.call(context, Method::POST, &[self.0]).body(&body).with_create_token().start().await?.into())
    }

    pub fn at<'a>(self, oci: &'a Oci, context: &'a Context, id: &'a Id) -> Target<'a> {
        Target::new(oci, context, &[self.0, id.as_str()])
    }

    /// The live objects in a compartment and below it.
    pub async fn all(self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let look = |compartment: String| async move {
            Ok(live_ids(self.listed(oci, context, &compartment, None).await?.iter()))
        };
        compartments::search(oci, context, scope, look).await
    }

    /// The objects in one compartment, or only those of one cluster. All who ask the same share the reply.
    pub async fn listed(
        self,
        oci: &Oci,
        context: &Context,
        compartment: &str,
        cluster: Option<&str>,
    ) -> Result<Arc<Vec<Json>>> {
        let mut call = oci.get(context, &[self.0]).query("compartmentId", compartment).query("limit", LONGEST_PAGE);
        if let Some(cluster) = cluster {
            call = call.query("clusterId", cluster);
        }
        let key = format!("{} {compartment} {cluster:?}", self.0);
        oci.lists.get(key, context.lists_since(), || async { call.list().await.map(Arc::new) }).await
    }

    /// The live objects with the name in `label`, in the same compartment and, for a pool, the same cluster.
    pub async fn namesakes(self, oci: &Oci, context: &Context, values: &Value, label: &str) -> Result<Vec<Id>> {
        let cluster = &values["cluster_id"];
        let known = values[label].text().zip(values["compartment_id"].text()).filter(|_| !cluster.is_unknown());
        let Some((name, compartment)) = known else { return Ok(Vec::new()) };
        let listed = self.listed(oci, context, compartment, cluster.text()).await?;
        Ok(live_ids(listed.iter().filter(|object| object.get("name").unwrap_or(&object["displayName"]) == name)))
    }
}

fn live_ids<'a>(objects: impl Iterator<Item = &'a Json>) -> Vec<Id> {
    objects.filter(|object| is_live(object)).filter_map(|object| Id::from_json(&object["id"])).collect()
}
