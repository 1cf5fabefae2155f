//! The platforms, and the provider addresses that stand for them.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flotilla_engine::Platform;

use crate::cli::Flavor;

pub const PLATFORMS: &[Platform] = &[
    flotilla_oci::PLATFORM,
    flotilla_spotinst::PLATFORM,
    flotilla_dynamix::PLATFORM,
    flotilla_nirmata::PLATFORM,
    flotilla_alicloud::PLATFORM,
];

/// The host and namespace under which `flotilla install` puts each provider.
pub const INSTALLED_NAMESPACE: &str = "flotilla.internal/providers";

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

/// Every address under which either CLI may look for a platform's vendor.
pub fn vendor_addresses(platform: &Platform) -> impl Iterator<Item = String> {
    platform.sources.iter().flat_map(|source| Flavor::ALL.map(|flavor| address(source, flavor)))
}

/// The platform whose vendor has this full address.
pub fn of_vendor(address: &str) -> Option<&'static Platform> {
    of_source(address).filter(|platform| vendor_addresses(platform).any(|known| known == address))
}

/// The address under which `flotilla install` puts a platform's provider.
pub fn installed_address(platform: &Platform) -> String {
    format!("{INSTALLED_NAMESPACE}/{}", platform.name)
}

/// The full address that a CLI takes a source address for.
pub fn address(source: &str, flavor: Flavor) -> String {
    match source.matches('/').count() {
        0 => address(&format!("hashicorp/{source}"), flavor),
        1 => format!("{}/{}", flavor.registry(), source.to_lowercase()),
        _ => source.to_lowercase(),
    }
}
