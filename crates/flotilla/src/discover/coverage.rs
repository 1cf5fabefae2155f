//! Saying where `discover` looked, and where it could not.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use flotilla_engine::schema::Declaration;
use flotilla_engine::{Account, Catalog, Listing, Platform, redact};

/// Of an account's sources, those that say where it is rather than who logs in.
const WHEREABOUTS: [&str; 4] = ["region", "account", "endpoint", "controller_url"];
/// Beyond this many, the places that were searched are only counted.
const MOST_PLACES: usize = 20;

pub struct Coverage<'a> {
    platform: &'a Platform,
    pub scope: Option<&'a str>,
    searched: BTreeSet<String>,
    /// Each place, with the kinds of object that may not be listed in it.
    skipped: BTreeMap<String, Vec<String>>,
    has_warnings: bool,
}

/// What `--scope` names on a platform that divides an account.
fn division(platform: &Platform) -> Option<&'static str> {
    match platform.name {
        "oci" => Some("compartment"),
        "dynamix" => Some("resource group"),
        "spotinst" => Some("Ocean cluster"),
        _ => None,
    }
}

fn print_row(label: &str, text: &str) {
    println!("  {label:15} {}", redact(text));
}

impl<'a> Coverage<'a> {
    pub fn new(platform: &'a Platform, scope: Option<&'a str>) -> Result<Self> {
        if scope.is_some() && division(platform).is_none() {
            bail!("--scope means nothing for {}, where discover lists all that the provider can see", platform.name);
        }
        Ok(Self { platform, scope, searched: BTreeSet::new(), skipped: BTreeMap::new(), has_warnings: false })
    }

    pub fn add(&mut self, declaration: &Declaration, listing: &Listing) {
        self.searched.extend(listing.searched.iter().cloned());
        for place in &listing.skipped {
            self.skipped.entry(place.clone()).or_default().push(format!("{}s", declaration.noun));
        }
        self.has_warnings |= !listing.warnings.is_empty();
    }

    /// Whether something may exist that the search could not see.
    pub fn has_gaps(&self) -> bool {
        self.has_warnings || !self.skipped.is_empty()
    }

    /// Comes before the search, so that a failure too says where it happened.
    pub fn print_account(&self, account: &dyn Account) {
        println!("Looking in {}:", self.platform.title);
        for (name, source) in account.sources() {
            if WHEREABOUTS.contains(&name) {
                print_row(name, &source);
            }
        }
    }

    /// Fails if no place at all could be read.
    pub fn print_places(&self, catalog: &dyn Catalog) -> Result<()> {
        let division = division(self.platform).unwrap_or_default();
        for place in self.searched.iter().take(MOST_PLACES) {
            print_row(division, place);
        }
        if self.searched.len() > MOST_PLACES {
            print_row("", &format!("and {} more", self.searched.len() - MOST_PLACES));
        }
        for (place, kinds) in &self.skipped {
            print_row("skipped", &format!("{division} {place}: no permission to list {}", kinds.join(", ")));
        }
        if self.searched.is_empty() {
            if !self.skipped.is_empty() {
                bail!("no {division} could be read; check its id, and what these credentials may inspect");
            }
            if let Some(scope) = self.scope {
                print_row(division, scope);
            }
        }
        if let Some(region) = catalog.settings().iter().find(|setting| setting.name == "region") {
            let variable = region.variables.first().map(|name| format!(", or {name}")).unwrap_or_default();
            println!("To look in another region, set region in the provider block{variable}.");
        }
        println!();
        Ok(())
    }
}
