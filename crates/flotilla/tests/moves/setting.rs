//! An acceptance case as the setting of moves, and the text of one copy of its resource.

use std::collections::BTreeMap;

use flotilla_engine::schema::Declaration;
use flotilla_testkit::tools;

use crate::body::{Body, Entry, Resource, read_resources};
use crate::case::{Case, Subject};
use crate::guide::Guide;

/// Ends the label in a reference to a second set of the surroundings.
const SPARE: &str = "-spare";

pub struct Setting {
    pub name: String,
    pub declaration: Declaration,
    /// The kind of the resource's object in the sandbox, unless it stands for an action.
    pub kind: Option<String>,
    /// The configurations that the case applies.
    pub steps: Vec<Body>,
    surroundings: Vec<Resource>,
}

impl Setting {
    pub fn new(subject: &Subject, case: &Case, guide: &Guide) -> Self {
        let cases = tools::repository().join("crates/platforms").join(subject.platform.name).join("acceptance");
        let base = std::fs::read_to_string(cases.join(&case.name).join("base.tf")).unwrap_or_default();
        let applied = case.steps.iter().filter(|step| step.action != "refuse");
        Self {
            name: case.name.clone(),
            declaration: subject.declaration.clone(),
            kind: case.kind.clone(),
            steps: applied.map(|step| substituted(guide, read_resources(&step.hcl).remove(0))).collect(),
            surroundings: read_resources(&base),
        }
    }

    /// The same reference into a second set of the surroundings. `None` if the expression is no reference.
    pub fn elsewhere(&self, expression: &str) -> Option<String> {
        Some(self.relabel(expression, "", SPARE)).filter(|moved| moved != expression)
    }

    fn relabel(&self, hcl: &str, old_end: &str, new_end: &str) -> String {
        self.surroundings.iter().fold(hcl.to_owned(), |hcl, Resource { type_name, label, .. }| {
            hcl.replace(&format!("{type_name}.{label}{old_end}."), &format!("{type_name}.{label}{new_end}."))
        })
    }

    /// The files, by name, that hold a copy of the resource and what it refers to.
    pub fn files(&self, guide: &Guide, label: &str, body: &Body) -> BTreeMap<String, String> {
        let is_alone = guide.own_surroundings.iter().any(|name| name == self.declaration.name);
        let near = format!("-{}", if is_alone { label } else { &self.name });
        let far = format!("{near}{SPARE}");
        let own = block(guide, self.declaration.name, label, body, &format!("-{label}"));
        let mut ends = vec![&near];
        if own.contains(SPARE) {
            ends.push(&far);
        }
        let mut files = BTreeMap::new();
        for end in ends {
            let blocks = self.surroundings.iter().map(|Resource { type_name, label, body }| {
                self.relabel(&block(guide, type_name, &format!("{label}{end}"), body, end), "", end)
            });
            files.insert(format!("base{end}.tf"), blocks.collect());
        }
        files.insert(format!("{label}.tf"), self.relabel(&self.relabel(&own, "", &near), SPARE, &far));
        files
    }
}

fn substituted(guide: &Guide, Resource { type_name, mut body, .. }: Resource) -> Body {
    for (argument, value) in &guide.substitutes {
        if let Some(path) = argument.strip_prefix(&format!("{type_name} ")).filter(|path| body.get(path).is_some()) {
            body = body.with(path, Some(Entry::Expression(value.to_string())));
        }
    }
    body
}

/// A resource block whose distinct arguments have this ending.
fn block(guide: &Guide, type_name: &str, label: &str, body: &Body, ending: &str) -> String {
    let mut body = body.clone();
    for entry in &guide.distinct {
        let name = entry.strip_prefix(&format!("{type_name} ")).unwrap_or(entry);
        if let Some(Entry::Expression(value)) = body.get(name) {
            // Every other piece is the inside of a string.
            let mut pieces: Vec<_> = value.split('"').map(str::to_owned).collect();
            pieces.iter_mut().skip(1).step_by(2).filter(|text| !text.is_empty()).for_each(|text| *text += ending);
            body = body.with(name, Some(Entry::Expression(pieces.join("\""))));
        }
    }
    format!("resource {type_name:?} {label:?} {{\n{}}}\n", body.to_hcl())
}
