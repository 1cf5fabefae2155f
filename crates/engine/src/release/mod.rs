//! Serving Flotilla's types in the layout of the vendor's release that a lock file names.
//!
//! The plain CLI reads a state or a saved plan with that release's schema, and fails on an attribute too many or too
//! few. So the CLI is shown the release's attributes, and values are converted at the engine's edge:
//!
//! | An attribute that | Is |
//! |---|---|
//! | Only Flotilla has | Hidden, unless it is in use |
//! | Only the release has | Carried along. If it is in use, the type stays with the vendor |
//! | Both have | Converted to the release's type, and left unset where the release would plan its value away |

mod convert;
mod fit;
mod fitted;
mod remembered;
mod saved_plans;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use convert::Answer;
pub use fit::{Fit, Misfit, Usage};
pub(crate) use fitted::Fitted;
use flotilla_plugin::{Kind, PlannedUpdate};

/// What of a platform Flotilla serves beside a vendor's release, and in which layout.
#[derive(Default)]
pub struct Release {
    /// The provider block has no name.
    pub fits: BTreeMap<(Kind, &'static str), Fit>,
    /// The resource types that have a list resource.
    pub listed: BTreeSet<&'static str>,
    /// The resource types that have an identity.
    pub identities: BTreeMap<&'static str, Identity>,
    /// The command saves a plan or applies a saved one.
    pub has_saved_plan: bool,
    /// The updates of the saved plan that is being applied.
    pub approved: Arc<[PlannedUpdate]>,
}

impl Release {
    pub(crate) fn fit(&self, kind: Kind, name: &str) -> Option<&Fit> {
        self.fits.iter().find(|(served, _)| **served == (kind, name)).map(|(_, fit)| fit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// For imports and lists. The release has none, so state holds it only from an import until the next refresh.
    Accepted,
    /// The release has the same, so state holds it.
    Stored,
}
