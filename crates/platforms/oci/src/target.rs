//! Reading, changing and deleting one object.

use flotilla_engine::net::{Method, Response};
use flotilla_engine::{Client, Context, Error, Json, Object, Progress, Result, json};

use crate::client::{Call, Oci, is_gone};
use crate::lifecycle_state::{details, is_live, state};
use crate::{tags, work_request};

/// A write that races with another is made again from a fresh read, this many times in all.
const ATTEMPTS_AFTER_RACE: u32 = 3;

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

    /// Waits until no update is under way, and gives the object.
    pub async fn await_rest(&self) -> Result<Json> {
        let look = || async {
            let object = self.call(Method::GET).json().await?;
            Ok(match state(&object) {
                "UPDATING" => Progress::Pending("it is UPDATING".into()),
                _ => Progress::Done(object),
            })
        };
        self.context.wait(look).await
    }

    /// Sends an update, unless it is empty, and waits for its work request.
    pub async fn update(&self, body: &Json) -> Result<()> {
        if *body == json!({}) {
            return Ok(());
        }
        // An upgrade to the version that a cluster has may be refused. Anything else can be stated twice.
        let is_upgraded = |object: &Json| *body == json!({"kubernetesVersion": object["kubernetesVersion"]});
        self.change(|| self.put(self.call(Method::PUT).unrepeated(), body), is_upgraded).await
    }

    /// Sends a change for which the service takes no token, and waits for its work request.
    ///
    /// If the reply is lost, the object may be busy with that very change for an hour. So it is sent again only once
    /// the object is at rest, and unless `is_done` then holds. `send` makes no such attempts itself.
    pub async fn change<F>(&self, send: impl Fn() -> F, is_done: impl Fn(&Json) -> bool) -> Result<()>
    where
        F: Future<Output = Result<Response>>,
    {
        let start = || async { work_request::named_by(&send().await?).map(Some) };
        let look = || async {
            let object = self.await_rest().await?;
            Ok((state(&object) == "ACTIVE" && is_done(&object)).then_some(None))
        };
        match self.oci.retry_policy().run_unless_done(self.context, start, look).await? {
            Some(work_request) => self.context.complete(self.oci, work_request).await,
            None => Ok(()),
        }
    }

    /// A PUT replaces each map of defined tags whole. The ignored ones belong to somebody else, who may have changed
    /// them since the plan, so they are read again and written back on condition that nothing has changed in between.
    pub async fn put(&self, write: Call<'_>, body: &Json) -> Result<Response> {
        if !self.oci.ignores_tags() || !tags::holds_defined(body) {
            return write.body(body).send().await;
        }
        let mut attempt = 1;
        loop {
            let current = self.call(Method::GET).send().await?;
            let mut body = body.clone();
            tags::carry_ignored(self.oci, &current.json()?, &mut body);
            let etag = current.header("etag").into_iter();
            match etag.fold(write.clone().body(&body), |write, etag| write.header("if-match", etag)).send().await {
                Err(error) if error.status() == Some(412) && attempt < ATTEMPTS_AFTER_RACE => attempt += 1,
                outcome => return outcome,
            }
        }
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
