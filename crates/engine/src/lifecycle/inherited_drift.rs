//! Drift that one object keeps must not reach its children as an edit.
//!
//! A pool may say `compartment_id = cluster.compartment_id`. If the cluster is moved and its plan keeps that, the CLI
//! hands the pool the new value as if it had been written. So the cluster's plan tells the run what it has kept. The
//! pool's refresh, which comes later, copies that into its private bytes, where it is still found when the CLI plans
//! again during the apply.

use flotilla_plugin::{Diagnostic, Stored, Value};

use super::review::locate;
use super::{Lifecycle, Private, set};
use crate::Client;
use crate::recovery::KeptDrift;
use crate::values::diff::differences;
use crate::values::plan::Planner;

impl<C: Client> Lifecycle<'_, C> {
    /// Tells the run that this object's plan has the platform's value in place of the configured one.
    pub(super) fn pass_on_drift(&self, place: &str, prior: &Value, config: &Value) {
        if let (Some(id), Some(configured), Some(kept)) =
            (prior["id"].text(), config.at(place).text(), prior.at(place).text())
        {
            self.run.keep_drift(KeptDrift { id: id.into(), configured: configured.into(), kept: kept.into() });
        }
    }

    /// Notes in a refreshed object what the objects that it names have kept in this run.
    pub fn note_parents_drift(&self, refreshed: &mut Stored) {
        let is_parent = |drift: &KeptDrift| {
            refreshed.state.entries().any(|(name, value)| name != "id" && value.text() == Some(&drift.id))
        };
        let parents_drift: Vec<_> = self.run.kept_drift().into_iter().filter(is_parent).collect();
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
        for drift in &private.parents_drift {
            let wanted = Planner::PLAIN.object(self.attributes(), prior, config);
            for difference in differences(self.attributes(), prior, &wanted) {
                let place = self.settable_part(&difference.name, prior, config);
                if prior.at(&place).text() != Some(&drift.configured) || config.at(&place).text() != Some(&drift.kept) {
                    continue;
                }
                set(config, &place, prior.at(&place).clone());
                let summary = format!("{place} repeats a value that was changed outside this configuration");
                let detail = format!(
                    "That change was made to {}, and the {} is left as it is. To have it follow, write the new value \
                    into the configuration of that object.",
                    drift.id,
                    self.declaration.subject(prior),
                );
                warnings.push(Diagnostic::warning(summary, detail).at(locate(self.attributes(), &place)));
            }
        }
        warnings
    }
}
