//! What a directory's configuration names, read without evaluating anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flotilla_engine::Kind;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use serde_json::{Map, Value as Json, json};

const TYPED_BLOCKS: [(&str, Kind); 5] = [
    ("resource", Kind::Resource),
    ("data", Kind::DataSource),
    ("ephemeral", Kind::Ephemeral),
    ("list", Kind::List),
    ("action", Kind::List),
];

/// The files of the root module, of its tests, and of every module that `init` has installed, each in the JSON syntax.
#[derive(Default)]
pub struct Configuration {
    root: Vec<Json>,
    others: Vec<Vec<Json>>,
}

impl Configuration {
    pub fn read(directory: &Path, data_directory: &Path, test_directory: Option<&str>) -> Result<Self> {
        let manifest = std::fs::read(data_directory.join("modules/modules.json")).unwrap_or_default();
        let manifest: Json = serde_json::from_slice(&manifest).unwrap_or_default();
        let modules = manifest["Modules"].as_array().into_iter().flatten().filter_map(|module| module["Dir"].as_str());
        let others: BTreeSet<_> =
            modules.chain(test_directory.or(Some("tests"))).filter(|module| *module != ".").collect();
        let others = others.into_iter().map(|module| read_module(&directory.join(module))).collect::<Result<_>>()?;
        Ok(Self { root: read_module(directory)?, others })
    }

    /// The root module's backend by its type, with its literal settings. `cloud` counts as a type.
    pub fn backend(&self) -> Option<(&str, &Json)> {
        let settings = || self.root.iter().flat_map(|file| blocks(&file["terraform"]));
        let backends = settings().flat_map(|settings| labelled(&settings["backend"]));
        let clouds = settings().flat_map(|settings| blocks(&settings["cloud"])).map(|cloud| ("cloud", cloud));
        // With an override file there can be two, and the remote one is the one to know of.
        backends.chain(clouds).min_by_key(|(kind, _)| *kind == "local")
    }

    pub fn is_empty(&self) -> bool {
        self.root.is_empty()
    }

    fn files(&self) -> impl Iterator<Item = &Json> {
        self.root.iter().chain(self.others.iter().flatten())
    }

    /// Every block that names a type, with the type and the block's body.
    pub fn typed_blocks(&self) -> impl Iterator<Item = (Kind, &str, &Json)> {
        // A check block can hold a data source.
        let scopes =
            self.files().flat_map(|file| [file].into_iter().chain(labelled(&file["check"]).map(|(_, check)| check)));
        scopes.flat_map(|scope| {
            TYPED_BLOCKS.into_iter().flat_map(move |(keyword, kind)| {
                labelled(&scope[keyword])
                    .flat_map(move |(name, named)| labelled(named).map(move |(_, body)| (kind, name, body)))
            })
        })
    }

    /// The types that only an `import` or a `moved` block may name.
    pub fn addressed_types(&self) -> impl Iterator<Item = &str> {
        let moves = self.files().flat_map(|file| blocks(&file["import"]).iter().chain(blocks(&file["moved"])));
        let addresses = moves.filter_map(|block| block["to"].as_str());
        addresses.filter_map(|address| address.trim_start_matches("${").split('[').next()?.rsplit('.').nth(1))
    }

    /// The names under which the root module has resources of this type.
    pub fn resource_names(&self, type_name: &str) -> impl Iterator<Item = &str> {
        let of_type =
            self.root.iter().flat_map(|file| labelled(&file["resource"])).filter(move |(name, _)| *name == type_name);
        of_type.flat_map(|(_, named)| labelled(named)).map(|(name, _)| name)
    }

    /// The bodies of the `provider` blocks with this name, the root module's first.
    pub fn provider_blocks(&self, name: &str) -> impl Iterator<Item = &Json> {
        self.files()
            .flat_map(|file| labelled(&file["provider"]))
            .filter(move |(label, _)| *label == name)
            .map(|(_, body)| body)
    }

    pub fn calls_functions_of(&self, provider: &str) -> bool {
        fn contains(json: &Json, words: &str) -> bool {
            match json {
                Json::String(text) => text.contains(words),
                Json::Array(items) => items.iter().any(|item| contains(item, words)),
                Json::Object(entries) => entries.values().any(|entry| contains(entry, words)),
                _ => false,
            }
        }
        self.files().any(|file| contains(file, &format!("provider::{provider}::")))
    }

    /// The source address of every provider that is required or used, as it is written.
    pub fn provider_sources(&self) -> BTreeSet<String> {
        let of_module = |files: &Vec<Json>| {
            let settings = files.iter().flat_map(|file| blocks(&file["terraform"]));
            let required = settings.flat_map(|settings| labelled(&settings["required_providers"]));
            let mut sources: BTreeMap<_, _> =
                required.map(|(name, entry)| (name, entry["source"].as_str().unwrap_or(name))).collect();
            let uses = ["provider", "resource", "data", "ephemeral"]
                .iter()
                .flat_map(|kind| files.iter().map(move |file| &file[kind]));
            for name in uses.flat_map(labelled).filter_map(|(label, _)| label.split('_').next()) {
                sources.entry(name).or_insert(name);
            }
            sources.into_values().filter(|source| *source != "terraform").map(str::to_owned).collect::<Vec<_>>()
        };
        [&self.root].into_iter().chain(&self.others).flat_map(of_module).collect()
    }
}

/// The JSON syntax lets any block be one object or a list of them.
pub fn blocks(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        _ => std::slice::from_ref(json),
    }
}

/// Each label at this level, with each thing under it.
pub fn labelled(json: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let entries = blocks(json).iter().filter_map(Json::as_object).flatten().filter(|(label, _)| *label != "//");
    entries.flat_map(|(label, under)| blocks(under).iter().map(move |block| (label.as_str(), block)))
}

fn read_module(directory: &Path) -> Result<Vec<Json>> {
    let paths = std::fs::read_dir(directory).into_iter().flatten().flatten().map(|file| file.path());
    let read = |path: PathBuf| {
        let parse = parser(path.file_name()?.to_str()?)?;
        let text = std::fs::read_to_string(&path).map_err(Into::into);
        Some(text.and_then(|text| parse(&text)).with_context(|| format!("cannot read {}", path.display())))
    };
    paths.filter_map(read).collect()
}

/// How to read a file with this name, if the CLI would read it.
fn parser(name: &str) -> Option<fn(&str) -> Result<Json>> {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    let is_module_file = [".tf", ".tofu"].iter().any(|ending| stem.ends_with(ending));
    let stem = stem.strip_suffix(".hcl").unwrap_or(stem);
    let is_auxiliary = [".tftest", ".tofutest", ".tfmock", ".tfquery"].iter().any(|ending| stem.ends_with(ending));
    if name.starts_with('.') || !(is_module_file || is_auxiliary) {
        None
    } else if name.ends_with(".json") {
        Some(|text| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?))
    } else {
        Some(parse_hcl)
    }
}

/// A file of the native syntax, in the JSON syntax.
pub fn parse_hcl(text: &str) -> Result<Json> {
    Ok(body_as_json(&text.trim_start_matches('\u{feff}').parse()?))
}

/// A block's body without whatever has to be evaluated, and whether that was all of it.
pub fn literals(body: &Json) -> (Json, bool) {
    let mut is_whole = true;
    let mut keep = |json: &Json| {
        let (literal, is_all) = literals(json);
        is_whole &= is_all;
        literal
    };
    let literal = match body {
        Json::String(text) if text.contains("${") => return (Json::Null, false),
        Json::Array(items) => items.iter().map(keep).collect(),
        Json::Object(entries) => entries.iter().map(|(name, entry)| (name.clone(), keep(entry))).collect(),
        other => other.clone(),
    };
    (literal, is_whole && body["dynamic"].is_null())
}

fn body_as_json(body: &Body) -> Json {
    let mut object = Map::new();
    for structure in body {
        match structure {
            Structure::Attribute(attribute) => {
                object.insert(attribute.key.as_str().to_owned(), expression_as_json(&attribute.value));
            }
            Structure::Block(block) => {
                let nested = block
                    .labels
                    .iter()
                    .rev()
                    .fold(body_as_json(&block.body), |inner, label| json!({label.as_str(): inner}));
                if let Json::Array(blocks) = object.entry(block.ident.as_str()).or_insert(json!([])) {
                    blocks.push(nested);
                }
            }
        }
    }
    object.into()
}

/// A literal as itself, and anything else as the JSON syntax has it: `"${…}"`.
fn expression_as_json(expression: &Expression) -> Json {
    match expression {
        Expression::Null(_) => Json::Null,
        Expression::Bool(flag) => (*flag.value()).into(),
        Expression::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Json::from),
        Expression::Array(items) => items.iter().map(expression_as_json).collect(),
        Expression::String(text) => text.as_str().into(),
        Expression::Object(entries) => {
            let key = |key: &ObjectKey| match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(name) => name.as_str().unwrap_or_default().to_owned(),
            };
            entries.iter().map(|(name, value)| (key(name), expression_as_json(value.expr()))).collect()
        }
        other => format!("${{{}}}", other.to_string().trim()).into(),
    }
}
