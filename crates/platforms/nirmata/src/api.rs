//! The calls that every class has: look-ups, relations, creation, change and deletion.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use flotilla_engine::net::{Method, Repeat, Request, Response};
use flotilla_engine::{Client, Context, Error, Id, Json, Progress, Result, Started, Value, json};

use crate::client::Nirmata;
use crate::model::{Class, as_uuid, id_of, ids_of, linked_id, text};

/// How long a create that reaches into a cluster or a cloud may still be under way after its connection has broken.
pub const LISTING_LAG: Duration = Duration::from_secs(5);

/// The client, within one call of the CLI.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub nirmata: &'a Nirmata,
    pub context: &'a Context,
}

pub struct Call<'a> {
    api: Api<'a>,
    method: Method,
    class: Class,
    /// What follows the class in the path.
    rest: Vec<&'a str>,
    query: Vec<(&'a str, &'a str)>,
    body: Option<(&'static str, String)>,
}

impl Nirmata {
    pub fn api<'a>(&'a self, context: &'a Context) -> Api<'a> {
        Api { nirmata: self, context }
    }
}

impl<'a> Api<'a> {
    /// A call to `{service}/api/{class}/{rest}`.
    pub fn call(self, method: Method, class: Class, rest: &[&'a str]) -> Call<'a> {
        Call { api: self, method, class, rest: rest.to_vec(), query: Vec::new(), body: None }
    }

    /// Succeeds if the API answers for this class.
    pub async fn reach(self, class: Class) -> Result<()> {
        self.call(Method::GET, class, &[]).query("fields", "id").query("count", "1").list().await.map(drop)
    }

    /// `None` if the object in the path is gone. Errors have no defined form, so a 404 from a wrong address or a proxy
    /// looks like the service's own. It counts only if the class itself can be listed.
    async fn unless_gone<T>(self, class: Class, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.status() == Some(404) => match self.reach(class).await {
                Err(error) if error.status() == Some(404) => Err(error.advise("Check that url is Nirmata's address.")),
                reached => reached.map(|()| None),
            },
            outcome => outcome.map(Some),
        }
    }

    pub async fn get(self, class: Class, id: &str) -> Result<Option<Json>> {
        if let Some(object) = self.nirmata.recent.take_settled(id) {
            return Ok(Some(object));
        }
        let outcome = self.call(Method::GET, class, &[id]).send(Repeat::Harmless).await;
        let Some(response) = self.unless_gone(class, outcome).await? else { return Ok(None) };
        let object = response.json()?;
        if !text(&object, "id").eq_ignore_ascii_case(id) {
            return Err(response.garbled(&format!("is not that {}", class.noun)));
        }
        Ok(Some(object))
    }

    /// An object that a wait is watching. A new one may not be visible at once, so its absence is only a refusal.
    pub async fn watch(self, class: Class, id: &Id) -> Result<Json> {
        self.call(Method::GET, class, &[id.as_str()]).send(Repeat::Harmless).await?.json()
    }

    /// The objects in a relation, or the descendants of a class at any depth.
    pub async fn below(self, class: Class, id: &str, selector: &str) -> Result<Vec<Json>> {
        self.call(Method::GET, class, &[id, selector]).list().await
    }

    /// An object and, read at the same time, what each selector finds below it. `None` if it is gone.
    pub async fn tree<const N: usize>(
        self,
        class: Class,
        id: &Id,
        selectors: [&str; N],
    ) -> Result<Option<(Json, [Vec<Json>; N])>> {
        let below = selectors.map(|selector| self.below(class, id.as_str(), selector));
        let (object, below) = tokio::join!(self.get(class, id.as_str()), futures_util::future::join_all(below));
        let Some(object) = object? else { return Ok(None) };
        let mut below = below.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        Ok(Some((object, std::array::from_fn(|_| below.next().unwrap_or_default()))))
    }

    /// Every object of a class, with these fields. Several types can share a class.
    pub async fn all(self, class: Class, fields: &str) -> Result<Vec<Json>> {
        let call = self.call(Method::GET, class, &[]).query("fields", fields);
        self.nirmata.recent.answer(class, format!("all {fields}"), |_| true, || call.list()).await
    }

    /// The objects in which a field has exactly this value.
    pub async fn search(self, class: Class, field: &str, value: &str) -> Result<Vec<Json>> {
        let fields = [&["id", "state", field], class.linked.as_slice()].concat().join(",");
        let query = json!({field: value}).to_string();
        let found = self.call(Method::GET, class, &[]).query("fields", &fields).query("query", &query).list().await?;
        Ok(found.into_iter().filter(|object| object[field] == value && !has_ended(object)).collect())
    }

    pub async fn namesakes(self, class: Class, values: &Value) -> Result<Vec<Id>> {
        let Some(name) = values["name"].text() else { return Ok(Vec::new()) };
        ids_of(&self.search(class, "name", name).await?)
    }

    /// The objects that a name or an id can mean.
    pub async fn candidates(self, class: Class, reference: &str) -> Result<Vec<Json>> {
        let ask = || async {
            if let Some(id) = as_uuid(reference)
                && let Some(object) = self.get(class, &id).await?
            {
                return Ok(vec![object]);
            }
            self.search(class, "name", reference).await
        };
        self.nirmata.recent.answer(class, format!("meant by {reference}"), |found| found.len() == 1, ask).await
    }

    /// The one object that a name or an id means.
    pub async fn resolve(self, class: Class, reference: &Value) -> Result<Reference> {
        let reference = reference.as_str().unwrap_or_default();
        Reference::only(class, reference, &self.candidates(class, reference).await?)
    }

    /// Deletes an object. `false` if it was gone already.
    pub async fn delete(self, class: Class, id: &Id, query: &[(&str, &str)]) -> Result<bool> {
        let call = Call { query: query.to_vec(), ..self.call(Method::DELETE, class, &[id.as_str()]) };
        Ok(self.unless_gone(class, call.send(Repeat::Harmless).await).await?.is_some())
    }

    /// Deletes an object that takes time to go, and waits. `status` describes one that is still there.
    pub async fn delete_and_wait(
        self,
        class: Class,
        id: &Id,
        query: &[(&str, &str)],
        status: fn(&Json) -> String,
    ) -> Result<()> {
        if !self.delete(class, id, query).await? {
            return Ok(());
        }
        let is_first_look = AtomicBool::new(true);
        let look = || async {
            // The address has just taken the delete, so the first 404 is the service's own.
            let left = match (is_first_look.swap(false, Ordering::Relaxed), self.watch(class, id).await) {
                (true, Err(error)) if error.status() == Some(404) => None,
                (_, outcome) => self.unless_gone(class, outcome).await?.filter(|object| !has_ended(object)),
            };
            Ok(left.map_or(Progress::Done(()), |object| Progress::Pending(status(&object))))
        };
        self.context.wait(look).await
    }

    /// Changes the named fields, and keeps the rest.
    pub async fn put(self, class: Class, id: &Id, fields: &Json) -> Result<()> {
        self.call(Method::PUT, class, &[id.as_str()]).json(fields).send(Repeat::Harmless).await.map(drop)
    }
}

/// Whether this is only the record of a cluster that has gone.
pub fn has_ended(object: &Json) -> bool {
    matches!(text(object, "state"), "deleted" | "removed")
}

/// An object that an argument refers to.
pub struct Reference {
    pub id: String,
    pub name: String,
    /// The object in its class's [`Class::linked`] relation.
    pub child: Option<String>,
}

impl Reference {
    pub fn only(class: Class, written: &str, candidates: &[Json]) -> Result<Self> {
        let noun = class.noun;
        match candidates {
            [object] => Ok(Self {
                id: id_of(object)?.to_string(),
                name: text(object, "name").to_owned(),
                child: class.linked.and_then(|relation| linked_id(&object[relation])).map(str::to_owned),
            }),
            [] => Err(Error::new(format!("There is no {noun} {written:?}."))
                .advise("Check the spelling and the case, and that the API key's user can see it.")),
            several => {
                let ids: Vec<_> = several.iter().map(|object| text(object, "id")).collect();
                Err(Error::new(format!("More than one {noun} is called {written:?}: {}.", ids.join(", ")))
                    .advise("Give the id of the one you mean, or delete the others."))
            }
        }
    }
}

impl<'a> Call<'a> {
    pub fn query(mut self, name: &'a str, value: &'a str) -> Self {
        self.query.push((name, value));
        self
    }

    pub fn json(self, body: &Json) -> Self {
        Self { body: Some(("application/json", body.to_string())), ..self }
    }

    pub fn yaml(self, body: String) -> Self {
        Self { body: Some(("application/yaml", body)), ..self }
    }

    pub async fn send(&self, repeat: Repeat) -> Result<Response> {
        let (nirmata, class) = (self.api.nirmata, self.class);
        let path = [&[class.service, "api", class.name], &self.rest[..]].concat();
        let attempt = || async {
            let url = nirmata.endpoint.url(&path, &self.query)?;
            let headers = self.body.iter().map(|(kind, _)| ("content-type", kind.to_string())).collect();
            let body = self.body.iter().flat_map(|(_, body)| body.bytes()).collect();
            nirmata.exchange(Request { method: self.method.clone(), url, headers, body }).await
        };
        let outcome = nirmata.retry_policy().run(self.api.context, repeat, attempt).await;
        // A longer path writes to a child, which changes the meaning of no name of this class.
        if self.method != Method::GET && self.rest.len() <= 1 {
            nirmata.recent.note_write(class);
        }
        outcome
    }

    /// Without `count`, the service sends a whole list at once.
    pub async fn list(&self) -> Result<Vec<Json>> {
        let response = self.send(Repeat::Harmless).await?;
        let Json::Array(objects) = response.json()? else { return Err(response.garbled("is not a list")) };
        Ok(objects)
    }

    /// Sends a request that makes an object. The API has no idempotency tokens.
    pub async fn create(&self) -> Result<Started> {
        Ok(id_of(&self.send(Repeat::Harmful).await?.json()?)?.into())
    }
}
