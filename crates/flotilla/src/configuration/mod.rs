//! What a configuration names, read without evaluating anything.
//!
//! Judging a configuration is the CLI's job. A file that cannot be read here is only a [`Doubt`].

pub mod constraints;
mod files;
mod json;
mod module;
mod native;
pub mod references;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

pub use files::Location;
use flotilla_engine::{Kind, Platform};
use module::{Module, Requirement};
use serde_json::Value as Json;

use crate::platforms;

/// The keywords of the blocks that name a type. An action counts as a list.
const TYPED_BLOCKS: [(&str, Kind); 5] = [
    ("resource", Kind::Resource),
    ("data", Kind::DataSource),
    ("ephemeral", Kind::Ephemeral),
    ("list", Kind::List),
    ("action", Kind::List),
];

/// The root module with its tests, and every module that they call.
#[derive(Default)]
pub struct Configuration {
    root: Module,
    others: Vec<Module>,
    pub doubts: Vec<Doubt>,
    /// Some module is called that `init` has not fetched yet.
    pub has_missing_modules: bool,
}

/// A file that could not be read.
pub struct Doubt {
    pub reason: String,
    pub may_set_backend: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Unreadable {
    line: usize,
    problem: &'static str,
}

impl Unreadable {
    fn at(line: usize, problem: &'static str) -> Self {
        Self { line, problem }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.problem)
    }
}

/// A file of either syntax, as the JSON syntax has it. The CLI allows a comment to be in any encoding.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Json, Unreadable> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    if path.extension().is_some_and(|extension| extension == "json") { json::parse(text) } else { native::parse(text) }
}

impl Configuration {
    fn modules(&self) -> impl Iterator<Item = &Module> {
        [&self.root].into_iter().chain(&self.others)
    }

    /// The root module's backend by its type, with its literal settings. `cloud` counts as a type.
    pub fn backend(&self) -> Option<(&str, &Json)> {
        let settings = || self.root.unlabelled("terraform");
        let backends = settings().flat_map(|settings| labelled(&settings["backend"]));
        let clouds = settings().flat_map(|settings| blocks(&settings["cloud"])).map(|cloud| ("cloud", cloud));
        // With an override file there can be two, and the remote one is the one to know of.
        backends.chain(clouds).min_by_key(|(kind, _)| *kind == "local")
    }

    pub fn is_empty(&self) -> bool {
        self.root.files.is_empty() && self.doubts.is_empty()
    }

    pub fn has_required_providers(&self) -> bool {
        self.root.unlabelled("terraform").any(|settings| !settings["required_providers"].is_null())
    }

    /// Every block that names a type, with the type and the block's body.
    pub fn typed_blocks(&self) -> impl Iterator<Item = (Kind, &str, &Json)> {
        self.modules().flat_map(move |module| {
            let of_keyword = |(keyword, kind)| module.typed(keyword).map(move |(name, body)| (kind, name, body));
            TYPED_BLOCKS.into_iter().flat_map(of_keyword)
        })
    }

    /// Every `import` and `moved` block, with the type that it leads to.
    pub fn addressed_types(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.modules().flat_map(|module| module.addressed("import").chain(module.addressed("moved")))
    }

    /// The names under which the root module has resources of this type.
    pub fn resource_names(&self, type_name: &str) -> impl Iterator<Item = &str> {
        let of_type = self.root.labelled("resource").filter(move |(name, _)| *name == type_name);
        of_type.flat_map(|(_, named)| labelled(named)).map(|(name, _)| name)
    }

    pub fn has_replace_trigger(&self, type_name: &str) -> bool {
        let bodies = self.typed_blocks().filter(|(_, name, _)| *name == type_name).map(|(_, _, body)| body);
        let mut lifecycles = bodies.flat_map(|body| blocks(&body["lifecycle"]));
        lifecycles.any(|lifecycle| !lifecycle["replace_triggered_by"].is_null())
    }

    /// The bodies of a platform's `provider` blocks, the root module's first.
    pub fn provider_blocks(&self, platform: &Platform) -> Vec<&Json> {
        let mut bodies = Vec::new();
        for module in self.modules() {
            let names = local_names(module, platform);
            bodies.extend(module.labelled("provider").filter(|(name, _)| names.contains(name)).map(|(_, body)| body));
        }
        bodies
    }

    pub fn calls_functions_of(&self, platform: &Platform) -> bool {
        let names: BTreeSet<_> = self.modules().flat_map(|module| local_names(module, platform)).collect();
        let calls: Vec<_> = names.iter().map(|name| format!("provider::{name}::")).collect();
        self.expressions().iter().any(|code| calls.iter().any(|call| code.contains(call)))
    }

    /// The code of everything that has to be evaluated.
    pub fn expressions(&self) -> Vec<&str> {
        code_in(self.modules().flat_map(|module| &module.files).collect())
    }

    /// The code of the root module's outputs that are not sensitive.
    pub fn plain_outputs(&self) -> Vec<&str> {
        let outputs = self.root.labelled("output").filter(|(_, output)| output["sensitive"] != true);
        code_in(outputs.map(|(_, output)| &output["value"]).collect())
    }

    /// The source address of every provider that is required or used, as it is written.
    pub fn provider_sources(&self) -> BTreeSet<String> {
        let requirements = self.modules().flat_map(|module| module.requirements().into_values());
        requirements.map(|requirement| requirement.source.to_owned()).collect()
    }

    /// Each version constraint outside the tests, with the source address that it is for.
    pub fn version_constraints(&self) -> Vec<(&str, &str)> {
        let modules = self.modules().filter(|module| !module.is_for_tests);
        let mut all = Vec::new();
        for Requirement { source, constraints } in modules.flat_map(|module| module.requirements().into_values()) {
            all.extend(constraints.into_iter().map(|constraint| (source, constraint)));
        }
        all
    }
}

fn code_in(mut pending: Vec<&Json>) -> Vec<&str> {
    let mut expressions = Vec::new();
    while let Some(json) = pending.pop() {
        match json {
            Json::String(code) if code.contains("${") => expressions.push(code.as_str()),
            Json::Array(items) => pending.extend(items),
            Json::Object(entries) => pending.extend(entries.values()),
            _ => {}
        }
    }
    expressions
}

/// The names that a module has for a platform's provider.
fn local_names<'a>(module: &'a Module, platform: &Platform) -> Vec<&'a str> {
    let is_platform = |source| platforms::of_source(source).is_some_and(|named| named.name == platform.name);
    let requirements = module.requirements().into_iter();
    requirements.filter(|(_, requirement)| is_platform(requirement.source)).map(|(name, _)| name).collect()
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
