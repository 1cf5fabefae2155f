//! Which provider addresses Flotilla answers for. Only those in use, since Terraform's `init` warns of each.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::survey::{State, Survey};
use super::vendor::Lock;
use crate::cli::{Flavor, Invocation};
use crate::platforms::{self, PLATFORMS};

/// Full addresses, such as `registry.opentofu.org/oracle/oci`.
pub type Addresses = BTreeSet<String>;

/// Where `init` notes the addresses that it installed nothing for. The lock file has the others, so between them they
/// cover a remote state without its being fetched.
fn notes_path(invocation: &Invocation) -> PathBuf {
    invocation.environment().data_directory().join("flotilla-providers")
}

pub fn note_uninstalled(invocation: &Invocation, addresses: &Addresses) {
    // Without the note, the CLI at worst asks for another init.
    let _ = std::fs::write(notes_path(invocation), Vec::from_iter(addresses.clone()).join("\n"));
}

/// The platforms' addresses that a command may ask for.
pub fn in_use(invocation: &Invocation, survey: &Survey, lock: &Lock, is_sandbox: bool) -> Addresses {
    // A launcher may start the other CLI, and the sandbox must not miss an address because a program was renamed.
    let flavors: &[Flavor] =
        if invocation.program.is_launcher || is_sandbox { &Flavor::ALL } else { &[invocation.program.flavor] };
    let mut sources = survey.configuration.provider_sources();
    for address in survey.state.all_resources().flat_map(|resource| resource.provider_addresses()) {
        sources.insert(address.to_owned());
        // OpenTofu takes over a state of Terraform's under its own registry.
        sources.extend(address.strip_prefix("registry.terraform.io/").filter(|_| !lock.has(address)).map(Into::into));
    }
    sources.extend(lock.addresses().map(str::to_owned));
    if let State::NotAsked = survey.state {
        let noted = std::fs::read_to_string(notes_path(invocation)).unwrap_or_default();
        sources.extend(noted.lines().map(str::to_owned));
    }
    let configuration = &survey.configuration;
    // With a lock file, a module's provider that it lacks is one for the CLI to install.
    let may_be_more = configuration.has_missing_modules && (is_sandbox || lock.is_empty());
    if may_be_more || configuration.is_empty() || !configuration.doubts.is_empty() {
        for platform in PLATFORMS {
            sources.extend(platform.sources.iter().map(|source| source.to_string()));
            sources.insert(platforms::installed_address(platform));
        }
    }
    let addresses = sources.iter().flat_map(|source| flavors.iter().map(|flavor| platforms::address(source, *flavor)));
    addresses.filter(|address| is_served(address, is_sandbox)).collect()
}

/// The sandbox also stands in for a platform's provider from any other source, such as a mirror.
fn is_served(address: &str, is_sandbox: bool) -> bool {
    let Some(platform) = platforms::of_source(address) else { return false };
    is_sandbox || platforms::of_vendor(address).is_some() || address == platforms::installed_address(platform)
}
