//! A resource's whole life, with each of the engine's promises checked on the way.

use std::collections::BTreeSet;

use flotilla_engine::schema::Effect::{ReplaceOnceSet, Update};
use flotilla_engine::schema::Omitted;
use flotilla_testkit::{Cli, Damage, Effect, Fault, Json, Output, Project, Record, SECRET_MARKER, Way};

use crate::case::{Case, Step, Subject};
use crate::declarations::flatten;

pub fn live(subject: &Subject, cli: Cli, way: Way, turn: usize) {
    assert!(!subject.cases.is_empty(), "{} has no acceptance case", subject.declaration.name);
    let mut updated = BTreeSet::new();
    for case in &subject.cases {
        let life = Life { subject, case, address: subject.address(), project: subject.project(case, cli, way, turn) };
        let (mut current, edits) = case.steps.split_first().unwrap();
        life.create(current);
        // These do not depend on the CLI, so one of the four runs does each.
        match turn {
            0 => life.be_discovered(),
            1 => life.survive_damaged_replies(),
            2 => life.survive_errors_that_are_not_about_it(),
            _ => {}
        }
        life.correct_drift();
        // Each type takes these in one of the four runs, and not all in the same.
        let tries_ways_out = turn == subject.declaration.name.len() % 4;
        if tries_ways_out {
            life.get_out_after_drift();
        }
        // One run under each CLI does, and one with each set of variants.
        let reads_edits_back =
            turn == 3 || (0..turn).all(|earlier| case.variants_at(earlier) != case.variants_at(turn));
        for step in edits {
            if step.action == "refuse" {
                let is_valid = life.refuse(step);
                if tries_ways_out {
                    life.get_out_after_refusal(current, step, is_valid);
                }
                life.project.configure(&current.hcl);
            } else {
                updated.extend(life.edit(step));
                if step.action == "update" && reads_edits_back {
                    life.read_back();
                }
                current = step;
            }
        }
        life.come_back_after_deletion();
        life.project.destroy();
    }

    let is_updated = |path: &str| updated.iter().any(|changed| is_within(changed, path));
    let is_excused = |path: &str| subject.cases.iter().any(|case| case.unchangeable.contains_key(path));
    let updatable = flatten(&subject.declaration.attributes).into_iter().filter(|(_, chain)| {
        let attribute = chain[chain.len() - 1];
        matches!(attribute.effect, Some(Update | ReplaceOnceSet)) && attribute.removal.is_none()
    });
    let untested: Vec<_> =
        updatable.map(|(path, _)| path).filter(|path| !is_updated(path) && !is_excused(path)).collect();
    assert_eq!(untested, [""; 0], "no update step changes these");
}

fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

struct Life<'a> {
    subject: &'a Subject,
    case: &'a Case,
    address: String,
    project: Project,
}

impl Life<'_> {
    fn create(&self, step: &Step) {
        if self.case.can_fail_late {
            self.project.configure("").apply();
            self.project.sandbox().inject(Fault::new(Effect::FailOperation).always());
            self.project.configure(&step.hcl).try_apply().failed().says("tainted");
            assert!(self.project.is_tainted(&self.address), "a failed create must stay in state");
            assert!(self.subject.record(self.case, &self.project).is_some(), "a failed create must not be tidied away");
            self.project.sandbox().clear_faults();
        }
        self.project.configure(&step.hcl).apply().never_says("not quite as configured");
        self.project.assert_settled();
        self.read_back();
    }

    /// Applies an edit, and gives the paths that it updated in place.
    fn edit(&self, step: &Step) -> BTreeSet<String> {
        let plan = self.project.configure(&step.hcl).plan().expect(&self.address, &step.action);
        let id = self.project.id(&self.address);
        self.project.run("apply plan").succeeded().never_says("not quite as configured");
        self.project.assert_settled();
        if step.action == "replace" {
            return BTreeSet::new();
        }
        assert_eq!(self.project.id(&self.address), id);
        plan.changed_paths(&self.address)
    }

    /// Gives whether a new object could be made from the step.
    fn refuse(&self, step: &Step) -> bool {
        let heading = step.hcl.lines().next().and_then(|line| line.split_once(": "));
        let (kind, words) = heading.expect("a refuse step begins with its message");
        self.project.configure(&step.hcl).try_plan("").failed().says(&format!("Error: {words}"));
        kind == "# says"
    }

    fn replace(&self) -> Output {
        self.project.run(&format!("apply -auto-approve -replace={}", self.address))
    }

    /// Leaves an object that is as `current` says.
    fn get_out_after_refusal(&self, current: &Step, refused: &Step, is_valid: bool) {
        if is_valid {
            self.replace().succeeded().says("1 added, 0 changed, 1 destroyed");
            self.project.configure(&current.hcl);
            self.replace().succeeded();
        } else {
            self.replace().failed().never_says("Destroying");
        }
        self.project.configure(&refused.hcl).destroy();
        self.project.configure(&current.hcl).apply();
    }

    fn get_out_after_drift(&self) {
        if self.drift().is_none() {
            return;
        }
        self.replace().succeeded().says("1 added, 0 changed, 1 destroyed");
        self.drift();
        self.project.destroy();
        self.project.apply();
    }

    /// Imports the object afresh. With no state to lean on, an empty plan shows that the platform has every value.
    fn read_back(&self) {
        if self.subject.declaration.import_id.is_none() {
            return;
        }
        let (saved, attributes) = (self.project.state(), self.project.attributes(&self.address));
        let fill = |id: String, (name, value): (&String, &Json)| {
            id.replace(&format!("{{{name}}}"), value.as_str().unwrap_or(&value.to_string()))
        };
        let id =
            attributes.as_object().unwrap().iter().fold(self.case.import_id.clone().unwrap_or("{id}".into()), fill);
        let mut without = saved.clone();
        without["resources"].as_array_mut().unwrap().retain(|resource| Project::address_of(resource) != self.address);
        self.project.write("terraform.tfstate", &without.to_string());
        self.project.write("import.tf", &format!("import {{\n  to = {}\n  id = {id:?}\n}}\n", self.address));

        let plan = self.project.plan();
        assert_eq!(plan.change(&self.address)["before"]["id"], attributes["id"]);
        let all = flatten(&self.subject.declaration.attributes);
        let unread: Vec<_> =
            all.iter().filter(|(_, chain)| chain.iter().any(|attribute| !attribute.is_read_back())).collect();
        let changed = plan.changed_paths(&self.address);
        // State also lets go of a value that the platform has filled in where the schema has no room for one.
        let is_forgotten = |path: &String| {
            let argument = self.subject.declaration.attribute(path);
            let is_unmanaged = argument.is_some_and(|argument| argument.omitted == Omitted::Unmanaged);
            is_unmanaged && plan.change(&self.address)["after"][path] == 0
        };
        let is_unread = |path: &String| unread.iter().any(|(unread, _)| is_within(path, unread)) || is_forgotten(path);
        let expected = if changed.iter().any(is_unread) && changed.iter().all(is_unread) { "update" } else { "no-op" };
        plan.expect(&self.address, expected);
        if expected == "update" {
            self.project.take_writes();
            self.project.run("apply plan").succeeded();
            assert!(self.project.take_writes().is_empty(), "an import must only store what is never reported");
        }
        std::fs::remove_file(self.project.path("import.tf")).unwrap();
        self.project.write("terraform.tfstate", &saved.to_string());
    }

    /// Neither a failed login nor a wrong URL means that the object is gone.
    fn survive_errors_that_are_not_about_it(&self) {
        if self.case.kind.is_none() {
            return;
        }
        let before = self.project.instances(&self.address);
        let web_page =
            Effect::Reply { status: 404, body: "<h1>404 not found</h1>".into(), headers: Default::default() };
        for (effect, status) in [(Effect::Status(401), "401"), (web_page, "404")] {
            self.project.sandbox().inject(Fault::new(effect).always());
            self.project.run("apply -auto-approve -refresh-only").failed().says(status);
            self.project.sandbox().clear_faults();
        }
        assert_eq!(self.project.instances(&self.address), before);
    }

    /// Whatever the platform answers, the result is a plan or an error of Flotilla's own making, and nothing is rebuilt.
    fn survive_damaged_replies(&self) {
        for damage in Damage::ALL {
            self.project.sandbox().inject(Fault::new(Effect::Spoil(damage)).always());
            let output = self.project.try_plan("");
            assert!(matches!(output.code, Some(0 | 1)), "{damage:?}: {output:?}");
            output
                .never_says("bug in the provider")
                .never_says("Plugin did not respond")
                .never_says("Provider produced")
                .never_says("must be replaced")
                .never_says("will be created");
            self.project.sandbox().clear_faults();
        }
    }

    /// From an empty directory, `discover` finds the object, and what it writes imports with no change.
    fn be_discovered(&self) {
        if self.subject.declaration.import_id.is_none() {
            return;
        }
        let mut elsewhere = Project::new(Cli::Tofu, Way::Wrapped);
        elsewhere.variables = self.project.variables.clone();
        let state = self.project.state();
        let arguments = state["resources"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|resource| resource["instances"][0]["attributes"].as_object());
        let arguments: Vec<_> = arguments.flatten().filter(|(_, value)| !value.is_null()).collect();
        let compartment = arguments.iter().find(|(name, _)| *name == "compartment_id").and_then(|(_, id)| id.as_str());
        let scope = compartment.map(|id| format!(" --scope {id}")).unwrap_or_default();
        elsewhere.flotilla(&format!("discover {} --out main.tf{scope}", self.subject.platform.name)).succeeded();

        let written = std::fs::read_to_string(elsewhere.path("main.tf")).unwrap();
        assert!(!written.contains(SECRET_MARKER), "{written}");
        let variables = written.lines().filter_map(|line| line.strip_prefix("variable \"")?.split('"').next());
        let value = |variable: &str| {
            let candidates = arguments.iter().filter(|(name, _)| variable.contains(&format!("_{name}")));
            candidates.max_by_key(|(name, _)| name.len()).map_or("x".into(), |(_, value)| (*value).clone())
        };
        elsewhere
            .write("terraform.tfvars.json", &variables.map(|name| (name, value(name))).collect::<Json>().to_string());
        elsewhere.run("fmt -check -diff").succeeded();
        let plan = elsewhere.plan();
        let changes = plan.json["resource_changes"].as_array().unwrap();
        assert!(
            changes.iter().any(|change| change["change"]["before"]["id"] == self.project.id(&self.address)),
            "{written}"
        );
        plan.output.says("0 to add, 0 to change, 0 to destroy");
    }

    /// Changes the object behind the provider's back, and gives it as it then is. `None` if the case has no drift.
    fn drift(&self) -> Option<Record> {
        let (patch, record) = self.case.drift.as_ref().zip(self.subject.record(self.case, &self.project))?;
        Some(self.project.sandbox().edit(&record.platform, &record.kind, &record.id, patch).unwrap())
    }

    fn correct_drift(&self) {
        let Some(drifted) = self.drift() else { return };
        if self.case.drift_stays {
            self.project.assert_settled().says("was changed outside this configuration");
            self.replace().succeeded();
            self.project.assert_settled().never_says("was changed outside");
            return;
        }
        self.project.apply().says(&format!("# {} ", self.address));
        self.project.assert_settled();
        assert_ne!(self.subject.record(self.case, &self.project).unwrap().body, drifted.body);
    }

    fn come_back_after_deletion(&self) {
        let Some(record) = self.subject.record(self.case, &self.project) else { return };
        self.project.sandbox().remove(&record.platform, &record.kind, &record.id).unwrap();
        self.project.apply().says(&format!("# {} will be created", self.address));
    }
}
