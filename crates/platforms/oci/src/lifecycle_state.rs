//! The steps that clusters and pools share, all of which turn on `lifecycleState`.

use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Id, Json, Object, Progress, Result, Started, Value};

use crate::client::{Oci, is_gone};

pub fn attributes() -> [Attribute; 2] {
    [
        computed("state", Text, "The lifecycle state, such as `ACTIVE`.").wire("lifecycleState").follows(ANY_UPDATE),
        computed("lifecycle_details", Text, "Why the object is in its state.").follows(ANY_UPDATE),
    ]
}

pub fn state(object: &Json) -> &str {
    object["lifecycleState"].as_str().unwrap_or("in no stated state")
}

pub fn details(object: &Json) -> Option<String> {
    let details = object["lifecycleDetails"].as_str().filter(|details| !details.is_empty())?;
    Some(format!("It is {}: {details}", state(object)))
}

/// The objects under one path of the API, such as `nodePools`.
#[derive(Clone, Copy)]
pub struct Collection(pub &'static str);

impl Collection {
    pub async fn create(self, oci: &Oci, context: &Context, body: &Json) -> Result<Started> {
        Ok(oci.call(context, Method::POST, &[self.0]).body(body).with_create_token().start().await?.into())
    }

    pub async fn read(self, oci: &Oci, context: &Context, id: &Id) -> Result<Option<Json>> {
        oci.get(context, &[self.0, id.as_str()]).object(id).await
    }

    /// Waits until a new object can be used, and gives it.
    pub async fn await_usable(self, oci: &Oci, context: &Context, id: &Id) -> Result<Json> {
        let look = || async {
            let object = oci.get(context, &[self.0, id.as_str()]).json().await?;
            match state(&object) {
                "ACTIVE" | "NEEDS_ATTENTION" => Ok(Progress::Done(object)),
                ended @ ("FAILED" | "DELETING" | "DELETED") => Err(Error::new(format!("It became {ended}."))),
                other => Ok(Progress::Pending(format!("it is {other}"))),
            }
        };
        context.wait(look).await
    }

    pub async fn delete(self, oci: &Oci, context: &Context, object: &Object) -> Result<()> {
        let id = &object.id;
        let is_going = || async {
            Ok::<_, Error>(self.read(oci, context, id).await?.is_none_or(|found| state(&found) == "DELETING"))
        };
        // An earlier run, or an attempt whose reply was lost, may have begun the deletion.
        if object.values["state"].as_str() != Some("DELETING") || !is_going().await? {
            match oci.call(context, Method::DELETE, &[self.0, id.as_str()]).start().await {
                Ok(work_request) => context.complete(oci, work_request).await?,
                Err(error) if (is_gone(&error) || error.status() == Some(409)) && is_going().await? => {}
                Err(error) => return Err(error),
            }
        }
        let look = || async {
            match self.read(oci, context, id).await? {
                None => Ok(Progress::Done(())),
                Some(found) if state(&found) == "FAILED" => {
                    Err(details(&found).into_iter().fold(Error::new("It became FAILED."), Error::noting))
                }
                Some(found) => Ok(Progress::Pending(format!("it is {}", state(&found)))),
            }
        };
        context.wait(look).await
    }

    /// The live objects in a compartment.
    pub async fn all(self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        let values = Value::from_iter([("compartment_id".to_owned(), oci.compartment(scope)?.into())]);
        self.matching(oci, context, &values, &[("compartmentId", "compartment_id")]).await
    }

    /// The live objects that agree with `values` in each of these pairs of query parameter and argument.
    pub async fn matching(self, oci: &Oci, context: &Context, values: &Value, by: &[(&str, &str)]) -> Result<Vec<Id>> {
        let mut call = oci.get(context, &[self.0]);
        for (parameter, argument) in by {
            let Some(value) = values[*argument].text() else { return Ok(Vec::new()) };
            call = call.query(parameter, value);
        }
        let is_live = |object: &&Json| !matches!(state(object), "DELETING" | "DELETED");
        Ok(call.list().await?.iter().filter(is_live).filter_map(|object| Id::from_json(&object["id"])).collect())
    }
}
