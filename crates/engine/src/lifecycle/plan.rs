//! Planning: what the apply will do, and what it cannot.

use std::time::Duration;

use flotilla_plugin::{Diagnostic, Path, Planned, Proposal, Reply, Stored, Value};

use super::start::import_advice;
use super::{Identity, Lifecycle, Private, Review, conclude, set};
use crate::schema::{Effect, Mode, Names};
use crate::values::diff::{Difference, differences};
use crate::values::plan::{Planner, lingering, without_unknowns};
use crate::{Client, Context, Result};

/// The look for twins only serves a warning, so it may not hold a plan up for long.
const TWIN_CHECK_TIME: Duration = Duration::from_secs(10);
/// And one list will do for all the objects of a plan.
const TWIN_LIST_AGE: Duration = Duration::from_mins(1);

impl<C: Client> Lifecycle<'_, C> {
    pub async fn plan(&self, Proposal { prior, config }: Proposal) -> Result<Reply<Planned>, Diagnostic> {
        // For a replacement the CLI plans a create, and may pass the old object's private bytes along.
        let private = if prior.state.is_null() { Private::default() } else { self.admit(&prior)? };
        let private_bytes = if prior.state.is_null() { Vec::new() } else { prior.private };
        let mut plan = Planned { planned: Stored { state: Value::Null, private: private_bytes }, ..Planned::default() };
        if config.is_null() {
            return Ok(plan.into());
        }
        let prior = &prior.state;
        let is_foreign = |map: &str, key: &str| self.client.is_some_and(|client| client.is_foreign_entry(map, key));
        let planner = Planner { is_foreign: &is_foreign, foreseen: None, is_own: private.is_own };
        let wanted = planner.object(self.attributes(), prior, &config);
        let mut review = Review {
            prior,
            config: &config,
            wanted: &wanted,
            attributes: self.attributes(),
            notes: &private.notes,
            differences: differences(self.attributes(), prior, &wanted),
            overrides: Vec::new(),
            diagnostics: Vec::new(),
            is_update_asked_for: false,
        };
        if !private.is_own && !review.is_create() {
            trust_blind_spots(&mut review);
        }
        self.steps.review(&mut review);

        let context = Context::new(self.declaration.subject(&wanted), self.stop.clone(), TWIN_CHECK_TIME);
        plan.planned.state = if review.is_create() {
            // Without the warning the plan is still true, and the apply will report whatever is wrong.
            let checked = context.run(self.warn_of_twins(&context, &wanted)).await;
            checked.unwrap_or_else(|error| log::debug!("could not look for twins of {}: {error}", context.subject()));
            Planner { foreseen: Some(&[]), ..planner }.object(self.attributes(), prior, &config)
        } else {
            plan.requires_replace = self.judge(&mut review, &private, context.subject());
            self.planned_update(&mut review, &private, planner)
        };
        if review.is_update_asked_for {
            plan.planned.private = Private { is_update_asked_for: true, ..private.clone() }.to_bytes();
        }
        review.overrides.into_iter().for_each(|(path, value)| set(&mut plan.planned.state, path, value));
        Ok(conclude(&context, plan, review.diagnostics))
    }

    /// The paths that force a replacement. If there are none, says what an update will not do.
    fn judge(&self, review: &mut Review<'_>, private: &Private, subject: &str) -> Vec<Path> {
        if let Some(failure) = private.unfinished_create().and_then(|create| create.failure.as_ref()) {
            review.warn(
                "",
                format!("The {subject} failed after its apply was interrupted"),
                format!("{failure}\nIt is replaced."),
            );
            review.plan("id", Value::Unknown);
            return vec![Path::default().attribute("id")];
        }
        self.warn_of_harm(review, subject);
        if review.is_replacement() {
            let causes = review.differences.iter().filter(|difference| difference.effect == Effect::Replace);
            return causes.map(|cause| cause.path.clone()).collect();
        }
        let noun = self.declaration.noun;
        for Difference { name, path, effect, is_uncertain, .. } in review.differences.clone() {
            let next_step =
                format!("Restore the old value or add it to ignore_changes. To rebuild the {noun}, taint it.");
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
        for (name, how_to_clear) in lingering(self.attributes(), review.wanted, review.config) {
            review.warn(
                "",
                format!("Omitting {name} does not clear it"),
                format!("The {subject} keeps its value. {how_to_clear}"),
            );
        }
        Vec::new()
    }

    fn warn_of_harm(&self, review: &mut Review<'_>, subject: &str) {
        let Some(count) = self.declaration.node_count else { return };
        let mut causes: Vec<_> =
            review.differences.iter().filter(|difference| difference.effect == Effect::Replace).collect();
        causes.dedup_by_key(|cause| &cause.name);
        let warning = match (count(review.prior), count(review.wanted)) {
            (nodes, _) if !causes.is_empty() => {
                let names: Vec<_> = causes.iter().map(|cause| cause.name.as_str()).collect();
                let loss = nodes.map_or("Whatever runs on it goes with it.".into(), |nodes| {
                    format!("Nodes that go with it: {nodes}.")
                });
                let detail = format!("The cause is the change of {}. {loss}", names.join(" and "));
                Diagnostic::warning(format!("The {subject} will be destroyed and created again"), detail)
                    .at(causes[0].path.clone())
            }
            (Some(from), Some(to)) if to < from => {
                let detail = "Whatever runs on the nodes that go has to move.";
                Diagnostic::warning(format!("The {subject} shrinks from {from} to {to} nodes"), detail)
            }
            _ => return,
        };
        review.diagnostics.push(warning);
    }

    fn planned_update(&self, review: &mut Review<'_>, private: &Private, planner: Planner<'_>) -> Value {
        if review.is_update_asked_for || private.unfinished.is_some() {
            review.differences.push(Difference::unnamed_update());
        }
        if review.differences.is_empty() {
            return review.prior.clone();
        }
        let planner = Planner { foreseen: Some(&review.differences), ..planner };
        let mut planned = planner.object(self.attributes(), review.prior, review.config);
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

    /// Warns of objects that nothing in this state stands for, and that the create would duplicate.
    async fn warn_of_twins(&self, context: &Context, wanted: &Value) -> Result<()> {
        let Some(client) = self.client.filter(|_| self.declaration.names == Names::Repeatable) else { return Ok(()) };
        let (type_name, journal) = (self.declaration.name, &self.run.journal);
        let fingerprint = self.fingerprint(client, &without_unknowns(self.attributes(), &Value::Null, wanted));
        let namesakes =
            context.with_lists_as_old_as(TWIN_LIST_AGE, self.steps.namesakes(client, context, wanted)).await?;
        let mut strays = Vec::new();
        for id in namesakes.into_iter().filter(|id| !journal.will_resume(&fingerprint, id)) {
            if !self.run.is_managed(type_name, std::slice::from_ref(&id)).await.unwrap_or(false) {
                strays.push(id);
            }
        }
        if !strays.is_empty() {
            let detail = format!("Applying this plan makes another. {}", import_advice(self.declaration, &strays));
            context.warn(format!("A {} already exists", context.subject()), detail);
        }
        Ok(())
    }
}

/// State that was imported, or written by another provider, lacks what the platform never reports. Giving such an
/// argument its value must not replace the object.
fn trust_blind_spots(review: &mut Review<'_>) {
    let is_guess = |difference: &&mut Difference| {
        difference.fills_blind_spot && !matches!(difference.effect, Effect::Update | Effect::StateOnly)
    };
    for difference in review.differences.iter_mut().filter(is_guess) {
        difference.effect =
            Effect::Ignored("The platform does not report it, so the configured value is taken on trust.");
    }
}
