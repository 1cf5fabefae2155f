//! How one of Flotilla's types differs from a release's, and what the CLI is therefore shown.

use std::fmt;

use flotilla_plugin::forward::VendorType;
use flotilla_plugin::{Type, Value};

use crate::schema::{Attribute, Mode, Omitted, Shape, object_type, value_type, vendor_attributes};

/// What a configuration and its state do with the attributes of one type, each given by its dotted path.
pub trait Usage {
    /// Whether the configuration gives it a value.
    fn sets(&self, path: &str) -> bool;

    /// Whether the configuration may set it, ignore it or read it.
    fn names(&self, path: &str) -> bool;

    /// Whether the CLI has to be shown an attribute that the release lacks.
    fn needs_own(&self, path: &str, own: &Attribute) -> bool;

    /// Whether an attribute that Flotilla lacks is in use. One that it has removed is among those.
    fn needs_vendors(&self, path: &str, vendors: &Attribute, is_removed: bool) -> bool;

    /// Whether to mark as sensitive what the release does not. State records the mark, and the release then plans an
    /// update that only removes it.
    fn needs_hiding(&self, path: &str, own: &Attribute) -> bool;
}

/// Why a type has to stay with the vendor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    Lacks(String),
    Layout(String),
    Version,
}

impl fmt::Display for Misfit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lacks(path) => write!(formatter, "Flotilla lacks the argument {path}."),
            Self::Layout(path) => write!(formatter, "{path} has another form in this release than in Flotilla."),
            Self::Version => write!(formatter, "This release has another schema version than Flotilla."),
        }
    }
}

pub struct Fit {
    pub(crate) shown: Vec<Attribute>,
    pub(crate) value_type: Type,
    pub(super) gaps: Vec<Gap>,
    /// The dotted paths of what is shown although the release lacks it.
    pub added: Vec<String>,
    /// Own attributes whose value is kept in the private bytes while they are hidden.
    pub(super) remembered: Vec<Attribute>,
}

/// A member whose value needs converting. Members that are the same on both sides have none.
pub(super) enum Gap {
    /// Only Flotilla has it.
    Hidden(Attribute),
    /// Only the release has it. `removed` is Flotilla's of that name, which is there for old state alone.
    Carried { shown: Attribute, removed: Option<Box<Attribute>> },
    Unlike {
        own: Box<Attribute>,
        shown: Attribute,
        inner: Vec<Gap>,
        /// The configuration names it somewhere.
        is_named: bool,
    },
}

impl Fit {
    pub fn new(own: &[Attribute], version: i64, release: &VendorType, usage: &dyn Usage) -> Result<Self, Misfit> {
        if release.schema.version != version {
            return Err(Misfit::Version);
        }
        let plans: Vec<_> = release.blank_plans.iter().collect();
        Self::beside(own, vendor_attributes(&release.schema.block, &plans), usage)
    }

    pub(super) fn beside(own: &[Attribute], mut shown: Vec<Attribute>, usage: &dyn Usage) -> Result<Self, Misfit> {
        let mut comparison = Comparison { usage, added: Vec::new() };
        let gaps = comparison.members(own, &mut shown, "")?;
        let remembered = own.iter().filter(|attribute| attribute.shown_by.is_some()).cloned().collect();
        Ok(Self { value_type: object_type(&shown), shown, gaps, added: comparison.added, remembered })
    }

    /// For a type that the release does not have.
    pub fn unchanged(own: &[Attribute]) -> Self {
        Self {
            shown: own.to_vec(),
            value_type: object_type(own),
            gaps: Vec::new(),
            added: Vec::new(),
            remembered: Vec::new(),
        }
    }
}

struct Comparison<'a> {
    usage: &'a dyn Usage,
    added: Vec<String>,
}

impl Comparison<'_> {
    /// `shown` starts as the release's members, and gains those of Flotilla's that are in use.
    fn members(&mut self, own: &[Attribute], shown: &mut Vec<Attribute>, prefix: &str) -> Result<Vec<Gap>, Misfit> {
        let mut gaps = Vec::new();
        for theirs in shown.iter_mut() {
            let path = format!("{prefix}{}", theirs.name);
            match own.iter().find(|ours| ours.name == theirs.name) {
                Some(ours) if ours.removal.is_none() => gaps.extend(self.shared(ours, theirs, path)?),
                removed => gaps.push(self.carried(removed, theirs, path)?),
            }
        }
        for ours in own {
            if shown.iter().any(|theirs| theirs.name == ours.name) {
                continue;
            }
            let path = format!("{prefix}{}", ours.name);
            if self.usage.needs_own(&path, ours) {
                shown.push(ours.clone());
                self.added.push(path);
            } else if ours.mode == Mode::Required {
                return Err(Misfit::Layout(path));
            } else {
                gaps.push(Gap::Hidden(ours.clone()));
            }
        }
        Ok(gaps)
    }

    fn carried(&self, removed: Option<&Attribute>, theirs: &mut Attribute, path: String) -> Result<Gap, Misfit> {
        if theirs.planned_default().is_unknown() {
            theirs.omitted = Omitted::Zero;
        }
        if self.usage.needs_vendors(&path, theirs, removed.is_some()) {
            return Err(Misfit::Lacks(path));
        }
        Ok(Gap::Carried { shown: theirs.clone(), removed: removed.cloned().map(Box::new) })
    }

    /// An empty block does not count, as the CLI writes one into generated configuration.
    fn sets_inside(&self, theirs: &Attribute, path: &str) -> bool {
        match theirs.shape.members().filter(|_| theirs.is_block) {
            Some(members) => members.iter().any(|member| self.sets_inside(member, &format!("{path}.{}", member.name))),
            None => self.usage.sets(path),
        }
    }

    fn shared(&mut self, ours: &Attribute, theirs: &mut Attribute, path: String) -> Result<Option<Gap>, Misfit> {
        if !ours.is_argument() && theirs.is_argument() && self.sets_inside(theirs, &path) {
            return Err(Misfit::Lacks(path));
        }
        if ours.is_argument() && !theirs.is_argument() && self.usage.sets(&path) {
            *theirs = ours.clone();
            self.added.push(path);
            return Ok(None);
        }
        if !is_convertible(ours, &theirs.shape) {
            return Err(Misfit::Layout(path));
        }
        if ours.is_sensitive && !theirs.is_sensitive {
            theirs.is_sensitive = self.usage.needs_hiding(&path, ours);
        }
        // A vendor calls an argument required whenever its variable is unset, and its schema may be from another run.
        if theirs.mode == Mode::Required && !ours.variables.is_empty() {
            theirs.mode = ours.mode;
        }
        // What the release would not say is taken to be as in Flotilla.
        if theirs.planned_default().is_unknown() {
            theirs.omitted = Omitted::as_planned(ours.planned_default());
            if theirs.is_block && ours.is_computed() {
                theirs.mode = Mode::OptionalComputed;
            }
        }
        let inner = match (ours.shape.members(), theirs.shape.members_mut()) {
            (Some(own), Some(shown)) => self.members(own, shown, &format!("{path}."))?,
            _ => Vec::new(),
        };
        let is_same = inner.is_empty()
            && value_type(&ours.shape) == value_type(&theirs.shape)
            && ours.nothing() == theirs.nothing()
            && !differ_when_omitted(ours, theirs);
        let is_named = !is_same && self.usage.names(&path);
        Ok((!is_same).then(|| Gap::Unlike { own: Box::new(ours.clone()), shown: theirs.clone(), inner, is_named }))
    }
}

/// Whether state would hold different things for an argument that the configuration omits.
fn differ_when_omitted(ours: &Attribute, theirs: &Attribute) -> bool {
    theirs.mode == Mode::Optional && (ours.is_computed() || ours.planned_default() != theirs.planned_default())
}

fn is_convertible(ours: &Attribute, theirs: &Shape) -> bool {
    let holds_objects = ours.shape.members().is_some();
    match (&ours.shape, theirs) {
        // The CLI cannot point at an item of a set, as a plan does at one of a list.
        (Shape::List(_), Shape::Set(_)) if holds_objects && !ours.ignores_order() => false,
        (Shape::List(own) | Shape::Set(own), Shape::List(shown) | Shape::Set(shown)) => match (&**own, &**shown) {
            (Shape::Object(_), Shape::Object(_)) => true,
            _ => value_type(own) == value_type(shown),
        },
        (Shape::Object(_), Shape::Object(_)) => true,
        // Vendors turn numbers into strings, so that zero can be told from nothing.
        (Shape::Text, Shape::Number) => true,
        (own, shown) => value_type(own) == value_type(shown),
    }
}

/// A value of a release's attribute as Flotilla's has it, or the reverse. See [`is_convertible`].
pub(super) fn as_shape(value: Value, shape: &Shape) -> Value {
    match (value, shape) {
        (Value::Number(number), Shape::Text) => number.to_string().into(),
        (Value::String(text), Shape::Number) => {
            flotilla_plugin::Number::parse(&text).map_or(Value::Null, Value::Number)
        }
        (value, _) => value,
    }
}
