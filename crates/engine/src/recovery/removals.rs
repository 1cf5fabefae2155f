//! What a command line asks to have destroyed, which the CLI does not tell a provider.
//!
//! Before a destroy or a `-replace`, the CLI plans the object as if it were to stay. An error there would block both.

use super::Run;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Removals {
    /// The command line cannot be seen.
    Unknown,
    Everything,
    /// The addresses given with `-replace`, if any.
    Replacing(Vec<String>),
}

/// What the command line means for one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prospect {
    /// It goes only if the plan says so.
    Stays,
    Destroyed,
    Replaced,
    Unknown,
}

impl Run {
    /// `id` is `None` for an object that does not exist yet.
    pub(crate) async fn prospect_of(&self, type_name: &str, id: Option<&str>) -> Prospect {
        let (addresses, id) = match (&self.removals, id) {
            (Removals::Everything, _) => return Prospect::Destroyed,
            (_, None) => return Prospect::Stays,
            (Removals::Unknown, _) => return Prospect::Unknown,
            (Removals::Replacing(addresses), Some(id)) => (addresses, id),
        };
        if !addresses.iter().any(|address| address.contains(type_name)) {
            return Prospect::Stays;
        }
        let Ok(state) = self.saved_state().await else { return Prospect::Unknown };
        let without_spaces = |address: &str| address.replace(char::is_whitespace, "");
        let named: Vec<_> = addresses.iter().map(|address| without_spaces(address)).collect();
        for resource in state.managed().filter(|resource| resource.type_name == type_name) {
            for instance in &resource.instances {
                let is_named = named.contains(&without_spaces(&resource.address_of(instance)));
                if is_named && instance.id().as_deref() == Some(id) {
                    return Prospect::Replaced;
                }
            }
        }
        Prospect::Stays
    }
}
