//! The two versions of the protocol, which differ here only in the names of some calls.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

/// Each renamed call, by its name in version 5 and in version 6.
const RENAMED: [(&str, &str); 6] = [
    ("GetSchema", "GetProviderSchema"),
    ("PrepareProviderConfig", "ValidateProviderConfig"),
    ("Configure", "ConfigureProvider"),
    ("ValidateResourceTypeConfig", "ValidateResourceConfig"),
    ("ValidateDataSourceConfig", "ValidateDataResourceConfig"),
    ("Stop", "StopProvider"),
];

/// The call at a path of either version, by its name in version 6.
pub(crate) fn method(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or_default();
    RENAMED.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| new)
}

impl Protocol {
    pub(crate) fn from_number(number: u8) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| *protocol as u8 == number)
    }

    /// The path of a call that is given by its name in version 6.
    pub(crate) fn path(self, method: &str) -> String {
        let name = RENAMED.iter().find(|(_, new)| self == Self::V5 && *new == method).map_or(method, |(old, _)| old);
        format!("/tfplugin{}.Provider/{name}", self as u8)
    }
}
