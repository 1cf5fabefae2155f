//! Every move of every argument of a platform.

use std::fmt;
use std::sync::Arc;

use flotilla_engine::schema::{Attribute, Mode};
use flotilla_engine::{Kind, Platform};

use crate::body::{Body, Entry};
use crate::case::Subject;
use crate::guide::{Guide, Sample, fits};
use crate::setting::Setting;
use crate::values;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Set,
    Change,
    Empty,
    Remove,
    /// The configuration stays, and the object becomes what the other configuration would have made.
    Drift,
}

#[derive(Clone)]
pub struct Move {
    pub setting: Arc<Setting>,
    pub path: String,
    pub verb: Verb,
    pub from: Body,
    pub to: Body,
}

impl Move {
    /// The argument, after the blocks around it.
    pub fn chain(&self) -> Vec<&Attribute> {
        let ends = self.path.match_indices('.').map(|(at, _)| at).chain([self.path.len()]);
        ends.map(|end| self.setting.declaration.attribute(&self.path[..end]).unwrap()).collect()
    }

    pub fn argument(&self) -> &Attribute {
        self.setting.declaration.attribute(&self.path).unwrap()
    }
}

impl fmt::Display for Move {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} {}", self.setting.declaration.name, self.path, format!("{:?}", self.verb).to_lowercase())
    }
}

#[derive(Default)]
pub struct Catalogue {
    pub moves: Vec<Move>,
    /// As `<type> <path>`, the arguments for which no value is known.
    pub without_value: Vec<String>,
}

/// The dotted paths of all that a configuration can set.
pub fn arguments(attributes: &[Attribute]) -> Vec<String> {
    let mut paths = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.is_argument() && attribute.removal.is_none()) {
        paths.push(attribute.name.to_owned());
        if let Some(members) = attribute.shape.members().filter(|_| attribute.is_block) {
            paths.extend(arguments(members).iter().map(|path| format!("{}.{path}", attribute.name)));
        }
    }
    paths
}

impl Catalogue {
    pub fn of(platform: &'static Platform, guide: &Guide) -> Self {
        let mut catalogue = Self::default();
        let catalog = (platform.build)();
        for (_, declaration) in catalog.declarations().into_iter().filter(|(kind, _)| *kind == Kind::Resource) {
            let subject = Subject::load(platform, declaration);
            let settings: Vec<_> =
                subject.cases.iter().map(|case| Arc::new(Setting::new(&subject, case, guide))).collect();
            // These two are the engine's own, and the same for every type.
            let is_declared = |path: &String| path != "id" && !path.starts_with("timeouts");
            for path in arguments(&declaration.attributes).into_iter().filter(is_declared) {
                let name = format!("{} {path}", declaration.name);
                let sample = guide.samples.iter().find(|(pattern, _)| fits(pattern, &name));
                match moves_of(&settings, &path, guide, sample.map_or(&Sample::default(), |(_, sample)| sample)) {
                    Some(moves) => catalogue.moves.extend(moves),
                    None => catalogue.without_value.push(name),
                }
            }
        }
        catalogue
    }
}

/// The configuration in which an argument is moved: the first that has it, or else the most of the blocks around it.
fn stage<'a>(settings: &'a [Arc<Setting>], path: &str, sample: &Sample) -> (&'a Arc<Setting>, Body) {
    let steps = settings.iter().flat_map(|setting| setting.steps.iter().map(move |step| (setting, step)));
    let (setting, step) = steps.min_by_key(|(_, step)| std::cmp::Reverse(step.depth_along(path))).unwrap();
    let mut body = step.clone();
    for (other, value) in &sample.with {
        body = body.with(other, (!value.is_null()).then(|| Entry::Expression(value.to_string())));
    }
    (setting, body)
}

/// One or two different values for an argument that is not a block.
fn values_of(setting: &Setting, body: &Body, path: &str, sample: &Sample) -> Vec<String> {
    let attribute = setting.declaration.attribute(path).unwrap();
    let written = std::iter::once(body).chain(&setting.steps).filter_map(|step| match step.get(path)? {
        Entry::Expression(value) => Some(value.clone()),
        Entry::Blocks(_) => None,
    });
    let known = sample.values.iter().map(ToString::to_string).chain(written);
    let mut known = known.filter(|value| value != values::empty(attribute));
    let Some(first) = known.next().or_else(|| values::first(attribute)) else { return Vec::new() };
    let second = setting.elsewhere(&first).or_else(|| known.find(|value| *value != first));
    let second = second.or_else(|| values::another(attribute, &first));
    std::iter::once(first).chain(second).collect()
}

/// A block that no case has, filled with the samples of its members.
fn sampled_block(setting: &Setting, body: &Body, path: &str, guide: &Guide) -> Option<Body> {
    let members = arguments(setting.declaration.attribute(path)?.shape.members()?);
    let mut filled = body.clone();
    for member in members.iter().map(|member| format!("{path}.{member}")) {
        let name = format!("{} {member}", setting.declaration.name);
        let sample = guide.samples.iter().find(|(pattern, _)| fits(pattern, &name));
        let sampled = sample.and_then(|(_, sample)| sample.values.first()).map(ToString::to_string);
        if let Some(value) = sampled.or_else(|| values::first(setting.declaration.attribute(&member)?)) {
            filled = filled.with(&member, Some(Entry::Expression(value)));
        }
    }
    Some(filled).filter(|filled| filled != body)
}

fn moves_of(settings: &[Arc<Setting>], path: &str, guide: &Guide, sample: &Sample) -> Option<Vec<Move>> {
    let (setting, body) = stage(settings, path, sample);
    let attribute = setting.declaration.attribute(path)?;
    let holding = |value: &str| body.with(path, Some(Entry::Expression(value.to_owned())));
    let (full, changed, emptied) = if attribute.is_block {
        let full = if body.get(path).is_some() { body.clone() } else { sampled_block(setting, &body, path, guide)? };
        let can_be_empty = attribute.shape.members()?.iter().all(|member| member.mode != Mode::Required);
        let emptied = can_be_empty.then(|| full.with(path, Some(Entry::Blocks(vec![Body::default()]))));
        // A block changes and drifts through its members.
        (full, None, emptied)
    } else {
        let values = values_of(setting, &body, path, sample);
        (holding(values.first()?), Some(holding(values.get(1)?)), Some(holding(values::empty(attribute))))
    };
    let omitted = (attribute.mode != Mode::Required).then(|| full.with(path, None));
    // Emptying a switch is changing it.
    let emptied = emptied.filter(|emptied| Some(emptied) != changed.as_ref() && *emptied != full);

    // An action has no object that could drift.
    let drifted = changed.clone().filter(|_| setting.kind.is_some());
    let full = Some(full);
    let ways = [
        (Verb::Set, &omitted, &full),
        (Verb::Change, &full, &changed),
        (Verb::Empty, &full, &emptied),
        (Verb::Remove, &full, &omitted),
        (Verb::Drift, &full, &drifted),
    ];
    let possible = ways.into_iter().filter_map(|(verb, from, to)| {
        Some(Move { setting: setting.clone(), path: path.to_owned(), verb, from: from.clone()?, to: to.clone()? })
    });
    Some(possible.collect())
}
