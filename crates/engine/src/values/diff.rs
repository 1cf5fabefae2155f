//! Which arguments differ between two objects, and what each difference does.

use flotilla_plugin::{Path, Step, Value};

use super::compare::{Unknowns, brings_default, is_unset, partners, same, same_objects};
use crate::schema::{Attribute, Effect, Mode, Shape};

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The dotted path of names, such as `options.add_ons.is_tiller_enabled`.
    pub name: String,
    /// Where the CLI should point. It ends at a set, whose items have no address.
    pub path: Path,
    /// Never `ReplaceOnceSet`, which is settled here.
    pub effect: Effect,
    /// The new value is not known yet, so it may turn out to be no difference.
    pub is_uncertain: bool,
    /// State may have no value only because the platform has never reported one.
    pub is_first_value: bool,
}

impl Difference {
    /// Stands for work that no argument shows, so that whatever follows every update is planned as unknown.
    pub fn unnamed_update() -> Self {
        let (name, path) = Default::default();
        Self { name, path, effect: Effect::Update, is_uncertain: false, is_first_value: false }
    }

    pub fn is_within(&self, path: &str) -> bool {
        is_within(&self.name, path)
    }

    /// Like [`Difference::is_within`], or the path leads into a block that is not known yet.
    pub fn may_change(&self, path: &str) -> bool {
        self.is_within(path) || self.is_uncertain && is_within(path, &self.name)
    }
}

fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn differences(members: &[Attribute], prior: &Value, wanted: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    Place { is_read: true, ..Place::default() }.compare_objects(members, prior, wanted, &mut found);
    found
}

#[derive(Clone, Default)]
struct Place {
    name: String,
    path: Path,
    is_in_set: bool,
    is_read: bool,
}

impl Place {
    fn step(&self, step: Step) -> Self {
        Self { path: if self.is_in_set { self.path.clone() } else { self.path.then(step) }, ..self.clone() }
    }

    fn member(&self, member: &Attribute) -> Self {
        Self {
            name: if self.name.is_empty() { member.name.into() } else { format!("{}.{}", self.name, member.name) },
            is_in_set: self.is_in_set || matches!(member.shape, Shape::Set(_)) || member.is_unordered,
            is_read: self.is_read && member.is_read_back(),
            ..self.step(Step::Attribute(member.name.into()))
        }
    }

    fn compare_objects(&self, members: &[Attribute], prior: &Value, wanted: &Value, found: &mut Vec<Difference>) {
        for member in members.iter().filter(|member| member.is_argument() && !member.is_moot(wanted)) {
            let (old, new) = (&prior[member.name], &wanted[member.name]);
            if !same(member, old, new, Unknowns::Differ) || brings_default(member, prior, new) {
                self.member(member).compare(member, old, new, found);
            }
        }
    }

    fn compare(self, attribute: &Attribute, prior: &Value, wanted: &Value, found: &mut Vec<Difference>) {
        let effect = match attribute.effect {
            Some(Effect::ReplaceOnceSet) if is_unset(attribute, prior) => Effect::Update,
            Some(Effect::ReplaceOnceSet) => Effect::Replace,
            Some(effect) => effect,
            // Guessing at a replacement would destroy an object that may need none. If it does need one, the CLI
            // stops at the second plan, with nothing lost.
            None if wanted.is_unknown() => Effect::Update,
            None => {
                let before = found.len();
                self.compare_blocks(attribute, prior, wanted, found);
                if found.len() > before {
                    return;
                }
                // Only the number of blank blocks differs.
                Effect::Update
            }
        };
        // An object cannot lack what it requires, so the replies have left that out.
        let is_unreported = !self.is_read || attribute.mode == Mode::Required && self.name == attribute.name;
        let is_first_value = is_unreported && prior.is_null();
        let is_uncertain = !wanted.is_wholly_known();
        found.push(Difference { name: self.name, path: self.path, effect, is_uncertain, is_first_value });
    }

    fn compare_blocks(&self, block: &Attribute, prior: &Value, wanted: &Value, found: &mut Vec<Difference>) {
        let members = block.shape.members().unwrap_or_default();
        let (prior, wanted) = (block.objects(prior), block.objects(wanted));
        let kept =
            partners(block, wanted, prior, |wanted, prior| same_objects(members, prior, wanted, Unknowns::Differ));
        let mut removed = (0..prior.len()).filter(|at| !kept.contains(&Some(*at)));
        let mut added = (0..wanted.len()).filter(|at| kept[*at].is_none());
        loop {
            let (old, new) = (removed.next(), added.next());
            let Some(index) = new.or(old) else { return };
            let (old, new) = (old.map_or(&Value::Null, |at| &prior[at]), new.map_or(&Value::Null, |at| &wanted[at]));
            self.step(Step::Index(index)).compare_objects(members, old, new, found);
        }
    }
}
