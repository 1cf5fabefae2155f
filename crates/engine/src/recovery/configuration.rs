//! What a plan may need to know of the whole configuration, of which a provider is shown one block at a time.

/// The first question reads the configuration, so ask only where the answer matters.
pub trait ConfigurationFacts: Send + Sync {
    /// Whether a block of this type has `replace_triggered_by`.
    fn has_replace_trigger(&self, type_name: &str) -> bool;

    /// Whether an expression may read an attribute of this name, from any object.
    fn may_read(&self, attribute: &str) -> bool;
}
