//! Planning: what the apply will do, and what it cannot.

use std::time::Duration;

use flotilla_plugin::{Diagnostic, Planned, Proposal, Reply, Stored, Value};

use super::draft::Draft;
use super::start::import_advice;
use super::{Lifecycle, Private, Review, conclude, set};
use crate::recovery::{ConfigurationFacts, Prospect};
use crate::schema::Names;
use crate::values::drift::holds_secret;
use crate::values::plan::{Planner, without_unknowns};
use crate::{Client, Context, Result};

/// The look for twins only serves a warning, so it may not hold a plan up for long.
const TWIN_CHECK_TIME: Duration = Duration::from_secs(10);
/// And one list will do for all the objects of a plan.
const TWIN_LIST_AGE: Duration = Duration::from_mins(1);

impl<C: Client> Lifecycle<'_, C> {
    pub async fn plan(&self, Proposal { prior, config }: Proposal) -> Result<Reply<Planned>, Diagnostic> {
        // For a replacement the CLI plans a create, and may pass the old object's private bytes along.
        let prior = if prior.state.is_null() { Stored::default() } else { prior };
        let private = if prior.state.is_null() { Private::default() } else { self.admit(&prior)? };
        let subject = self.declaration.subject(if config.is_null() { &prior.state } else { &config });
        let context = Context::new(subject, self.stop.clone(), TWIN_CHECK_TIME);
        if config.is_null() {
            let warnings = self.destroy_warnings(&prior.state, &private);
            let planned = Stored { state: Value::Null, private: prior.private };
            return Ok(conclude(&context, Planned { planned, ..Planned::default() }, warnings));
        }

        let is_foreign = |map: &str, key: &str| self.client.is_some_and(|client| client.is_foreign_entry(map, key));
        let planner = Planner { is_foreign: &is_foreign, foreseen: None, is_own: private.is_own };
        let mut draft = self.draft_around_drift(planner, &prior.state, &config, &private);
        if prior.state.is_null() {
            // Without the warning the plan is still true, and the apply will report whatever is wrong.
            let checked = context.run(self.warn_of_twins(&context, &draft.wanted)).await;
            checked.unwrap_or_else(|error| log::debug!("could not look for twins of {}: {error}", context.subject()));
        }
        let prospect = self.run.prospect_of(self.declaration.name, prior.state["id"].text()).await;
        let refusal = self.make_way(&mut draft, prospect, &prior.state);
        // A cluster or pool has a warning of its own for this.
        let is_replaced = prospect == Prospect::Replaced || !draft.requires_replace.is_empty();
        if is_replaced && prospect != Prospect::Destroyed && self.declaration.node_count.is_none() {
            draft.diagnostics.extend(self.destroy_warnings(&prior.state, &private));
        }
        let for_apply = Private { is_update_asked_for: draft.is_update_asked_for, refusal, ..private.clone() };
        let private = if for_apply == private { prior.private } else { for_apply.to_bytes() };
        let planned = Stored { state: draft.state, private };
        Ok(conclude(&context, Planned { planned, requires_replace: draft.requires_replace }, draft.diagnostics))
    }

    fn destroy_warnings(&self, prior: &Value, private: &Private) -> Vec<Diagnostic> {
        let mut review = Review::new(self.attributes(), prior, &Value::Null, &Value::Null, private);
        self.steps.review_destroy(&mut review);
        review.diagnostics
    }

    /// Only an edit may replace an object or be refused. Where drift alone would, the platform's value stays.
    fn draft_around_drift(&self, planner: Planner<'_>, prior: &Value, written: &Value, private: &Private) -> Draft {
        let mut config = written.clone();
        let held_back = self.hold_back_parents_drift(prior, &mut config, private);
        let mut drifted: Vec<String> = Vec::new();
        let mut draft = loop {
            let draft = self.draft(planner, prior, &config, private);
            let mut places = draft.obstacles.iter().map(|name| self.settable_part(name, prior, &config));
            let is_new_drift = |place: &String| {
                !drifted.contains(place) && private.drift.explains(place, planner, self.attributes(), prior, &config)
            };
            let Some(place) = places.find(is_new_drift) else { break draft };
            set(&mut config, &place, prior.at(&place).clone());
            drifted.push(place);
        };
        // A replacement is made as the configuration says.
        if draft.requires_replace.is_empty() {
            draft.diagnostics.extend(held_back);
            for place in drifted {
                draft.diagnostics.push(self.drift_warning(&place, prior));
                self.pass_on_drift(&place, prior, written);
            }
        }
        draft
    }

    /// As much of a dotted path as leads through single blocks that both objects have.
    pub(super) fn settable_part(&self, path: &str, prior: &Value, config: &Value) -> String {
        for (end, _) in path.match_indices('.') {
            let part = &path[..end];
            let is_single = self.declaration.attribute(part).is_some_and(|block| block.is_single);
            if !is_single || prior.at(part).items().is_empty() || config.at(part).items().is_empty() {
                return part.to_owned();
            }
        }
        path.to_owned()
    }

    fn drift_warning(&self, place: &str, prior: &Value) -> Diagnostic {
        let is_printable = |attribute| !holds_secret(attribute) && attribute.shape.members().is_none();
        let value = match self.declaration.attribute(place) {
            Some(attribute) if is_printable(attribute) => prior.at(place).to_json().to_string(),
            _ => "what the platform has".to_owned(),
        };
        let detail = format!(
            "It cannot be changed back in place, so the {} keeps it. Set {place} to {value}, or add it to \
            ignore_changes; whatever refers to it then follows. To rebuild the {} as configured, use -replace.",
            self.declaration.subject(prior),
            self.declaration.noun,
        );
        let summary = format!("{place} was changed outside this configuration");
        Diagnostic::warning(summary, detail).at(super::review::locate(self.attributes(), place))
    }

    /// Keeps a refused edit from blocking a destroy or a replacement. If the CLI should then apply the edit after all,
    /// the apply fails with the text that this gives.
    fn make_way(&self, draft: &mut Draft, prospect: Prospect, prior: &Value) -> Option<String> {
        let errors = draft.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        let reasons: Vec<_> = errors.map(|error| format!("{}. {}", error.summary, error.detail)).collect();
        let has_trigger = |facts: &dyn ConfigurationFacts| facts.has_replace_trigger(self.declaration.name);
        let may_be_triggered =
            || !prior.is_null() && !reasons.is_empty() && self.run.configuration.as_deref().is_some_and(has_trigger);
        match prospect {
            Prospect::Stays if !may_be_triggered() => return None,
            Prospect::Destroyed => draft.diagnostics.clear(),
            Prospect::Replaced => {
                draft.diagnostics = Vec::from_iter(self.replacement_warning(prior, "The cause is -replace."));
            }
            Prospect::Stays | Prospect::Unknown => {
                for error in draft.diagnostics.iter_mut().filter(|diagnostic| diagnostic.is_error()) {
                    let detail =
                        format!("{} Unless it destroys the object, this plan cannot be applied.", error.detail);
                    *error = Diagnostic::warning(&error.summary, detail).at(error.path.clone());
                }
            }
        }
        if reasons.is_empty() { None } else { Some(reasons.join("\n")) }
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
            context.warn(format!("The {} already exists", context.subject()), detail);
        }
        Ok(())
    }
}
