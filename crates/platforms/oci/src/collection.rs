//! Creating and finding the objects of one kind.

use std::sync::Arc;

use flotilla_engine::net::Method;
use flotilla_engine::{Context, Id, Json, Result, Started, Value};

use crate::client::{LONGEST_PAGE, Oci};
use crate::lifecycle_state::is_live;
use crate::target::Target;

/// The objects under one path of the API, such as `nodePools`.
#[derive(Clone, Copy)]
pub struct Collection(pub &'static str);

impl Collection {
    pub async fn create(self, oci: &Oci, context: &Context, body: &Json) -> Result<Started> {
        Ok(oci.call(context, Method::POST, &[self.0]).body(body).with_create_token().start().await?.into())
    }

    pub fn at<'a>(self, oci: &'a Oci, context: &'a Context, id: &'a Id) -> Target<'a> {
        Target::new(oci, context, &[self.0, id.as_str()])
    }

    /// The live objects in a compartment.
    pub async fn all(self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let call = oci.get(context, &[self.0]).query("compartmentId", oci.compartment(context, scope).await?);
        Ok(live_ids(call.list().await?.iter()))
    }

    /// The live objects with the name in `label`, in the same compartment and, for a pool, the same cluster.
    pub async fn namesakes(self, oci: &Oci, context: &Context, values: &Value, label: &str) -> Result<Vec<Id>> {
        let cluster = &values["cluster_id"];
        let known = values[label].text().zip(values["compartment_id"].text()).filter(|_| !cluster.is_unknown());
        let Some((name, compartment)) = known else { return Ok(Vec::new()) };
        let call = oci.get(context, &[self.0]).query("compartmentId", compartment).query("limit", LONGEST_PAGE);
        let call = cluster.text().into_iter().fold(call, |call, cluster| call.query("clusterId", cluster));
        let key = format!("{} {compartment} {:?}", self.0, cluster.text());
        let listed = oci.lists.get(key, context.lists_since(), || async { call.list().await.map(Arc::new) }).await?;
        Ok(live_ids(listed.iter().filter(|object| object.get("name").unwrap_or(&object["displayName"]) == name)))
    }
}

fn live_ids<'a>(objects: impl Iterator<Item = &'a Json>) -> Vec<Id> {
    objects.filter(|object| is_live(object)).filter_map(|object| Id::from_json(&object["id"])).collect()
}
