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
        let (Some(configured), Some(kept)) = (config.at(place).text(), prior.at(place).text()) else { return };
        let is_renamed = self.declaration.label_in(config) == Some(configured);
        // A child that knows its parent by name has the name that drifted.
        let Some(parent) = (if is_renamed { Some(configured) } else { prior["id"].text() }) else { return };
        self.run.keep_drift(KeptDrift { parent: parent.into(), configured: configured.into(), kept: kept.into() });
    }

    /// Notes in a refreshed object what the objects that it names have kept in this run.
    pub fn note_parents_drift(&self, refreshed: &mut Stored) {
        let others = refreshed.state.entries().filter(|(name, _)| !matches!(*name, "id" | "name"));
        let links: Vec<_> = others.filter_map(|(_, value)| value.text()).collect();
        let is_parent = |drift: &KeptDrift| links.contains(&drift.parent.as_str());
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
                    drift.parent,
                    self.declaration.subject(prior),
                );
                warnings.push(Diagnostic::warning(summary, detail).at(locate(self.attributes(), &place)));
            }
        }
        warnings
    }
}
