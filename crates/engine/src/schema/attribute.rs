//! One attribute or block, and everything that can be said about it.

use flotilla_plugin::Value;
use serde_json::Value as Json;

use super::{Absent, Check, Omitted, Shape};
use crate::Blocks;

/// What changing an argument does to an existing object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The new value is sent.
    Update,
    Replace,
    /// Giving it a first value is an update; any later change replaces the object.
    ReplaceOnceSet,
    /// The plan fails, with this reason.
    Refuse(&'static str),
    /// Only create sends it. A change is stored, and the plan warns with this reason.
    Ignored(&'static str),
    /// It steers the provider, and is neither sent nor read.
    StateOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Required,
    Optional,
    /// When omitted, the platform chooses the value, and state keeps it.
    OptionalComputed,
    Computed,
}

/// Where a value lives in a request or a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// Under the name that the platform's dialect derives.
    Derived,
    At(&'static str),
    Nowhere,
}

/// For [`Attribute::follows`]: every update that reaches the platform.
pub const ANY_UPDATE: Follows = &["*"];

pub type Follows = &'static [&'static str];

#[derive(Clone)]
pub struct Attribute {
    pub name: &'static str,
    pub description: &'static str,
    pub shape: Shape,
    pub mode: Mode,
    /// `None` for results, and for blocks, whose members have effects of their own.
    pub effect: Option<Effect>,
    pub is_block: bool,
    /// A list that holds at most one object, and is that object on the wire.
    pub is_single: bool,
    pub min_items: usize,
    pub max_items: Option<usize>,
    pub is_sensitive: bool,
    pub(crate) is_nested: bool,
    pub deprecation: Option<&'static str>,
    pub removal: Option<&'static str>,
    pub omitted: Omitted,
    pub(crate) absent: Option<Absent>,
    pub(crate) blank: Option<Value>,
    pub variables: Vec<String>,
    pub(crate) is_kept_in_sandbox: bool,
    pub(crate) checks: Vec<Check>,
    pub conflicts: &'static [&'static str],
    pub(crate) drops_empty_items: bool,
    pub(crate) equivalence: Option<fn(&Value, &Value) -> bool>,
    pub(crate) is_unordered: bool,
    pub(crate) moot_when: Option<fn(&Value) -> bool>,
    pub follows: Follows,
    pub(crate) ends_as: Option<Value>,
    pub moves_by_itself: Option<fn(&Value) -> bool>,
    pub shown_by: Option<&'static str>,
    pub(crate) is_cleared_by_empty_block: bool,
    pub(crate) sent: Route,
    pub(crate) read: Route,
    pub(crate) parent_path: Option<&'static str>,
    pub(crate) blocks: Option<Blocks>,
    pub(crate) encoder: Option<fn(&Value) -> Json>,
    pub(crate) decoder: Option<fn(&Json) -> Option<Json>>,
}

pub fn required(name: &'static str, shape: Shape, effect: Effect, description: &'static str) -> Attribute {
    Attribute::new(name, shape, Mode::Required, Some(effect), description)
}

pub fn optional(name: &'static str, shape: Shape, effect: Effect, description: &'static str) -> Attribute {
    Attribute::new(name, shape, Mode::Optional, Some(effect), description)
}

/// A result, which the configuration cannot set.
pub fn computed(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    Attribute::new(name, shape, Mode::Computed, None, description)
}

/// A repeatable block. Adding or removing one has the effects of the members that thereby change.
pub fn block(name: &'static str, description: &'static str, members: impl Into<Vec<Attribute>>) -> Attribute {
    Attribute { is_block: true, ..Attribute::new(name, super::objects(members), Mode::Optional, None, description) }
}

/// An optional argument of a provider block or a lookup, where no object exists for a change to affect.
pub fn setting(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, Effect::StateOnly, description)
}

/// Finds an attribute by its dotted path of names.
pub(crate) fn find<'a>(attributes: &'a [Attribute], path: &str) -> Option<&'a Attribute> {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let attribute = attributes.iter().find(|attribute| attribute.name == name)?;
    rest.map_or(Some(attribute), |rest| find(attribute.shape.members()?, rest))
}

impl Attribute {
    pub(super) fn new(
        name: &'static str,
        shape: Shape,
        mode: Mode,
        effect: Option<Effect>,
        description: &'static str,
    ) -> Self {
        let route = if effect == Some(Effect::StateOnly) { Route::Nowhere } else { Route::Derived };
        Self {
            name,
            description,
            shape,
            mode,
            effect,
            is_block: false,
            is_single: false,
            min_items: 0,
            max_items: None,
            is_sensitive: false,
            is_nested: false,
            deprecation: None,
            removal: None,
            omitted: Omitted::Zero,
            absent: None,
            blank: None,
            variables: Vec::new(),
            is_kept_in_sandbox: false,
            checks: Vec::new(),
            conflicts: &[],
            drops_empty_items: false,
            equivalence: None,
            is_unordered: false,
            moot_when: None,
            follows: &[],
            ends_as: None,
            moves_by_itself: None,
            shown_by: None,
            is_cleared_by_empty_block: false,
            sent: route,
            read: route,
            parent_path: None,
            blocks: None,
            encoder: None,
            decoder: None,
        }
    }

    pub fn is_argument(&self) -> bool {
        self.mode != Mode::Computed
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.mode, Mode::Computed | Mode::OptionalComputed)
    }

    pub fn is_read_back(&self) -> bool {
        self.read != Route::Nowhere
    }
}

/// The schema.
impl Attribute {
    /// When omitted, the platform chooses the value, and state has it.
    pub fn computed(self) -> Self {
        let omitted = if self.omitted == Omitted::Zero { Omitted::Kept } else { self.omitted };
        Self { mode: Mode::OptionalComputed, omitted, ..self }
    }

    /// For a block, at least one must be given.
    pub fn required(self) -> Self {
        Self { mode: Mode::Required, min_items: usize::from(self.is_block), ..self }
    }

    /// At most one object, which is not wrapped in an array on the wire.
    pub fn single(self) -> Self {
        Self { is_single: true, max_items: Some(1), ..self }
    }

    /// Like [`Attribute::single`] where the vendor's schema states no limit. Validation refuses a second block.
    pub fn single_in_practice(self) -> Self {
        Self { is_single: true, ..self }
    }

    pub fn items(self, min_items: usize, max_items: usize) -> Self {
        Self { min_items, max_items: Some(max_items), ..self }
    }

    /// Makes a block a set.
    pub fn as_set(self) -> Self {
        let shape = if let Shape::List(item) = self.shape { Shape::Set(item) } else { self.shape };
        Self { shape, ..self }
    }

    /// Hidden in the CLI's output, and removed from logs and errors.
    pub fn sensitive(self) -> Self {
        Self { is_sensitive: true, ..self }
    }

    /// Shows the CLI the members of these objects one by one, so that some of them can be sensitive. Only protocol 6
    /// can say that, so it is not for a provider that forwards to a plugin built on the vendors' older SDK.
    pub fn nested(self) -> Self {
        Self { is_nested: true, ..self }
    }

    /// Setting it gives a warning with this advice.
    pub fn deprecated(self, advice: &'static str) -> Self {
        Self { deprecation: Some(advice), ..self }
    }

    /// It stays in the schema for the sake of old state. Setting it is an error with this advice.
    pub fn removed(self, advice: &'static str) -> Self {
        Self { removal: Some(advice), ..self.local() }
    }

    /// The same attribute as a result, for a lookup that mirrors a resource.
    pub fn into_result(mut self) -> Self {
        if let Some(members) = self.shape.members_mut() {
            *members = members.drain(..).map(Self::into_result).collect();
        }
        let omitted = if self.declared_default().is_some() { Omitted::Zero } else { self.omitted };
        Self { mode: Mode::Computed, effect: None, is_block: false, omitted, ..self }
    }

    /// For a provider argument: the environment variables that stand in for it, in order.
    pub fn env(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { variables: variables.into_iter().map(Into::into).collect(), ..self }
    }

    /// For a provider argument that is neither a credential nor an endpoint. The sandbox discards all others.
    pub fn kept_in_sandbox(self) -> Self {
        Self { is_kept_in_sandbox: true, ..self }
    }
}

/// Validation.
impl Attribute {
    pub fn check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }

    /// Names arguments of the same block that may not be set with this one.
    pub fn conflicts_with(self, conflicts: &'static [&'static str]) -> Self {
        Self { conflicts, ..self }
    }
}

/// Planning.
impl Attribute {
    /// A list or set in which `""` counts for as little as null: it is neither compared nor sent.
    pub fn dropping_empty_items(self) -> Self {
        Self { drops_empty_items: true, ..self }
    }

    /// Says when two known values mean the same: two items, for a list or set. The stored spelling is then kept.
    pub fn same_when(self, equivalence: fn(&Value, &Value) -> bool) -> Self {
        Self { equivalence: Some(equivalence), ..self }
    }

    pub fn ignoring_case(self) -> Self {
        self.same_when(|a, b| a.as_str().zip(b.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b)))
    }

    /// A list whose order means nothing.
    pub fn unordered(self) -> Self {
        Self { is_unordered: true, ..self }
    }

    /// While the test holds for the enclosing object, the argument is not sent, read or compared.
    pub fn moot_when(self, test: fn(&Value) -> bool) -> Self {
        Self { moot_when: Some(test), ..self }
    }

    /// Unless it is configured, the value is planned as unknown when one of these dotted paths is updated.
    pub fn follows(self, follows: Follows) -> Self {
        Self { follows, ..self }
    }

    /// An update that succeeds leaves the result at this value, so it stays known while it has that already.
    pub fn ends_as(self, value: impl Into<Value>) -> Self {
        Self { ends_as: Some(value.into()), ..self }
    }

    /// While the test holds for the enclosing object, the platform or an autoscaler changes the value. `discover`
    /// puts such an argument under `ignore_changes`, and an update leaves such a result as it was planned.
    pub fn moves_by_itself(self, test: fn(&Value) -> bool) -> Self {
        Self { moves_by_itself: Some(test), ..self }
    }

    /// For a result that only Flotilla has, and that a plan clears in order to cause an update. Where it is hidden from
    /// the CLI, the private bytes keep it, and the argument at this dotted path is planned as unknown in its place.
    pub fn shown_by(self, path: &'static str) -> Self {
        Self { shown_by: Some(path), ..self }
    }

    /// For a computed block, which omitting cannot remove: one block with nothing in it means no blocks.
    pub fn cleared_by_empty_block(self) -> Self {
        Self { is_cleared_by_empty_block: true, ..self }
    }
}

/// The wire.
impl Attribute {
    /// The dotted path in requests and replies, from the enclosing object. `""` merges a single block into it.
    pub fn wire(self, path: &'static str) -> Self {
        self.sent_to(path).read_from(path)
    }

    /// Puts this dotted path before the wire path, for attributes that one type has at its top and another nests.
    pub fn under(self, path: &'static str) -> Self {
        Self { parent_path: Some(path), ..self }
    }

    pub fn sent_to(self, path: &'static str) -> Self {
        Self { sent: Route::At(path), ..self }
    }

    pub fn read_from(self, path: &'static str) -> Self {
        Self { read: Route::At(path), ..self }
    }

    /// Left out of request bodies: the resource sends it some other way.
    pub fn not_in_body(self) -> Self {
        Self { sent: Route::Nowhere, ..self }
    }

    /// The platform never reports it, so state keeps it, and an import leaves it null.
    pub fn never_read(self) -> Self {
        Self { read: Route::Nowhere, ..self }
    }

    /// Neither in bodies nor in replies.
    pub fn local(self) -> Self {
        self.not_in_body().never_read()
    }

    /// How an update sends this single block, where that differs from the platform's habit.
    pub fn updated(self, blocks: Blocks) -> Self {
        Self { blocks: Some(blocks), ..self }
    }

    /// Writes the whole value in place of the usual JSON.
    pub fn encoded(self, encoder: fn(&Value) -> Json) -> Self {
        Self { encoder: Some(encoder), ..self }
    }

    /// Rewrites the reply's value before the usual decoding. `None` means that it is malformed.
    pub fn decoded(self, decoder: fn(&Json) -> Option<Json>) -> Self {
        Self { decoder: Some(decoder), ..self }
    }

    /// A string in the configuration and an integer on the wire.
    pub fn integer_as_text(self) -> Self {
        fn parse(value: &Value) -> Option<i64> {
            value.as_str()?.parse().ok()
        }
        self.check(super::integer_text())
            .same_when(|a, b| parse(a).is_some() && parse(a) == parse(b))
            .encoded(|value| parse(value).into())
    }
}
