//! A plan in the making, for the rules that a declaration cannot express.

use flotilla_plugin::{Diagnostic, Path, Step, Value};
use serde_json::Value as Json;

use super::Private;
use crate::schema::{Attribute, Effect, Shape, find};
use crate::values::diff::Difference;

pub struct Review<'a> {
    /// Null for a create.
    pub prior: &'a Value,
    pub config: &'a Value,
    /// The configuration laid over the prior state. It is unknown only where the configuration is.
    pub wanted: &'a Value,
    attributes: &'a [Attribute],
    private: &'a Private,
    pub(super) differences: Vec<Difference>,
    pub(super) overrides: Vec<(&'static str, Value)>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) is_update_asked_for: bool,
}

impl<'a> Review<'a> {
    pub(super) fn new(
        attributes: &'a [Attribute],
        prior: &'a Value,
        config: &'a Value,
        wanted: &'a Value,
        private: &'a Private,
    ) -> Self {
        Self {
            prior,
            config,
            wanted,
            attributes,
            private,
            differences: Vec::new(),
            overrides: Vec::new(),
            diagnostics: Vec::new(),
            is_update_asked_for: false,
        }
    }

    /// Whether Flotilla created the object.
    pub fn is_own(&self) -> bool {
        self.private.is_own
    }

    pub fn is_create(&self) -> bool {
        self.prior.is_null()
    }

    /// Whether the argument at this dotted path, or anything inside it, changes. On a create: whether it is set.
    pub fn touches(&self, path: &str) -> bool {
        self.differences.iter().any(|difference| difference.is_within(path))
    }

    /// Like [`Review::touches`], unless the change may be no edit: it undoes drift, follows an import, or removes what
    /// another provider left behind.
    pub fn is_edited(&self, path: &str) -> bool {
        self.touches(path) && self.private.is_edit(path, self.attributes, self.prior, self.wanted)
    }

    /// The top-level arguments that the plan [touches](Review::touches).
    pub fn changed(&self) -> Vec<&'a Attribute> {
        self.attributes.iter().filter(|attribute| self.touches(attribute.name)).collect()
    }

    pub fn is_replacement(&self) -> bool {
        !self.is_create() && self.differences.iter().any(|difference| difference.effect == Effect::Replace)
    }

    /// Whether the object exists and stays.
    pub fn is_in_place(&self) -> bool {
        !self.is_create() && !self.is_replacement()
    }

    /// A note that an earlier step left with `Context::set_note`.
    pub fn note(&self, key: &str) -> Option<&Json> {
        self.private.notes.get(key)
    }

    /// Fails the plan. If the argument at `path` differs only because of drift, the plan warns and leaves it instead.
    pub fn refuse(&mut self, path: &str, summary: impl Into<String>, detail: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(summary, detail).at(locate(self.attributes, path)));
    }

    pub fn warn(&mut self, path: &str, summary: impl Into<String>, detail: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(summary, detail).at(locate(self.attributes, path)));
    }

    /// Makes this change of an updatable argument a replacement.
    pub fn replace(&mut self, path: &str) {
        let differences = self.differences.iter_mut().filter(|difference| difference.is_within(path));
        differences.for_each(|difference| difference.effect = Effect::Replace);
    }

    /// Plans the stored value in place of the configured one, for a change that is to have no effect.
    pub fn retain(&mut self, path: &'static str) {
        self.differences.retain(|difference| !difference.is_within(path));
        self.plan(path, self.prior.at(path).clone());
    }

    /// Makes this change one of state alone, because the object already has the configured value.
    pub fn only_store(&mut self, path: &str) {
        let differences = self.differences.iter_mut().filter(|difference| difference.is_within(path));
        differences.for_each(|difference| difference.effect = Effect::StateOnly);
    }

    /// Plans this value, often [`Value::Unknown`], for something computed.
    pub fn plan(&mut self, path: &'static str, value: impl Into<Value>) {
        self.overrides.push((path, value.into()));
    }

    /// For a result that lists `from` nodes and is to list `to`: the first ones stay as they are, so that nothing which
    /// is built on them is disturbed, and each new one is unknown. It does nothing if the stored list is incomplete.
    pub fn plan_resized(&mut self, path: &'static str, from: i64, to: i64) {
        /// Past this, the list would cost more than it tells.
        const MOST_ITEMS: usize = 5000;
        let stored = self.prior.at(path).items();
        if let (Ok(from), Ok(to @ ..=MOST_ITEMS)) = (usize::try_from(from), usize::try_from(to))
            && stored.len() == from
        {
            let mut items = stored.to_vec();
            items.resize(to, Value::Unknown);
            self.plan(path, Value::List(items));
        }
    }

    /// Plans an update that writes the missing files which this argument names. The argument is planned as unknown, so
    /// that whatever reads the files waits for them, rather than fail or take them for gone.
    pub fn restore_files(&mut self, argument: &'static str) {
        self.update_anyway();
        if self.prior[argument] == self.wanted[argument] {
            self.plan(argument, Value::Unknown);
            let detail = format!(
                "The apply writes {} again. If the plan cannot do without it, first apply this resource with -target.",
                self.prior[argument].to_json()
            );
            self.warn(argument, format!("Files of {argument} are missing"), detail);
        }
    }

    /// Has `update` called although no argument changes. The CLI applies a plan only if some value differs: one that
    /// follows every update, or one given to [`Review::plan`].
    pub fn update_anyway(&mut self) {
        self.is_update_asked_for = true;
    }
}

/// The place of a dotted path, as far as it leads through single blocks.
pub(super) fn locate(attributes: &[Attribute], dotted: &str) -> Path {
    let (mut path, mut members) = (Path::default(), attributes);
    let mut names = dotted.split('.').peekable();
    while let Some(attribute) = names.next().and_then(|name| find(members, name)) {
        path = path.attribute(attribute.name);
        if names.peek().is_none() || !attribute.is_single || !matches!(attribute.shape, Shape::List(_)) {
            break;
        }
        (path, members) = (path.then(Step::Index(0)), attribute.shape.members().unwrap_or_default());
    }
    path
}
