//! `flotilla discover`.

mod coverage;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use flotilla_engine::hcl::{Expressions, import_block, quoted, resource_block, type_constraint};
use flotilla_engine::schema::{Attribute, Declaration, Mode};
use flotilla_engine::{Account, Catalog, Id, Kind, Platform, Value};
use flotilla_plugin::{Diagnostic, Listed};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::site::{NOT_EVALUATED, Site};
use crate::table::print_table;
use coverage::Coverage;

/// How many objects are asked about at once.
const WIDTH: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_parser = crate::platforms::parser())]
    platform: &'static Platform,
    /// Look only in this compartment and below it (oci), resource group (dynamix) or Ocean cluster (spotinst)
    #[arg(long, visible_alias = "compartment-id", value_name = "ID")]
    scope: Option<String>,
    /// The file to write, which must not exist [default: discovered_PLATFORM.tf]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Look in this directory's sandbox
    #[arg(long)]
    sandbox: bool,
}

struct Found<'a> {
    declaration: &'a Declaration,
    /// Its name in the configuration.
    name: String,
    object: Listed,
}

impl Found<'_> {
    fn address(&self) -> String {
        format!("{}.{}", self.declaration.name, self.name)
    }
}

pub async fn discover(arguments: Arguments) -> Result<()> {
    let platform = arguments.platform;
    let out = arguments.out.unwrap_or_else(|| format!("discovered_{}.tf", platform.name).into());
    if out.exists() {
        bail!("{} exists, and discover overwrites nothing; move it, or name another file with --out", out.display());
    }
    let mut coverage = Coverage::new(platform, arguments.scope.as_deref())?;
    let site = Site::open(arguments.sandbox)?;
    let catalog = (platform.build)();
    let account = open_account(&site, platform, &catalog)?;
    coverage.print_account(&*account);
    let outcome = find(&site, &*catalog, &*account, &mut coverage).await?;
    coverage.print_places(&*catalog)?;

    let Outcome { found, in_state } = outcome;
    if found.is_empty() {
        let place = if coverage.has_gaps() { "in what could be read" } else { "there" };
        if in_state == 0 {
            println!("Nothing of a type that Flotilla manages exists {place}, so no file was written.");
        } else {
            println!("The state already has all that exists {place} ({}), so no file was written.", objects(in_state));
        }
        return Ok(());
    }
    let questions = found.iter().map(|found| account.moved_by_others(found.declaration.name, &found.object.state));
    let moved: Vec<_> = stream::iter(questions).buffered(WIDTH).try_collect().await.map_err(failure)?;

    let mut sections = if site.uses(platform) { Vec::new() } else { preamble(&site, platform, &*catalog) };
    let (mut variables, mut variable_names) = (Vec::new(), BTreeSet::new());
    for (object, moved) in found.iter().zip(moved) {
        sections.push(import_block(&object.address(), &object.object.import_id));
        let mut links = Links { object, all: &found, variables: &mut variables, variable_names: &mut variable_names };
        sections.push(resource_block(object.declaration, &object.name, &object.object.state, moved, &mut links));
    }
    let variable_count = variables.len();
    let text = [sections, variables].concat().join("\n\n") + "\n";
    let write = || std::fs::File::create_new(&out)?.write_all(text.as_bytes());
    write().with_context(|| format!("cannot write {}", out.display()))?;

    print_table(["ADDRESS", "ID"], found.iter().map(|found| [found.address(), found.object.import_id.clone()]));
    if in_state > 0 {
        println!("\nLeft out {} that the state already has.", objects(in_state));
    }
    // A module may have only one such block, and discover edits no file.
    if !site.uses(platform) && site.configuration.has_required_providers() {
        println!("\nAdd this to your required_providers block: {}", requirement(platform));
    }
    let first = if variable_count > 0 {
        format!("Give its {variable_count} variables their values, then plan")
    } else {
        "Plan".into()
    };
    println!("\nWrote {}. {first}: it should import these and change nothing.", out.display());
    Ok(())
}

fn objects(count: usize) -> String {
    if count == 1 { "1 object".into() } else { format!("{count} objects") }
}

fn failure(diagnostic: Diagnostic) -> anyhow::Error {
    anyhow!("{}. {}", diagnostic.summary, diagnostic.detail)
}

fn print_warnings(warnings: &[Diagnostic]) {
    for warning in warnings {
        eprintln!("flotilla: {}. {}", warning.summary, warning.detail);
    }
}

fn open_account(site: &Site, platform: &Platform, catalog: &Arc<dyn Catalog>) -> Result<Box<dyn Account>> {
    let (block, is_literal) = site.provider_block(platform);
    if !is_literal {
        eprintln!("flotilla: {NOT_EVALUATED}");
    }
    let (account, warnings) = catalog.clone().open(site.run.clone(), &block)?;
    print_warnings(&warnings);
    Ok(account)
}

#[derive(Default)]
struct Outcome<'a> {
    /// The objects that the state lacks.
    found: Vec<Found<'a>>,
    /// How many others there are.
    in_state: usize,
}

async fn find<'a>(
    site: &Site,
    catalog: &'a dyn Catalog,
    account: &dyn Account,
    coverage: &mut Coverage<'_>,
) -> Result<Outcome<'a>> {
    let unreadable = "cannot read the state, to leave out what it has; run init first";
    let state = if site.configuration.is_empty() {
        Default::default()
    } else {
        site.run.saved_state().await.context(unreadable)?
    };
    let mut declarations = catalog.declarations();
    declarations.retain(|(kind, _)| *kind == Kind::Resource);
    let searches = declarations.iter().map(|(_, declaration)| account.search(declaration.name, coverage.scope));
    let listings = try_join_all(searches).await.map_err(failure)?;

    let mut outcome = Outcome::default();
    for ((_, declaration), listing) in declarations.into_iter().zip(listings) {
        print_warnings(&listing.warnings);
        coverage.add(declaration, &listing);
        let mut taken: BTreeSet<_> = site.configuration.resource_names(declaration.name).map(str::to_owned).collect();
        for object in listing.objects {
            if state.holds(declaration.name, &Id::new(object.state["id"].as_str().unwrap_or_default())) {
                outcome.in_state += 1;
            } else {
                let name = free_name(&object.name, declaration.noun, &mut taken);
                outcome.found.push(Found { declaration, name, object });
            }
        }
    }
    Ok(outcome)
}

/// An identifier that resembles the object's name.
fn free_name(name: &str, noun: &str, taken: &mut BTreeSet<String>) -> String {
    let words = |text: &str| {
        text.split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("_")
    };
    let stem = Some(words(name))
        .filter(|stem| stem.starts_with(char::is_alphabetic))
        .unwrap_or_else(|| words(&format!("{noun} {name}")));
    let stem = stem.to_lowercase();
    let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}

fn requirement(platform: &Platform) -> String {
    format!("{} = {{ source = \"{}\" }}", platform.name, platform.sources.first().unwrap_or(&""))
}

/// What a directory that does not use the platform yet needs first.
fn preamble(site: &Site, platform: &Platform, catalog: &dyn Catalog) -> Vec<String> {
    let mut sections = Vec::new();
    if !site.configuration.has_required_providers() {
        sections.push(format!("terraform {{\n  required_providers {{\n    {}\n  }}\n}}", requirement(platform)));
    }
    let required = catalog.settings().iter().filter(|setting| setting.mode == Mode::Required && !setting.is_sensitive);
    let assign = |setting: &Attribute| {
        let value = setting.variables.iter().find_map(|name| site.run.environment.variable(name)).unwrap_or_default();
        format!("  {} = {}\n", setting.name, quoted(value))
    };
    let assignments: String = required.map(assign).collect();
    sections.extend((!assignments.is_empty()).then(|| format!("provider \"{}\" {{\n{assignments}}}", platform.name)));
    sections
}

struct Links<'a> {
    object: &'a Found<'a>,
    all: &'a [Found<'a>],
    variables: &'a mut Vec<String>,
    variable_names: &'a mut BTreeSet<String>,
}

impl Expressions for Links<'_> {
    /// A child names its parent by the parent's id, by an attribute that both have, or by the parent's name.
    fn reference(&self, attribute: &Attribute, value: &Value) -> Option<String> {
        let link = |parent: &Found<'_>| {
            let is_result =
                parent.declaration.attribute(attribute.name).is_some_and(|same| same.mode == Mode::Computed);
            let is_named_for =
                parent.declaration.name.split_once('_').is_some_and(|(_, noun)| noun.starts_with(attribute.name));
            let is_id = attribute.name.ends_with("_id");
            let is_own_id =
                is_id && is_result && value.to_json().to_string().trim_matches('"') == parent.object.import_id;
            let mut fields =
                [("id", is_id || is_named_for), (attribute.name, is_own_id), ("name", is_named_for)].into_iter();
            let (field, _) = fields
                .find(|(field, applies)| *applies && parent.object.state[*field] == *value && !value.is_null())?;
            Some(format!("{}.{field}", parent.address()))
        };
        let others = self.all.iter().filter(|other| other.declaration.name != self.object.declaration.name);
        let links: Vec<_> = others.filter_map(link).take(2).collect();
        <[String; 1]>::try_from(links).ok().map(|[only]| only)
    }

    fn variable(&mut self, attribute: &Attribute) -> String {
        let name = free_name(&format!("{} {}", self.object.name, attribute.name), "", self.variable_names);
        let sensitive = if attribute.is_sensitive { "\n  sensitive   = true" } else { "" };
        let (description, constraint) = (quoted(attribute.description), type_constraint(&attribute.shape));
        self.variables.push(format!(
            "variable \"{name}\" {{\n  description = {description}\n  type        = {constraint}{sensitive}\n}}"
        ));
        format!("var.{name}")
    }
}
