//! The reference pages, which follow from the declarations. `UPDATE_REFERENCE=1` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use flotilla::platforms::PLATFORMS;
use flotilla_engine::hcl::import_block;
use flotilla_engine::schema::{Attribute, Declaration, Effect, Mode};
use flotilla_engine::{Kind, Platform};
use flotilla_testkit::tools;

const NOTICE: &str = "<!-- Generated from the declarations: UPDATE_REFERENCE=1 scripts/test --test docs -->";

#[test]
fn the_reference_pages_are_current() {
    let root = tools::repository().join("docs/reference");
    let pages: BTreeMap<_, _> = PLATFORMS.iter().flat_map(pages).map(|(path, text)| (root.join(path), text)).collect();
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        let _ = fs::remove_dir_all(&root);
        for (path, text) in &pages {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
    }
    let found = files(&root);
    let stale: Vec<_> = pages.keys().chain(found.keys()).filter(|path| pages.get(*path) != found.get(*path)).collect();
    assert!(stale.is_empty(), "run UPDATE_REFERENCE=1 scripts/test --test docs, for {stale:#?}");
}

fn files(directory: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(
            |path| {
                if path.is_dir() { files(&path) } else { [(path.clone(), fs::read_to_string(path).unwrap())].into() }
            },
        )
        .collect()
}

fn pages(platform: &Platform) -> Vec<(String, String)> {
    let (catalog, name) = ((platform.build)(), platform.name);
    let (mut pages, mut links) = (Vec::new(), String::new());
    for (kind, declaration) in catalog.declarations() {
        let (folder, title) = match kind {
            Kind::Resource => ("resources", "Resource"),
            Kind::DataSource => ("data-sources", "Data Source"),
            _ => ("ephemeral-resources", "Ephemeral Resource"),
        };
        let path = format!("{folder}/{}.md", declaration.name.strip_prefix(&format!("{name}_")).unwrap());
        links += &format!("| [`{}`]({path}) | {title} |\n", declaration.name);
        pages.push((format!("{name}/{path}"), type_page(declaration, kind, title)));
    }
    let about =
        format!("{}, in place of `{}`. [Set-up](../../platforms/{name}.md).", platform.title, platform.sources[0]);
    let settings = section("Schema", "", catalog.settings(), None);
    pages.push((
        format!("{name}/index.md"),
        format!("{}{about}\n\n| Type | Kind |\n|---|---|\n{links}{settings}", head(&format!("{name} Provider"))),
    ));
    pages
}

fn head(title: &str) -> String {
    format!("---\npage_title: \"{title}\"\n---\n{NOTICE}\n\n# {title}\n\n")
}

fn type_page(declaration: &Declaration, kind: Kind, title: &str) -> String {
    let mut page = format!("{}{}\n", head(&format!("{} ({title})", declaration.name)), declaration.description);
    page.extend(declaration.deprecation.map(|advice| format!("\n**Deprecated.** {advice}\n")));
    let resource = Some(declaration).filter(|_| kind == Kind::Resource);
    page += &section("Schema", "", &declaration.attributes, resource);
    let form = resource.and_then(|resource| resource.import_id);
    page.extend(form.map(|form| {
        format!("\n## Import\n\n```terraform\n{}\n```\n", import_block(&format!("{}.example", declaration.name), form))
    }));
    page
}

/// The attributes of one block by mode, followed by the sections of the blocks inside it.
fn section(title: &str, prefix: &str, attributes: &[Attribute], resource: Option<&Declaration>) -> String {
    let mut sorted: Vec<_> = attributes.iter().collect();
    sorted.sort_by_key(|attribute| attribute.name);
    let mut text = format!("\n## {title}\n");
    let groups: [(&str, &[Mode]); 3] = [
        ("Required", &[Mode::Required]),
        ("Optional", &[Mode::Optional, Mode::OptionalComputed]),
        ("Read-Only", &[Mode::Computed]),
    ];
    for (heading, modes) in groups {
        let lines: String = sorted
            .iter()
            .filter(|attribute| modes.contains(&attribute.mode))
            .map(|attribute| line(attribute, prefix, resource))
            .collect();
        text.extend((!lines.is_empty()).then(|| format!("\n### {heading}\n\n{lines}")));
    }
    for (name, members) in sorted.iter().filter_map(|attribute| Some((attribute.name, attribute.shape.members()?))) {
        text +=
            &section(&format!("Nested Schema for `{prefix}{name}`"), &format!("{prefix}{name}."), members, resource);
    }
    text
}

fn line(attribute: &Attribute, prefix: &str, resource: Option<&Declaration>) -> String {
    let shape = match (attribute.is_block, attribute.is_single || attribute.name == "timeouts") {
        (true, true) => "block".to_owned(),
        (true, false) => "blocks".to_owned(),
        _ => attribute.shape.describe(),
    };
    let effect = attribute.effect.filter(|_| resource.is_some() && attribute.removal.is_none());
    let remarks = [
        attribute.declared_default().map(|default| format!("Default: `{}`.", default.to_json())),
        resource
            .filter(|_| prefix == "timeouts.")
            .and_then(|resource| resource.default_minutes(attribute.name))
            .map(|minutes| format!("Default: `{minutes}m`.")),
        (!attribute.variables.is_empty()).then(|| format!("Environment: `{}`.", attribute.variables.join("`, `"))),
        effect.and_then(|effect| match effect {
            Effect::Replace => Some("A change replaces the object.".into()),
            Effect::ReplaceOnceSet => Some("Once it is set, a change replaces the object.".into()),
            Effect::Refuse(reason) => Some(format!("A change is refused: {reason}")),
            Effect::Ignored(reason) => Some(format!("A change only warns: {reason}")),
            Effect::Update | Effect::StateOnly => None,
        }),
        attribute.deprecation.map(|advice| format!("**Deprecated.** {advice}")),
        attribute.removal.map(|advice| format!("**Removed.** {advice}")),
    ];
    let remarks: String = remarks.into_iter().flatten().map(|remark| format!(" {remark}")).collect();
    let sensitive = if attribute.is_sensitive { ", sensitive" } else { "" };
    format!("- `{}` ({shape}{sensitive}) {}{remarks}\n", attribute.name, attribute.description)
}
