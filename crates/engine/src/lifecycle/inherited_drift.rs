//! Drift that one object keeps must not reach its children as an edit.
//!
//! A pool may say `compartment_id = cluster.compartment_id`. If the cluster is moved and its plan keeps that, the CLI
//! hands the pool the new value as if it had been written. So the cluster's plan tells the run what it has kept. The
//! pool's refresh, which comes later, copies that into its private bytes, where it is still found when the CLI plans
//! again during the apply.

use std::collections::BTreeSet;

use flotilla_plugin::{Diagnostic, Stored, Value};

use super::review::locate;
use super::{Lifecycle, Private, set};
use crate::Client;
use crate::recovery::KeptDrift;
use crate::values::diff::differences;
use crate::values::plan::Planner;

/// A text or a number, as text. Anything else is too common a value to be traced to its source.
fn traceable(value: &Value) -> Option<String> {
    value.text().map(str::to_owned).or_else(|| value.as_i64().map(|number| number.to_string()))
}

impl<C: Client> Lifecycle<'_, C> {
    /// Tells the run that this object's plan has the platform's value in place of the configured one.
    pub(super) fn pass_on_drift(&self, place: &str, prior: &Value, config: &Value) {
        let (Some(configured), Some(kept)) = (traceable(config.at(place)), traceable(prior.at(place))) else { return };
        // If nothing reads the argument, the same change in another object is that object's own edit.
        let name = place.rsplit('.').next().unwrap_or_default();
        if self.run.configuration.as_ref().is_some_and(|facts| !facts.may_read(name)) {
            return;
        }
        self.run.keep_drift(KeptDrift { parent: traceable(&prior["id"]).unwrap_or_default(), configured, kept });
    }

    /// What has been kept in this run, and may be handed on to the object with this state.
    fn drift_of_parents(&self, state: &Value) -> Vec<KeptDrift> {
        let arguments =
            || self.attributes().iter().filter(|attribute| attribute.is_argument() && attribute.name != "id");
        let may_reach = |drift: &KeptDrift| {
            let is_child = arguments().any(|link| traceable(&state[link.name]).as_ref() == Some(&drift.parent));
            // Where a replacement is at stake, any object that has the same text may have taken it from there.
            is_child || arguments().any(|copy| copy.is_fixed() && state[copy.name].text() == Some(&drift.configured))
        };
        // A whole fleet can drift in the same way, and one note of each change is enough.
        let mut changes = BTreeSet::new();
        let mut found = self.run.kept_drift();
        found.retain(|drift| may_reach(drift) && changes.insert((drift.configured.clone(), drift.kept.clone())));
        found
    }

    pub fn note_parents_drift(&self, refreshed: &mut Stored) {
        let parents_drift = self.drift_of_parents(&refreshed.state);
        let private = Private::parse(&refreshed.private);
        if private.parents_drift != parents_drift {
            refreshed.private = Private { parents_drift, ..private }.to_bytes();
        }
    }

    /// Takes out of the configuration each change that only repeats a parent's drift, and gives a warning for it.
    pub(super) fn hold_back_parents_drift(
        &self,
        prior: &Value,
        config: &mut Value,
        private: &Private,
    ) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        // With -refresh=false, only the run knows.
        for drift in private.parents_drift.iter().chain(&self.drift_of_parents(prior)) {
            let wanted = Planner::PLAIN.object(self.attributes(), prior, config);
            for difference in differences(self.attributes(), prior, &wanted) {
                let place = self.settable_part(&difference.name, prior, config);
                let change = (traceable(prior.at(&place)), traceable(config.at(&place)));
                if change != (Some(drift.configured.clone()), Some(drift.kept.clone())) {
                    continue;
                }
                set(config, &place, prior.at(&place).clone());
                let summary = format!("{place} repeats a value that was changed outside this configuration");
                let detail = format!(
                    "That change was made to {}, and this one may only be a copy of it, so the {} is left as it is. \
                    To have it follow, write the new value into the configuration of that object.",
                    drift.parent,
                    self.declaration.subject(prior),
                );
                warnings.push(Diagnostic::warning(summary, detail).at(locate(self.attributes(), &place)));
            }
        }
        warnings
    }
}
