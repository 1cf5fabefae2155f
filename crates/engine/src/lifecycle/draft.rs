//! The plan for one configuration, with what the user is to be told of it.

use flotilla_plugin::{Diagnostic, Path, Step, Value};

use super::{Identity, Lifecycle, Private, Review, set};
use crate::Client;
use crate::schema::{Effect, Mode};
use crate::values::diff::{Difference, differences};
use crate::values::plan::Planner;
use crate::values::removal::{Leftover, after_removals};

const ONLY_STORED: Effect =
    Effect::Ignored("The platform does not report it, so the configured value is taken on trust and only stored.");

pub(super) struct Draft {
    /// See [`Review::wanted`].
    pub wanted: Value,
    pub state: Value,
    pub requires_replace: Vec<Path>,
    pub diagnostics: Vec<Diagnostic>,
    pub is_update_asked_for: bool,
    /// The dotted paths of the arguments whose difference no update in place can remove.
    pub obstacles: Vec<String>,
}

fn obstacles(review: &Review<'_>) -> Vec<String> {
    let is_stuck = |difference: &&Difference| matches!(difference.effect, Effect::Replace | Effect::Ignored(_));
    let stuck = review.differences.iter().filter(is_stuck).map(|difference| &difference.path);
    let refused = review.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(|error| &error.path);
    stuck.chain(refused).map(dotted).collect()
}

fn dotted(path: &Path) -> String {
    let names = path.0.iter().filter_map(|step| if let Step::Attribute(name) = step { Some(&**name) } else { None });
    names.collect::<Vec<_>>().join(".")
}

impl<C: Client> Lifecycle<'_, C> {
    pub(super) fn draft(&self, planner: Planner<'_>, prior: &Value, config: &Value, private: &Private) -> Draft {
        let (base, leftovers) = after_removals(self.attributes(), prior, config, private.written.as_ref());
        let wanted = planner.object(self.attributes(), &base, config);
        let mut review = Review::new(self.attributes(), prior, config, &wanted, private);
        review.differences = differences(self.attributes(), prior, &wanted);
        // The resource's rules are not to see these: nothing comes of them.
        let is_only_stored = |difference: &mut Difference| self.is_only_stored(difference, prior, &wanted, private);
        let only_stored: Vec<_> = review.differences.extract_if(.., is_only_stored).collect();
        self.steps.review(&mut review);
        review.differences.extend(only_stored.into_iter().map(|first| Difference { effect: ONLY_STORED, ..first }));

        let (mut requires_replace, mut stuck) = (Vec::new(), Vec::new());
        let mut state = if review.is_create() {
            Planner { foreseen: Some(&[]), ..planner }.object(self.attributes(), prior, config)
        } else {
            requires_replace = self.judge(&mut review, private);
            stuck = obstacles(&review);
            self.retain_ignored(&mut review);
            self.planned_update(&mut review, &base, private, planner)
        };
        for (path, value) in std::mem::take(&mut review.overrides) {
            set(&mut state, path, value);
        }
        if requires_replace.is_empty() {
            self.warn_of_leftovers(&mut review, &state, leftovers);
        }
        let Review { diagnostics, is_update_asked_for, .. } = review;
        Draft { wanted, state, requires_replace, diagnostics, is_update_asked_for, obstacles: stuck }
    }

    /// State that was imported, or written by another provider, lacks what the platform never reports. Giving such an
    /// argument its value must not replace the object. After an import it must not send anything either.
    pub(super) fn is_only_stored(&self, change: &Difference, prior: &Value, wanted: &Value, private: &Private) -> bool {
        if private.is_own || prior.is_null() || !change.is_first_value {
            return false;
        }
        match change.effect {
            Effect::StateOnly => false,
            // Inside a block that is read back and sent whole, the value goes along with the rest.
            Effect::Update => {
                let part = self.declaration.attribute(&self.settable_part(&change.name, prior, wanted));
                private.is_imported && part.is_some_and(|part| !part.is_read_back())
            }
            Effect::Replace | Effect::ReplaceOnceSet | Effect::Refuse(_) | Effect::Ignored(_) => true,
        }
    }

    /// The paths that force a replacement. If there are none, says what an update will not do.
    fn judge(&self, review: &mut Review<'_>, private: &Private) -> Vec<Path> {
        if let Some(failure) = private.unfinished_create().and_then(|create| create.failure.as_ref()) {
            review.warn(
                "",
                format!("The {} failed after its apply was interrupted", self.declaration.subject(review.wanted)),
                format!("{failure}\nIt is replaced."),
            );
            review.plan("id", Value::Unknown);
            return vec![Path::default().attribute("id")];
        }
        self.warn_of_harm(review);
        if review.is_replacement() {
            let causes = review.differences.iter().filter(|difference| difference.effect == Effect::Replace);
            return causes.map(|cause| cause.path.clone()).collect();
        }
        let noun = self.declaration.noun;
        for Difference { name, path, effect, is_uncertain, .. } in review.differences.clone() {
            let next_step =
                format!("Restore the old value or add it to ignore_changes. To rebuild the {noun}, use -replace.");
            let is_left_alone = self
                .declaration
                .attribute(&name)
                .is_some_and(|argument| argument.is_left_alone(review.wanted.at(&name)));
            let diagnostic = match effect {
                // The CLI plans again during apply, when the value is known.
                _ if is_uncertain => continue,
                Effect::Refuse(reason) => {
                    Diagnostic::error(format!("{name} cannot be changed"), format!("{reason} {next_step}"))
                }
                Effect::Ignored(reason) => {
                    Diagnostic::warning(format!("Changing {name} does not affect the {noun}"), reason)
                }
                _ if is_left_alone => Diagnostic::warning(
                    format!("Omitting {name} does not clear it"),
                    format!("The {noun} keeps its value, which is no longer compared. To change it, give a value."),
                ),
                _ => continue,
            };
            review.diagnostics.push(diagnostic.at(path));
        }
        Vec::new()
    }

    /// State cannot hold an edit that has no effect if the platform reports the argument: the next read would undo it.
    fn retain_ignored(&self, review: &mut Review<'_>) {
        for argument in review.changed() {
            let is_reported = argument.is_read_back() && !review.prior[argument.name].is_null();
            let is_known = review.wanted[argument.name].is_wholly_known();
            if matches!(argument.effect, Some(Effect::Ignored(_))) && is_reported && is_known && review.is_in_place() {
                review.retain(argument.name);
            }
        }
    }

    fn warn_of_leftovers(&self, review: &mut Review<'_>, planned: &Value, leftovers: Vec<Leftover>) {
        for Leftover { name, advice } in leftovers {
            // This plan may change the value after all.
            let planned = planned.at(&name);
            if planned.is_unknown() || *planned != *review.wanted.at(&name) && planned.is_wholly_known() {
                continue;
            }
            let own_name = name.rsplit('.').next().unwrap_or_default();
            let detail = format!("The {} keeps its value. {advice}", self.declaration.subject(review.wanted));
            review.warn(&name, format!("Omitting {own_name} does not clear it"), detail);
        }
    }

    fn warn_of_harm(&self, review: &mut Review<'_>) {
        let mut causes: Vec<_> =
            review.differences.iter().filter(|difference| difference.effect == Effect::Replace).collect();
        causes.dedup_by_key(|cause| &cause.name);
        if let Some(first) = causes.first() {
            let names: Vec<_> = causes.iter().map(|cause| cause.name.as_str()).collect();
            let cause = format!("The cause is the change of {}.", names.join(" and "));
            let warning = self.replacement_warning(review.prior, &cause).map(|warning| warning.at(first.path.clone()));
            review.diagnostics.extend(warning);
        } else if let Some(count) = self.declaration.node_count
            && let (Some(from), Some(to)) = (count(review.prior), count(review.wanted))
            && to < from
        {
            let summary = format!("The {} shrinks from {from} to {to} nodes", self.declaration.subject(review.wanted));
            review.warn("", summary, "Whatever runs on the nodes that go has to move.");
        }
    }

    /// `None` for a type without nodes.
    pub(super) fn replacement_warning(&self, prior: &Value, cause: &str) -> Option<Diagnostic> {
        let loss = match self.declaration.node_count?(prior) {
            Some(nodes) => format!("Nodes that go with it: {nodes}."),
            None => "Whatever runs on it goes with it.".to_owned(),
        };
        let summary = format!("The {} will be destroyed and created again", self.declaration.subject(prior));
        Some(Diagnostic::warning(summary, format!("{cause} {loss}")))
    }

    /// `base` is the prior state less what removals clear.
    fn planned_update(&self, review: &mut Review<'_>, base: &Value, private: &Private, planner: Planner<'_>) -> Value {
        if review.is_update_asked_for || private.unfinished.is_some() {
            review.differences.push(Difference::unnamed_update());
        }
        if review.differences.is_empty() {
            return review.prior.clone();
        }
        let planner = Planner { foreseen: Some(&review.differences), ..planner };
        let mut planned = planner.object(self.attributes(), base, review.config);
        if private.unfinished_create().is_some() {
            // Nothing was read yet, so whatever the platform chooses is as open as it was for the create.
            let fresh = planner.object(self.attributes(), &Value::Null, review.config);
            for attribute in self.attributes().iter().filter(|attribute| attribute.name != "id") {
                let (fresh, stored) = (&fresh[attribute.name], &review.prior[attribute.name]);
                if !fresh.is_wholly_known()
                    && (attribute.is_read_back() || stored.is_null() && attribute.mode == Mode::Computed)
                {
                    set(&mut planned, attribute.name, fresh.clone());
                }
            }
            // Without a difference the CLI would skip the apply, and start on what depends on this object.
            if planned == *review.prior || !matches!(Identity::of(review.prior), Ok(Identity::Known(_))) {
                set(&mut planned, "id", Value::Unknown);
            }
        }
        planned
    }
}
