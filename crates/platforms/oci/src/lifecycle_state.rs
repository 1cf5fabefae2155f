//! The steps that clusters, pools and their companions share, all of which turn on `lifecycleState`.

use flotilla_engine::net::{Method, Response};
use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Id, Json, Object, Progress, Result, Started, Value, json};

use crate::client::{Call, Oci, is_gone};
use crate::{tags, work_request};

pub fn attribute() -> Attribute {
    computed("state", Text, "The lifecycle state, such as `ACTIVE`.").wire("lifecycleState").follows(ANY_UPDATE)
}

/// The state, and the details that some objects give with it.
pub fn attributes() -> [Attribute; 2] {
    [attribute(), computed("lifecycle_details", Text, "Why the object is in its state.").follows(ANY_UPDATE)]
}

pub fn state(object: &Json) -> &str {
    object["lifecycleState"].as_str().unwrap_or("in no stated state")
}

pub fn details(object: &Json) -> Option<String> {
    let details = object["lifecycleDetails"].as_str().filter(|details| !details.is_empty())?;
    Some(format!("It is {}: {details}", state(object)))
}

pub fn is_live(object: &Json) -> bool {
    !matches!(state(object), "DELETING" | "DELETED")
}

/// One object of the API, by its path.
pub struct Target<'a> {
    oci: &'a Oci,
    context: &'a Context,
    path: Vec<&'a str>,
}

impl<'a> Target<'a> {
    pub fn new(oci: &'a Oci, context: &'a Context, path: &[&'a str]) -> Self {
        Self { oci, context, path: path.to_vec() }
    }

    pub fn call(&self, method: Method) -> Call<'a> {
        self.oci.call(self.context, method, &self.path)
    }

    pub async fn read(&self) -> Result<Option<Json>> {
        self.call(Method::GET).object().await
    }

    /// Waits until a new object can be used, and gives it.
    pub async fn await_usable(&self) -> Result<Json> {
        let look = || async {
            let object = self.call(Method::GET).json().await?;
            match state(&object) {
                "ACTIVE" | "NEEDS_ATTENTION" => Ok(Progress::Done(object)),
                ended @ ("FAILED" | "DELETING" | "DELETED") => Err(Error::new(format!("It became {ended}."))),
                other => Ok(Progress::Pending(format!("it is {other}"))),
            }
        };
        self.context.wait(look).await
    }

    /// Like [`Target::await_usable`], with a warning in the words of `explain` if the object is only partly well.
    pub async fn await_usable_or_warn(&self, noun: &str, explain: impl Fn(&Json) -> Vec<String>) -> Result<()> {
        let object = self.await_usable().await?;
        if state(&object) == "NEEDS_ATTENTION" {
            let name = object.get("name").unwrap_or(&object["displayName"]);
            self.context.warn(format!("The {noun} {name} needs attention"), explain(&object).join("\n"));
        }
        Ok(())
    }

    /// Sends an update, unless it is empty, and waits for its work request.
    pub async fn update(&self, body: &Json) -> Result<()> {
        if *body == json!({}) {
            return Ok(());
        }
        self.context.complete(self.oci, work_request::named_by(&self.put(body).await?)?).await
    }

    pub async fn put(&self, body: &Json) -> Result<Response> {
        tags::put(self.oci, self.context, &self.path, body).await
    }

    pub async fn delete(&self, object: &Object) -> Result<()> {
        self.delete_with(self.call(Method::DELETE), object).await
    }

    /// Sends this call, waits for its work request if it has one, and returns once the object is gone.
    pub async fn delete_with(&self, deletion: Call<'_>, object: &Object) -> Result<()> {
        let is_going = || async { Ok::<_, Error>(self.read().await?.is_none_or(|found| !is_live(&found))) };
        // An earlier run, or an attempt whose reply was lost, may have begun the deletion.
        if object.values["state"].as_str() != Some("DELETING") || !is_going().await? {
            match deletion.send().await.map(|response| work_request::named_by(&response)) {
                Ok(Ok(work_request)) => self.context.complete(self.oci, work_request).await?,
                Ok(Err(_)) => {}
                Err(error) if (is_gone(&error) || error.status() == Some(409)) && is_going().await? => {}
                Err(error) => return Err(error),
            }
        }
        let look = || async {
            match self.read().await? {
                None => Ok(Progress::Done(())),
                Some(found) if state(&found) == "FAILED" => {
                    Err(details(&found).into_iter().fold(Error::new("It became FAILED."), Error::noting))
                }
                Some(found) => Ok(Progress::Pending(format!("it is {}", state(&found)))),
            }
        };
        self.context.wait(look).await
    }
}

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
        let values = Value::from_iter([("compartment_id".to_owned(), oci.compartment(context, scope).await?.into())]);
        self.matching(oci, context, &values, &[("compartmentId", "compartment_id")]).await
    }

    /// The live objects that agree with `values` in each of these pairs of query parameter and argument.
    pub async fn matching(self, oci: &Oci, context: &Context, values: &Value, by: &[(&str, &str)]) -> Result<Vec<Id>> {
        let mut call = oci.get(context, &[self.0]);
        for (parameter, argument) in by {
            let Some(value) = values[*argument].text() else { return Ok(Vec::new()) };
            call = call.query(parameter, value);
        }

        Ok(call.list().await?.into_iter().filter(is_live).filter_map(|object| Id::from_json(&object["id"])).collect())
    }
}
