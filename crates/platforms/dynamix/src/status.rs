//! What a cluster's `status` and `techStatus` mean.

use flotilla_engine::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Recorded, but not built: for a moment at first, and for good if the build fails.
    Modeled,
    Creating,
    Created,
    Enabling,
    Enabled,
    Disabling,
    Disabled,
    Deleting,
    /// In the recycle bin.
    Deleted,
    Restoring,
    Destroying,
    Destroyed,
    /// Something that a later release has added.
    Other,
}

use Status::*;

impl Status {
    pub fn named(name: Option<&str>) -> Self {
        match name.unwrap_or_default() {
            "MODELED" => Modeled,
            "CREATING" => Creating,
            "CREATED" => Created,
            "ENABLING" => Enabling,
            "ENABLED" => Enabled,
            "DISABLING" => Disabling,
            "DISABLED" => Disabled,
            "DELETING" => Deleting,
            "DELETED" => Deleted,
            "RESTORING" => Restoring,
            "DESTROYING" => Destroying,
            "DESTROYED" => Destroyed,
            _ => Other,
        }
    }

    pub fn of(record: &Json) -> Self {
        Self::named(record["status"].as_str())
    }

    /// It ends by itself.
    pub fn is_passing(self) -> bool {
        matches!(self, Creating | Enabling | Disabling | Deleting | Restoring | Destroying)
    }

    /// In the recycle bin, or on its way there.
    pub fn is_binned(self) -> bool {
        matches!(self, Deleting | Deleted)
    }

    pub fn is_removed(self) -> bool {
        self.is_binned() || matches!(self, Destroying | Destroyed)
    }

    /// Its nodes and its load balancer exist, so the record's account of them can be believed.
    pub fn is_whole(self) -> bool {
        !self.is_removed() && !matches!(self, Modeled | Creating | Restoring)
    }

    /// Whether it is enabled once it has settled. `None` if the status does not say.
    pub fn is_enabled(self) -> Option<bool> {
        match self {
            Created | Enabling | Enabled => Some(true),
            Disabling | Disabled | Deleting | Deleted | Restoring => Some(false),
            Modeled | Creating | Destroying | Destroyed | Other => None,
        }
    }
}

/// Whether it is started once it has settled. `None` if the record does not say.
pub fn is_started(record: &Json) -> Option<bool> {
    match record["techStatus"].as_str()? {
        "STARTED" | "STARTING" => Some(true),
        "STOPPED" | "STOPPING" => Some(false),
        _ => None,
    }
}

pub fn is_running(record: &Json) -> bool {
    matches!(Status::of(record), Created | Enabled) && record["techStatus"] == "STARTED"
}

/// Whether a cluster or a node is between two statuses.
pub fn is_in_motion(record: &Json) -> bool {
    Status::of(record).is_passing()
        || matches!(record["techStatus"].as_str(), Some("STARTING" | "STOPPING" | "SCHEDULED"))
}

/// Such as "ENABLED and STOPPED".
pub fn in_words(record: &Json) -> String {
    let statuses = ["status", "techStatus"].into_iter().filter_map(|field| record[field].as_str());
    statuses.filter(|status| !status.is_empty()).collect::<Vec<_>>().join(" and ")
}
