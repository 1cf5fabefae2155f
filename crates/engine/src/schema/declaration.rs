//! A resource, data source or ephemeral resource as a whole.

use std::time::Duration;

use flotilla_plugin::Value;

use super::{Attribute, Shape, Text, find, rule, setting};

/// What the vendors' plugin SDK allows an operation that declares no timeout.
const DEFAULT_MINUTES: u64 = 20;
/// The longest timeout that counts; the clock cannot add an arbitrary duration.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone)]
pub struct Declaration {
    pub name: &'static str,
    /// What messages call the object, such as "node pool".
    pub noun: &'static str,
    pub description: &'static str,
    pub attributes: Vec<Attribute>,
    /// Exactly the vendor's schema version: a higher one would block the way back.
    pub version: i64,
    pub deprecation: Option<&'static str>,
    /// The form of the import id, or `None` if the type cannot be imported.
    pub import_id: Option<&'static str>,
    pub names: Names,
    /// The way forward when a unique name is taken, other than an import.
    pub(crate) when_taken: &'static str,
    /// The argument that holds the name which messages show.
    label: &'static str,
    pub(crate) has_create_token: bool,
    pub(crate) name_scope: Option<&'static str>,
    pub(crate) listing_lag: Duration,
    pub(crate) exactly_one_of: Vec<&'static [&'static str]>,
    pub(crate) node_count: Option<fn(&Value) -> Option<i64>>,
    minutes: [u64; 4],
}

/// What a namesake, an existing object that `Resource::namesakes` finds, means for a create.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    /// The platform allows twins.
    Repeatable,
    /// Create stops and prints an `import` block.
    Unique,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Create,
    Read,
    Update,
    Delete,
}

impl Phase {
    pub fn name(self) -> &'static str {
        ["create", "read", "update", "delete"][self as usize]
    }
}

impl Declaration {
    /// A resource or a data source. It gets an `id` unless it declares one.
    pub fn resource(
        name: &'static str,
        noun: &'static str,
        description: &'static str,
        mut attributes: Vec<Attribute>,
    ) -> Self {
        if find(&attributes, "id").is_none() {
            attributes.push(setting("id", Text, "The object's id.").computed());
        }
        Self::ephemeral(name, noun, description, attributes)
    }

    /// An ephemeral resource, which has no `id`.
    pub fn ephemeral(
        name: &'static str,
        noun: &'static str,
        description: &'static str,
        attributes: Vec<Attribute>,
    ) -> Self {
        Self {
            name,
            noun,
            description,
            attributes,
            version: 0,
            deprecation: None,
            import_id: Some("<id>"),
            names: Names::Repeatable,
            when_taken: "Choose another name.",
            label: "name",
            has_create_token: false,
            name_scope: None,
            listing_lag: Duration::ZERO,
            exactly_one_of: Vec::new(),
            node_count: None,
            minutes: [DEFAULT_MINUTES; 4],
        }
    }

    /// Adds a `timeouts` block for create, update and delete, with these defaults in minutes.
    pub fn timeouts(self, create: u64, update: u64, delete: u64) -> Self {
        self.timeout(Phase::Create, create).timeout(Phase::Update, update).timeout(Phase::Delete, delete)
    }

    /// Adds `read` to the `timeouts` block.
    pub fn read_timeout(self, minutes: u64) -> Self {
        self.timeout(Phase::Read, minutes)
    }

    fn timeout(mut self, phase: Phase, minutes: u64) -> Self {
        self.minutes[phase as usize] = minutes;
        if self.attribute("timeouts").is_none() {
            let mut block = setting("timeouts", Shape::Object(Vec::new()), "How long each operation may take.");
            block.is_block = true;
            self.attributes.push(block);
        }
        let is_duration = rule("be a positive duration such as 30m or 1h30m", |value| parse_timeout(value).is_some());
        let limit = setting(phase.name(), Text, "A duration such as `30m` or `1h30m`.").check(is_duration);
        let block = self.attributes.iter_mut().find(|attribute| attribute.name == "timeouts");
        block.and_then(|block| block.shape.members_mut()).into_iter().for_each(|members| members.push(limit.clone()));
        self
    }

    pub fn deprecated(self, advice: &'static str) -> Self {
        Self { deprecation: Some(advice), ..self }
    }

    pub fn imported_by(self, form: &'static str) -> Self {
        Self { import_id: Some(form), ..self }
    }

    pub fn not_importable(self) -> Self {
        Self { import_id: None, ..self }
    }

    /// For a type whose name is in an argument other than `name`, which still counts where that one is not set.
    pub fn labelled_by(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub fn names(self, names: Names) -> Self {
        Self { names, ..self }
    }

    /// For a type whose name is not the user's to choose: what to do if it is taken.
    pub fn when_taken(self, when_taken: &'static str) -> Self {
        Self { when_taken, ..self }
    }

    /// Objects are namesakes only if they also agree in this argument, so the others can be created side by side.
    pub fn named_within(self, scope: &'static str) -> Self {
        Self { name_scope: Some(scope), ..self }
    }

    /// An accepted create can take this long to show among the namesakes. A lost reply is given that time before the
    /// request counts as lost.
    pub fn listed_within(self, listing_lag: Duration) -> Self {
        Self { listing_lag, ..self }
    }

    /// The create request carries `Context::token`, so sending it again makes no second object.
    pub fn created_with_token(self) -> Self {
        Self { has_create_token: true, ..self }
    }

    /// Marks a cluster or a pool, so that a plan warns before it is replaced or shrunk. The function gives the
    /// number of nodes that an object's values call for, if they say.
    pub fn with_nodes(self, count: fn(&Value) -> Option<i64>) -> Self {
        Self { node_count: Some(count), ..self }
    }

    pub fn exactly_one_of(mut self, names: &'static [&'static str]) -> Self {
        self.exactly_one_of.push(names);
        self
    }

    pub fn attribute(&self, path: &str) -> Option<&Attribute> {
        find(&self.attributes, path)
    }

    /// The default timeout of an operation, by its name in the `timeouts` block.
    pub fn default_minutes(&self, operation: &str) -> Option<u64> {
        let phases = [Phase::Create, Phase::Read, Phase::Update, Phase::Delete];
        phases.into_iter().find(|phase| phase.name() == operation).map(|phase| self.minutes[phase as usize])
    }

    pub(crate) fn time_allowed(&self, phase: Phase, values: &Value) -> Duration {
        parse_timeout(&values["timeouts"][phase.name()]).unwrap_or(Duration::from_mins(self.minutes[phase as usize]))
    }

    /// What the user has called the object.
    pub(crate) fn label_in<'a>(&self, values: &'a Value) -> Option<&'a str> {
        values[self.label].text().or(values["name"].text())
    }

    /// The object as messages name it, such as `node pool "workers"`.
    pub(crate) fn subject(&self, values: &Value) -> String {
        match self.label_in(values).or(values["id"].text()) {
            Some(label) => format!("{} {label:?}", self.noun),
            None => self.noun.to_owned(),
        }
    }
}

fn parse_timeout(value: &Value) -> Option<Duration> {
    crate::settings::parse_duration(value.as_str()?).filter(|time| !time.is_zero()).map(|time| time.min(MAX_TIMEOUT))
}
