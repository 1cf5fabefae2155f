//! A create or an update, as a resource sees it.

use flotilla_plugin::Value;
use serde_json::Value as Json;

use super::Private;
use crate::Dialect;
use crate::schema::{Attribute, Effect, find};
use crate::values::diff::{Difference, differences};
use crate::values::plan::{is_omitted, without_unknowns};
use crate::values::wire::merge;

pub struct Change<'a> {
    /// Null for a create.
    pub prior: &'a Value,
    /// Wholly known. What the platform is yet to choose is as it was before.
    pub wanted: Value,
    config: &'a Value,
    attributes: &'a [Attribute],
    dialect: &'a Dialect,
    differences: Vec<Difference>,
    private: Private,
}

impl<'a> Change<'a> {
    /// Compares with the plan, not the configuration: only the plan has `ignore_changes` applied.
    pub(crate) fn new(
        attributes: &'a [Attribute],
        dialect: &'a Dialect,
        prior: &'a Value,
        planned: &Value,
        config: &'a Value,
    ) -> Self {
        let wanted = without_unknowns(attributes, prior, planned);
        let differences = differences(attributes, prior, &wanted);
        Self { differences, prior, wanted, config, attributes, dialect, private: Private::default() }
    }

    /// Adds what tells an edit from drift.
    pub(super) fn with_private(self, private: Private) -> Self {
        Self { private, ..self }
    }

    /// The request body: for a create every argument that is set, and for an update only what changed.
    pub fn body(&self) -> Json {
        self.body_of(|_| true)
    }

    /// The body with only the top-level arguments that pass the test, where the others have calls of their own.
    pub fn body_of(&self, is_included: impl Fn(&Attribute) -> bool) -> Json {
        let included = self.attributes.iter().filter(|attribute| is_included(attribute));
        if self.prior.is_null() {
            self.dialect.whole(included, &self.wanted, &[self.config])
        } else {
            self.dialect.patch(included, self.prior, &self.wanted, &[self.config])
        }
    }

    /// The body of an update with these top-level arguments whole, changed or not, if they are set.
    pub fn body_with(&self, restated: &[&str]) -> Json {
        let mut body = self.body();
        let restated = self.attributes.iter().filter(|attribute| restated.contains(&attribute.name));
        merge(&mut body, self.dialect.whole(restated, &self.wanted, &[self.config]));
        body
    }

    /// Whether the argument at this dotted path, or anything inside it, changes. On a create: whether it is set.
    pub fn touches(&self, path: &str) -> bool {
        self.differences.iter().any(|difference| difference.is_within(path))
    }

    /// See [`Review::is_edited`](super::Review::is_edited).
    pub fn is_edited(&self, path: &str) -> bool {
        self.touches(path) && self.private.is_edit(path, self.attributes, self.prior, &self.wanted)
    }

    pub fn is_configured(&self, path: &str) -> bool {
        find(self.attributes, path).is_some_and(|attribute| !is_omitted(attribute, self.config.at(path)))
    }

    /// The whole wire form of one argument, changed or not. `None` if it is not set.
    pub fn encode(&self, path: &str) -> Option<Json> {
        fn enclosing<'v>(root: &'v Value, path: &str) -> &'v Value {
            match path.rsplit_once('.').map_or(root, |(parent, _)| root.at(parent)) {
                blocks @ Value::List(_) => &blocks[0],
                object => object,
            }
        }
        self.dialect.member(
            find(self.attributes, path)?,
            enclosing(&self.wanted, path),
            &[enclosing(self.config, path)],
        )
    }

    pub(crate) fn reaches_platform(&self) -> bool {
        self.differences.iter().any(|difference| difference.effect == Effect::Update)
    }
}
