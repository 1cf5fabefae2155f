//! Changing the parts of an object in one request.

use flotilla_engine::net::{Method, Repeat};
use flotilla_engine::{Client, Json, Result, json};

use crate::api::Api;
use crate::model::{Class, class, with};

#[derive(Default)]
pub struct Transaction {
    create: Vec<Json>,
    update: Vec<Json>,
    delete: Vec<Json>,
}

/// A kind of child object, with the fields of it that Flotilla manages.
pub struct Part {
    pub class: &'static str,
    pub relation: &'static str,
    /// The field by which a wanted child is matched with an existing one. Without it, any will do.
    pub key: Option<&'static str>,
    pub fields: &'static [&'static str],
}

fn link(object: &Json) -> Json {
    json!({"id": object["id"], "modelIndex": object["modelIndex"], "service": object["service"]})
}

/// What a field of this kind holds when it is not set.
fn blank(field: &Json) -> Json {
    match field {
        Json::Null => Json::Null,
        Json::Bool(_) => false.into(),
        Json::Number(_) => 0.into(),
        Json::String(_) => "".into(),
        Json::Array(_) => json!([]),
        Json::Object(_) => json!({}),
    }
}

impl Part {
    /// The fields that must be sent to turn `existing` into `wanted`.
    fn changes(&self, existing: &Json, wanted: &Json) -> Vec<(&'static str, Json)> {
        let change = |field: &&'static str| {
            let (old, new) = (&existing[field], &wanted[field]);
            let new = if new.is_null() { blank(old) } else { new.clone() };
            let is_same = *old == new || old.is_null() && new == blank(&new);
            (!is_same).then_some((*field, new))
        };
        self.fields.iter().filter_map(change).collect()
    }
}

impl Transaction {
    /// Changes the named fields of an object.
    pub fn update(&mut self, object: &Json, fields: Json) {
        if fields != json!({}) {
            self.update.push(with(fields, json!({"id": object["id"], "modelIndex": object["modelIndex"]})));
        }
    }

    /// Makes the children of `parent` the wanted ones, and touches none that is right already.
    pub fn align(&mut self, parent: &Json, part: &Part, existing: &[Json], wanted: &[Json]) {
        let mut spare: Vec<_> = existing.iter().collect();
        let mut take = |fits: &dyn Fn(&Json) -> bool| Some(spare.remove(spare.iter().position(|old| fits(old))?));
        let unmet: Vec<_> =
            wanted.iter().filter(|new| take(&|old| part.changes(old, new).is_empty()).is_none()).collect();
        for new in unmet {
            if let Some(old) = take(&|old| part.key.is_none_or(|key| old[key] == new[key])) {
                self.update(old, part.changes(old, new).into_iter().collect());
            } else {
                let parent = with(link(parent), json!({"childRelation": part.relation}));
                self.create.push(with(new.clone(), json!({"modelIndex": part.class, "parent": parent})));
            }
        }
        self.delete.extend(spare.into_iter().map(link));
    }

    async fn send(self, api: Api<'_>, service: &'static str) -> Result<()> {
        let steps = [("create", self.create), ("update", self.update), ("delete", self.delete)];
        let body: Json = steps.into_iter().filter(|(_, entries)| !entries.is_empty()).collect();
        if body == json!({}) {
            return Ok(());
        }
        let batch = class(service, "txn", "transaction");
        api.call(Method::POST, batch, &[]).json(&body).send(Repeat::Harmful).await.map(drop)
    }
}

impl Api<'_> {
    /// Sends the transaction that `draft` works out from the object as it is now. After an unclear failure it is
    /// drafted afresh, so nothing is created twice, even if only a part took effect.
    pub async fn transact<F>(self, class: Class, draft: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = Result<Transaction>>,
    {
        let attempt = || async { draft().await?.send(self, class.service).await };
        self.nirmata.retry_policy().run(self.context, Repeat::Harmless, attempt).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROLE: Part = Part { class: "Role", relation: "roles", key: Some("name"), fields: &["name", "scope"] };

    #[test]
    fn only_what_differs_is_touched() {
        let existing = ["same", "cleared", "gone"].map(|name| json!({"id": name, "name": name, "scope": "a", "x": 1}));
        let wanted = [json!({"name": "new"}), json!({"name": "cleared"}), json!({"name": "same", "scope": "a"})];
        let mut transaction = Transaction::default();
        transaction.align(&json!({"id": "parent"}), &ROLE, &existing, &wanted);
        let Transaction { create, update, delete } = transaction;
        assert_eq!(
            (create.len(), &create[0]["name"], &create[0]["parent"]["id"]),
            (1, &json!("new"), &json!("parent"))
        );
        assert_eq!(update, [json!({"id": "cleared", "modelIndex": null, "scope": ""})]);
        assert_eq!((delete.len(), &delete[0]["id"]), (1, &json!("gone")));
    }
}
