//! Checking a configuration against its declaration. Unknown values pass: the CLI asks again once they are known.

use flotilla_plugin::{Diagnostic, Path, Step, Value};

use super::plan::is_omitted;
use crate::schema::{Attribute, Check, Mode, Shape, find};

pub fn validate(members: &[Attribute], exactly_one_of: &[&[&str]], config: &Value) -> Vec<Diagnostic> {
    let mut findings = Findings(Vec::new());
    findings.object(members, config, &Place::default());
    for names in exactly_one_of {
        let given = names.iter().filter(|name| is_given(members, config, name)).count();
        let may_come = names.iter().any(|name| config[*name].is_unknown());
        if given > 1 || given == 0 && !may_come {
            let detail = format!("Set exactly one of {}.", names.join(", "));
            findings.0.push(Diagnostic::error("Invalid combination of arguments", detail));
        }
    }
    findings.0
}

fn is_given(members: &[Attribute], object: &Value, name: &str) -> bool {
    let value = &object[name];
    find(members, name).is_some_and(|member| !value.is_unknown() && !is_omitted(member, value))
}

/// A value's name in messages, and the path that the CLI can point at, which ends at a set.
#[derive(Clone, Default)]
struct Place {
    shown: Path,
    addressable: Option<Path>,
}

impl Place {
    fn then(&self, step: Step, is_in_set: bool) -> Self {
        let addressable = self.addressable.clone().or_else(|| is_in_set.then(|| self.shown.clone()));
        Self { shown: if is_in_set { self.shown.clone() } else { self.shown.then(step) }, addressable }
    }
}

struct Findings(Vec<Diagnostic>);

impl Findings {
    fn add(&mut self, place: &Place, diagnostic: Diagnostic) {
        self.0.push(diagnostic.at(place.addressable.as_ref().unwrap_or(&place.shown).clone()));
    }

    fn invalid(&mut self, place: &Place, requirement: &str) {
        self.add(place, Diagnostic::error("Invalid value", format!("{} must {requirement}.", place.shown)));
    }

    fn object(&mut self, members: &[Attribute], object: &Value, place: &Place) {
        for member in members.iter().filter(|member| is_given(members, object, member.name)) {
            let place = place.then(Step::Attribute(member.name.into()), false);
            if let Some(advice) = member.removal {
                self.add(&place, Diagnostic::error(format!("{} has been removed", place.shown), advice));
            } else if let Some(advice) = member.deprecation {
                self.add(&place, Diagnostic::warning(format!("{} is deprecated", place.shown), advice));
            }
            for other in member.conflicts.iter().filter(|other| is_given(members, object, other)) {
                let detail = format!("{} cannot be set together with {other}. Remove one of them.", place.shown);
                self.add(&place, Diagnostic::error("Conflicting arguments", detail));
            }
            self.attribute(member, &object[member.name], &place);
        }
    }

    fn attribute(&mut self, attribute: &Attribute, value: &Value, place: &Place) {
        let count = value.items().len();
        let max_items = attribute.max_items.or(attribute.is_single.then_some(1)).unwrap_or(usize::MAX);
        if count > max_items {
            self.invalid(place, &format!("have at most {max_items}, not {count}"));
        } else if count < attribute.min_items {
            self.invalid(place, &format!("have at least {}, not {count}", attribute.min_items));
        }
        // An empty optional string is "not set", but a required one has to pass the checks.
        let is_unset = attribute.planned_default() == value && attribute.declared_default().is_none()
            || value.as_str() == Some("") && attribute.mode != Mode::Required;
        if is_unset {
            return;
        }
        if value.is_wholly_known() {
            self.check(attribute.checks.iter().filter(|check| check.is_for_whole), value, place);
        }
        self.value(attribute, &attribute.shape, value, place);
    }

    fn value(&mut self, attribute: &Attribute, shape: &Shape, value: &Value, place: &Place) {
        match shape {
            _ if value.is_null() || value.is_unknown() => {}
            Shape::Object(members) => self.object(members, value, place),
            Shape::List(item) | Shape::Set(item) => {
                for (index, value) in value.items().iter().enumerate() {
                    self.value(attribute, item, value, &place.then(Step::Index(index), matches!(shape, Shape::Set(_))));
                }
            }
            Shape::Map(item) => {
                for (key, value) in value.entries() {
                    self.value(attribute, item, value, &place.then(Step::Key(key.into()), false));
                }
            }
            Shape::Integer if value.as_i64().is_none() => self.invalid(place, "be a whole number"),
            _ => self.check(attribute.checks.iter().filter(|check| !check.is_for_whole), value, place),
        }
    }

    fn check<'a>(&mut self, mut checks: impl Iterator<Item = &'a Check>, value: &Value, place: &Place) {
        let Some(failed) = checks.find(|check| !(check.test)(value)) else { return };
        if failed.severity == flotilla_plugin::Severity::Error {
            self.invalid(place, &failed.requirement);
        } else {
            let detail = format!("{} should {}. It is sent as written.", place.shown, failed.requirement);
            self.add(place, Diagnostic::warning("Unexpected value", detail));
        }
    }
}
