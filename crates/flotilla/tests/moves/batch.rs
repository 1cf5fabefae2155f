//! Plays many moves at once, each on a copy of its own, since starting a command costs more than a resource does.

use std::collections::{BTreeMap, BTreeSet};

use flotilla_testkit::{Json, LoggedRequest, Project, Way};

use crate::body::Body;
use crate::catalogue::{Move, Verb};
use crate::footprint::{Fields, Footprint, differing, id_parts};
use crate::guide::Guide;
use crate::report::Report;
use crate::setting::Setting;

/// What became of one move.
#[derive(Clone, Default)]
pub struct Outcome {
    /// Why the configuration that the move starts from could not be created.
    pub start_error: Option<String>,
    /// Why the configuration that it leads to could not be created afresh.
    pub goal_error: Option<String>,
    /// `no-op`, `update`, `replace`, or `error` if the plan failed.
    pub action: String,
    /// The errors of the plan, or else its warnings.
    pub said: Vec<String>,
    /// The dotted paths that an update plans as unknown.
    pub unknown: BTreeSet<String>,
    pub apply_error: Option<String>,
    pub has_written: bool,
    /// What the plan after the apply wants, if anything.
    pub next_action: Option<String>,
    /// The fields in which two copies with the same configuration differ, and which could pass for an effect.
    pub noise: BTreeSet<String>,
    pub created: Fields,
    /// As created, or as drifted.
    pub before: Fields,
    pub after: Fields,
    /// The object of a copy that was created with the configuration that the move leads to.
    pub goal: Fields,
}

struct Copy<'a> {
    label: String,
    setting: &'a Setting,
    start: &'a Body,
}

struct Batch<'a> {
    project: Project,
    guide: &'a Guide,
    moves: &'a [Move],
    /// One for each move, and then those that only show what a configuration makes.
    copies: Vec<Copy<'a>>,
    outcomes: Vec<Outcome>,
}

/// Finding out what is planned as unknown takes a command more, so it has to be asked for.
pub fn play(project: Project, guide: &Guide, moves: &[Move], wants_unknowns: bool) -> Vec<Outcome> {
    let outcomes = vec![Outcome::default(); moves.len()];
    let mut batch = Batch { project, guide, moves, copies: Vec::new(), outcomes };
    for step in moves {
        batch.add_copy(&step.setting, &step.from);
    }
    let is_vendor = batch.project.way == Way::Vendor;
    for step in moves.iter().filter(|step| !is_vendor || step.verb == Verb::Drift) {
        if batch.model_of(step).is_none() {
            batch.add_copy(&step.setting, &step.to);
        }
    }
    let created = batch.create();
    batch.plan(&created);
    if wants_unknowns {
        batch.note_unknowns();
    }
    batch.apply();
    if !is_vendor {
        batch.plan_again();
    }
    batch.outcomes
}

impl<'a> Batch<'a> {
    fn add_copy(&mut self, setting: &'a Setting, start: &'a Body) {
        self.copies.push(Copy { label: format!("q{:03}z", self.copies.len()), setting, start });
    }

    fn first_copy_with(&self, setting: &Setting, body: &Body) -> Option<usize> {
        self.copies.iter().position(|copy| std::ptr::eq(copy.setting, setting) && copy.start == body)
    }

    fn model_of(&self, step: &Move) -> Option<usize> {
        self.first_copy_with(&step.setting, &step.to)
    }

    fn write(&self, copy: &Copy<'_>, body: &Body) {
        for (name, hcl) in copy.setting.files(self.guide, &copy.label, body) {
            self.project.write(name, &hcl);
        }
    }

    /// The attributes in state, by label.
    fn stored(&self) -> BTreeMap<String, Json> {
        let state = self.project.state();
        let resources = state["resources"].as_array().into_iter().flatten();
        let entry = |resource: &Json| {
            (resource["name"].as_str().unwrap().to_owned(), resource["instances"][0]["attributes"].clone())
        };
        resources.map(entry).collect()
    }

    fn footprints(&self) -> Vec<Footprint> {
        let (stored, objects) = (self.stored(), self.project.sandbox().records());
        let find = |copy: &Copy<'_>| {
            let id = stored.get(&copy.label)?["id"].as_str()?;
            Some(Footprint::find(&objects, self.guide, &copy.label, copy.setting.kind.as_ref()?, id))
        };
        self.copies.iter().map(|copy| find(copy).unwrap_or_default()).collect()
    }

    /// Creates every copy that can be created.
    fn create(&mut self) -> Vec<Footprint> {
        for (step, copy) in self.moves.iter().zip(&self.copies) {
            // The surroundings that a move leads to are there before it.
            self.write(copy, &step.to);
        }
        self.copies.iter().for_each(|copy| self.write(copy, copy.start));
        let mut failures = BTreeMap::new();
        loop {
            let errors = Report::of(&self.project, "apply", "-auto-approve -refresh=false").errors;
            if errors.is_empty() {
                break;
            }
            for (label, errors) in errors {
                let is_first = failures.insert(label.clone(), errors.join(" ")).is_none();
                assert!(is_first && label.starts_with('q'), "{label} cannot be left out: {errors:?}");
                self.project.write(format!("{label}.tf"), "");
            }
        }

        let created = self.footprints();
        let fields: Vec<_> = created.iter().map(|footprint| footprint.fields(self.guide)).collect();
        for (at, step) in self.moves.iter().enumerate() {
            let first = self.first_copy_with(&step.setting, &step.from).unwrap();
            let model = self.model_of(step);
            self.outcomes[at] = Outcome {
                start_error: failures.get(&self.copies[at].label).cloned(),
                noise: differing(&fields[at], &fields[first]),
                goal_error: model.and_then(|model| failures.get(&self.copies[model].label)).cloned(),
                created: fields[at].clone(),
                before: fields[at].clone(),
                goal: model.map(|model| fields[model].clone()).unwrap_or_default(),
                ..Outcome::default()
            };
        }
        created
    }

    fn put(&self, footprint: &Footprint) {
        footprint.records.iter().for_each(|record| self.project.sandbox().put(record.clone()));
    }

    /// Makes the moves, and saves a plan of those that are not refused.
    fn plan(&mut self, created: &[Footprint]) {
        for (at, step) in self.moves.iter().enumerate() {
            if self.outcomes[at].start_error.is_some() {
                continue;
            }
            if step.verb == Verb::Drift {
                let drifted = created[at].resembling(self.guide, &created[self.model_of(step).unwrap()]);
                self.put(&drifted);
                self.outcomes[at].before = drifted.fields(self.guide);
            } else {
                self.write(&self.copies[at], &step.to);
            }
        }
        let mut report = loop {
            let report = Report::of(&self.project, "plan", "-out=plan");
            if report.errors.is_empty() {
                break report;
            }
            for (label, errors) in report.errors {
                let at = self.copies[..self.moves.len()].iter().position(|copy| copy.label == label);
                let at = at.filter(|at| self.outcomes[*at].said.is_empty());
                let at = at.unwrap_or_else(|| panic!("{label} fails without having been moved: {errors:?}"));
                self.write(&self.copies[at], self.copies[at].start);
                self.put(&created[at]);
                self.outcomes[at].action = "error".into();
                self.outcomes[at].said = errors;
            }
        };
        for (outcome, copy) in self.outcomes.iter_mut().zip(&self.copies) {
            if outcome.action.is_empty() {
                outcome.action = report.actions.remove(&copy.label).unwrap_or("no-op".into());
                outcome.said = report.warnings.remove(&copy.label).unwrap_or_default();
            }
        }
    }

    fn note_unknowns(&mut self) {
        let plan: Json = self.project.run("show -json plan").succeeded().stdout.parse().unwrap();
        let changes = plan["resource_changes"].as_array().unwrap();
        for (outcome, copy) in self.outcomes.iter_mut().zip(&self.copies) {
            if outcome.action == "update" {
                let change = changes.iter().find(|change| change["name"] == copy.label).unwrap();
                collect_unknowns("", &change["change"]["after_unknown"], &mut outcome.unknown);
            }
        }
    }

    fn apply(&mut self) {
        self.project.sandbox().take_requests();
        let mut errors = Report::of(&self.project, "apply", "plan").errors;
        let requests = self.project.sandbox().take_requests();
        let (stored, footprints) = (self.stored(), self.footprints());
        for ((outcome, copy), footprint) in self.outcomes.iter_mut().zip(&self.copies).zip(footprints) {
            outcome.apply_error = errors.remove(&copy.label).map(|errors| errors.join(" "));
            let subject = match footprint.records.first() {
                Some(record) => Some(record.id.as_str()),
                None => stored.get(&copy.label).and_then(|action| action["cluster_id"].as_str()),
            };
            let is_own =
                |request: &&LoggedRequest| request.method != "GET" && subject.is_some_and(|id| names(request, id));
            let writes: Vec<_> = requests.iter().filter(is_own).collect();
            outcome.has_written = writes.iter().any(|request| request.is_write || copy.setting.kind.is_none());
            outcome.after =
                if outcome.action == "error" { outcome.before.clone() } else { footprint.fields(self.guide) };
            if copy.setting.kind.is_none() {
                // An action leaves no object, so its requests are its result.
                let result =
                    |write: &&LoggedRequest| (write.path.rsplit('/').next().unwrap().into(), write.body.clone());
                outcome.after = writes.iter().map(result).collect();
            }
        }
    }

    fn plan_again(&mut self) {
        let mut report = Report::of(&self.project, "plan", "");
        for (outcome, copy) in self.outcomes.iter_mut().zip(&self.copies) {
            let error = report.errors.remove(&copy.label).map(|errors| errors.join(" "));
            outcome.next_action = error.or(report.actions.remove(&copy.label));
        }
    }
}

fn names(request: &LoggedRequest, id: &str) -> bool {
    let text = format!("{} {:?} {}", request.path, request.query, request.body);
    let words: Vec<_> = text.split(|letter: char| !letter.is_alphanumeric() && !".-_".contains(letter)).collect();
    !id.is_empty() && id_parts(id).iter().all(|part| words.contains(part))
}

fn collect_unknowns(path: &str, marks: &Json, paths: &mut BTreeSet<String>) {
    match marks {
        Json::Bool(true) => drop(paths.insert(path.trim_start_matches('.').to_owned())),
        Json::Array(items) => items.iter().for_each(|item| collect_unknowns(path, item, paths)),
        Json::Object(members) => {
            members.iter().for_each(|(name, member)| collect_unknowns(&format!("{path}.{name}"), member, paths));
        }
        _ => {}
    }
}
