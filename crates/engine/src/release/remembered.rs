//! Hidden attributes that the engine cannot do without. See [`Attribute::shown_by`].

use flotilla_plugin::{Stored, Value};

use super::Fit;
use crate::lifecycle::Private;
use crate::schema::{Attribute, find};

/// The key among the private notes.
fn key(attribute: &Attribute) -> String {
    format!("hidden.{}", attribute.name)
}

impl Fit {
    fn is_hidden(&self, attribute: &Attribute) -> bool {
        find(&self.shown, attribute.name).is_none()
    }

    /// Puts back into a state of Flotilla's layout what the private bytes have kept.
    pub(crate) fn recall(&self, state: &mut Value, private: &[u8]) {
        for attribute in &self.remembered {
            let kept = Private::parse(private).notes.remove(&key(attribute));
            if let (Some(kept), Some(place)) = (kept, state.at_mut(attribute.name)) {
                *place = Value::from(&kept);
            }
        }
    }

    /// Keeps in the private bytes what is about to be hidden.
    pub(crate) fn remember(&self, stored: &mut Stored) {
        for attribute in &self.remembered {
            let before = Private::parse(&stored.private);
            let mut private = before.clone();
            let value = &stored.state[attribute.name];
            if self.is_hidden(attribute) && !value.is_null() {
                private.notes.insert(key(attribute), value.to_json());
            } else {
                private.notes.remove(&key(attribute));
            }
            if private != before {
                stored.private = private.to_bytes();
            }
        }
    }

    /// The CLI applies a plan only if it can see a difference, so a hidden one needs a stand-in.
    pub(crate) fn show_hidden_change(&self, own_prior: &Value, planned: &mut Value) {
        for attribute in self.remembered.iter().filter(|_| !own_prior.is_null()) {
            if self.is_hidden(attribute)
                && own_prior[attribute.name] != planned[attribute.name]
                && let Some(stand_in) = attribute.shown_by.and_then(|path| planned.at_mut(path))
            {
                *stand_in = Value::Unknown;
            }
        }
    }

    /// Undoes [`Fit::show_hidden_change`].
    pub(crate) fn restore_stand_ins(&self, planned: &mut Value, config: &Value) {
        for path in self.remembered.iter().filter_map(|attribute| attribute.shown_by) {
            if let Some(stand_in) = planned.at_mut(path).filter(|value| value.is_unknown()) {
                *stand_in = config.at(path).clone();
            }
        }
    }
}
