//! The calls that clusters and groups of both generations have in common. All are synchronous.

use std::sync::Arc;

use flotilla_engine::net::Method;
use flotilla_engine::{Cause, Context, Error, Id, Json, Result, Started, Value, json};

use crate::client::{Call, Generation, Spot, has_code};

const GROUP: &str = "virtualNodeGroup";

#[derive(Clone, Copy)]
pub struct Collection {
    generation: Generation,
    /// Both the route and the key that wraps an object in a request.
    name: &'static str,
}

impl Collection {
    pub const fn clusters(generation: Generation) -> Self {
        Self { generation, name: "cluster" }
    }

    pub const fn groups(generation: Generation) -> Self {
        Self { generation, name: GROUP }
    }

    pub fn call<'a>(self, spot: &'a Spot, context: &'a Context, method: Method, path: &[&'a str]) -> Call<'a> {
        spot.call(context, method, self.generation, &[&[self.name], path].concat())
    }

    /// Spot says that something is missing by its code alone; the status is 400, like that of any refusal.
    fn is_gone(self, error: &Error) -> bool {
        has_code(error, "CLUSTER_DOESNT_EXIST") || self.name == GROUP && has_code(error, "CANT_GET_OCEAN_LAUNCH_SPEC")
    }

    pub async fn create(self, spot: &Spot, context: &Context, object: Json) -> Result<Started> {
        self.call(spot, context, Method::POST, &[]).body(&json!({self.name: object})).new_id().await.map(Started::from)
    }

    pub async fn read(self, spot: &Spot, context: &Context, id: &Id) -> Result<Option<Json>> {
        let call = self.call(spot, context, Method::GET, &[id.as_str()]);
        let is_it = |object: &Json| object["id"] == id.as_str();
        match call.items().await.map(|items| items.into_iter().next()) {
            Ok(Some(object)) if is_it(&object) => Ok(Some(object)),
            Ok(Some(_)) => Err(call.garbled("is not that object")),
            // An empty reply alone is too little to forget a cluster for, so the list has to agree.
            Ok(None) => Ok(self.call(spot, context, Method::GET, &[]).whole_list().await?.into_iter().find(is_it)),
            Err(error) if self.is_gone(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn update(self, spot: &Spot, context: &Context, id: &Id, patch: Json) -> Result<()> {
        if patch == json!({}) {
            return Ok(());
        }
        self.call(spot, context, Method::PUT, &[id.as_str()]).body(&json!({self.name: patch})).items().await.map(drop)
    }

    pub async fn delete(self, spot: &Spot, context: &Context, id: &Id) -> Result<()> {
        match self.call(spot, context, Method::DELETE, &[id.as_str()]).items().await {
            Err(error) if self.is_gone(&error) => Ok(()),
            // Only the codes of a read are known, so a read has the last word on any other refusal.
            Err(error) if error.cause() == Cause::Refused => match self.read(spot, context, id).await {
                Ok(None) => Ok(()),
                _ => Err(error),
            },
            outcome => outcome.map(drop),
        }
    }

    async fn all(self, spot: &Spot, context: &Context, cluster: Option<&str>) -> Result<Vec<Json>> {
        match self.call(spot, context, Method::GET, &[]).query("oceanId", cluster).items().await {
            Err(error) if cluster.is_some() && self.is_gone(&error) => Ok(Vec::new()),
            outcome => outcome,
        }
    }

    /// The clusters in which this field has the value of an argument.
    pub async fn matching(self, spot: &Spot, context: &Context, field: &str, value: &Value) -> Result<Vec<Id>> {
        let Some(value) = value.text() else { return Ok(Vec::new()) };
        Ok(ids_where(&self.all(spot, context, None).await?, |cluster| cluster[field] == value))
    }

    pub async fn group_namesakes(self, spot: &Spot, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let Some((ocean_id, name)) = values["ocean_id"].text().zip(values["name"].text()) else {
            return Ok(Vec::new());
        };
        let list = || async { self.all(spot, context, Some(ocean_id)).await.map(Arc::new) };
        let groups = spot.groups.get((self.generation, ocean_id.to_owned()), context.lists_since(), list).await?;
        Ok(ids_where(&groups, |group| group["oceanId"] == ocean_id && group["name"] == name))
    }

    /// Every object, or those of the cluster whose id is `scope`.
    pub async fn ids(self, spot: &Spot, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let objects = match self.all(spot, context, None).await {
            // Retired routes must not keep the current generation from being discovered.
            Err(error) if self.generation == Generation::V1 && matches!(error.status(), Some(404 | 410)) => Vec::new(),
            outcome => outcome?,
        };
        Ok(ids_where(&objects, |object| {
            scope.is_none_or(|cluster| object["id"] == cluster || object["oceanId"] == cluster)
        }))
    }
}

pub fn ids_where(objects: &[Json], is_wanted: impl Fn(&Json) -> bool) -> Vec<Id> {
    objects.iter().filter(|object| is_wanted(object)).filter_map(|object| Id::from_json(&object["id"])).collect()
}
