//! The files of one module, and the providers that they name.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{TYPED_BLOCKS, blocks, labelled};

/// Each file is in the JSON syntax. Override files come last.
#[derive(Default)]
pub struct Module {
    pub files: Vec<Json>,
    /// Only a test calls it.
    pub is_for_tests: bool,
}

/// A provider that a module requires or uses.
pub struct Requirement<'a> {
    /// As it is written, such as `oracle/oci`, or just the name.
    pub source: &'a str,
    pub constraints: Vec<&'a str>,
}

impl Module {
    /// The blocks with this keyword, by their first label.
    pub fn labelled<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = (&'a str, &'a Json)> {
        self.files.iter().flat_map(move |file| labelled(&file[keyword]))
    }

    /// The blocks with this keyword, which have no label.
    pub fn unlabelled<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Json> {
        self.files.iter().flat_map(move |file| blocks(&file[keyword]))
    }

    /// The type and body of each block such as a `resource`.
    pub fn typed<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = (&'a str, &'a Json)> {
        // A check block can hold a data source.
        let in_checks = self.labelled("check").flat_map(move |(_, check)| labelled(&check[keyword]));
        let of_types = self.labelled(keyword).chain(in_checks);
        of_types.flat_map(|(type_name, named)| labelled(named).map(move |(_, body)| (type_name, body)))
    }

    /// The type and body of each `import` or `moved` block.
    pub fn addressed<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = (&'a str, &'a Json)> {
        self.unlabelled(keyword).filter_map(|block| Some((addressed_type(block["to"].as_str()?)?, block)))
    }

    /// By local name.
    pub fn requirements(&self) -> BTreeMap<&str, Requirement<'_>> {
        let mut requirements = BTreeMap::new();
        for settings in self.unlabelled("terraform") {
            for (name, entry) in labelled(&settings["required_providers"]) {
                let source = entry["source"].as_str().unwrap_or(name);
                let constraints = Vec::from_iter(entry["version"].as_str().or(entry.as_str()));
                requirements.insert(name, Requirement { source, constraints });
            }
        }
        let implied = |name| Requirement { source: name, constraints: Vec::new() };
        for (name, block) in self.labelled("provider") {
            requirements.entry(name).or_insert(implied(name)).constraints.extend(block["version"].as_str());
        }
        let typed = TYPED_BLOCKS.into_iter().flat_map(|(keyword, _)| self.typed(keyword));
        // The provider of what is imported into another module is that module's affair.
        let imported = self.addressed("import").filter(|(_, block)| !block["to"].to_string().contains("module."));
        for (type_name, body) in typed.chain(imported) {
            let name = match body["provider"].as_str() {
                Some(chosen) => chosen.trim_start_matches("${").split(['.', '[', '}']).next(),
                None => type_name.split('_').next(),
            };
            if let Some(name) = name.filter(|name| *name != "terraform") {
                requirements.entry(name).or_insert(implied(name));
            }
        }
        requirements
    }
}

/// The type in an address such as `module.a["x.y"].pool.b[0]`.
fn addressed_type(address: &str) -> Option<&str> {
    let mut open_brackets = 0_usize;
    let is_separator = |character| {
        match character {
            '[' => open_brackets += 1,
            ']' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        character == '.' && open_brackets == 0
    };
    let steps: Vec<_> = address.trim_start_matches("${").split(is_separator).collect();
    steps.chunks(2).map(|pair| pair[0]).find(|step| *step != "module")
}
