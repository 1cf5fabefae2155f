//! The platforms, and the provider addresses that stand for them.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flotilla_engine::Platform;

pub const PLATFORMS: &[Platform] = &[
    flotilla_oci::PLATFORM,
    flotilla_spotinst::PLATFORM,
    flotilla_dynamix::PLATFORM,
    flotilla_nirmata::PLATFORM,
    flotilla_alicloud::PLATFORM,
];

/// The host and namespace under which `flotilla install` puts each provider.
pub const INSTALLED_NAMESPACE: &str = "flotilla.internal/providers";

/// The hosts that the two CLIs assume for a source address without one.
const REGISTRIES: [&str; 2] = ["registry.opentofu.org", "registry.terraform.io"];

pub fn named(name: &str) -> Option<&'static Platform> {
    PLATFORMS.iter().find(|platform| platform.name == name)
}

/// Reads a platform's name from the command line.
pub fn parser() -> impl TypedValueParser<Value = &'static Platform> {
    PossibleValuesParser::new(PLATFORMS.iter().map(|platform| platform.name))
        .try_map(|name| named(&name).ok_or("no such platform"))
}

/// The platform whose name ends a source address.
pub fn of_source(source: &str) -> Option<&'static Platform> {
    named(&source.rsplit('/').next()?.to_lowercase())
}

/// Every address under which the CLI may look for a platform's vendor.
pub fn vendor_addresses(platform: &Platform) -> impl Iterator<Item = String> {
    platform.sources.iter().flat_map(|source| addresses(source))
}

/// The full addresses that a source address can mean.
pub fn addresses(source: &str) -> Vec<String> {
    match source.matches('/').count() {
        0 => addresses(&format!("hashicorp/{source}")),
        1 => REGISTRIES.map(|registry| format!("{registry}/{}", source.to_lowercase())).into(),
        _ => vec![source.to_lowercase()],
    }
}
