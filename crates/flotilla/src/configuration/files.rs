//! Finding a configuration's files: in a directory and the modules that it calls, or inside a saved plan.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::module::Module;
use super::{Configuration, Doubt, blocks, parse};
use crate::cli::Flavor;

/// Where a configuration is, and which of its files count.
pub struct Location<'a> {
    pub directory: &'a Path,
    pub data_directory: &'a Path,
    pub flavor: Flavor,
    /// Given if the command reads tests and queries.
    pub test_directory: Option<&'a str>,
}

/// The endings of Terraform's files, each with that of the file which OpenTofu reads in its place.
type Endings = [(&'static str, &'static str)];

const MODULE_FILES: &Endings = &[(".tf", ".tofu"), (".tf.json", ".tofu.json")];
const TEST_FILES: &Endings = &[
    (".tftest.hcl", ".tofutest.hcl"),
    (".tftest.json", ".tofutest.json"),
    (".tfquery.hcl", ".tfquery.hcl"),
    (".tfquery.json", ".tfquery.json"),
];

impl Configuration {
    pub fn read(location: &Location<'_>) -> Self {
        let mut configuration = Self::default();
        let mut root = configuration.read_files(location.directory, MODULE_FILES, location.flavor);
        if let Some(tests) = location.test_directory {
            for directory in [location.directory, &location.directory.join(tests)] {
                root.files.extend(configuration.read_files(directory, TEST_FILES, location.flavor).files);
            }
        }
        let mut walk = Walk::new(location);
        walk.add_calls(&root, &Call { key: String::new(), directory: location.directory.into(), is_for_tests: false });
        configuration.root = root;
        while let Some(call) = walk.next_call() {
            let mut module = configuration.read_files(&call.directory, MODULE_FILES, location.flavor);
            module.is_for_tests = call.is_for_tests;
            walk.add_calls(&module, &call);
            configuration.others.push(module);
        }
        configuration.has_missing_modules = walk.has_missing_modules;
        configuration
    }

    /// From the files of each module by its key, which is empty for the root.
    pub fn of_modules(modules: BTreeMap<String, Vec<(PathBuf, Vec<u8>)>>) -> Self {
        let mut configuration = Self::default();
        for (key, files) in modules {
            let module = configuration.parse_files(files);
            if key.is_empty() {
                configuration.root = module;
            } else {
                configuration.others.push(module);
            }
        }
        configuration
    }

    fn read_files(&mut self, directory: &Path, endings: &Endings, flavor: Flavor) -> Module {
        let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files = Vec::new();
        for path in paths.filter(|path| is_read(path, endings, flavor)) {
            match fs::read(&path) {
                Ok(bytes) => files.push((path, bytes)),
                Err(error) => {
                    self.doubts.push(Doubt { reason: format!("{}: {error}", path.display()), may_set_backend: true })
                }
            }
        }
        self.parse_files(files)
    }

    fn parse_files(&mut self, mut files: Vec<(PathBuf, Vec<u8>)>) -> Module {
        files.sort_by_cached_key(|(path, _)| (is_override(path), path.clone()));
        let mut module = Module::default();
        for (path, bytes) in files {
            match parse(&path, &bytes) {
                Ok(file) => module.files.push(file),
                Err(problem) => {
                    let text = String::from_utf8_lossy(&bytes);
                    let may_set_backend = text.contains("backend") || text.contains("cloud");
                    self.doubts.push(Doubt { reason: format!("{}, {problem}", path.display()), may_set_backend });
                }
            }
        }
        module
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_read(path: &Path, endings: &Endings, flavor: Flavor) -> bool {
    let name = file_name(path);
    let counts = |(terraforms, tofus): &(&str, &str)| match (flavor, name.strip_suffix(terraforms)) {
        (Flavor::Terraform, stem) => stem.is_some(),
        (Flavor::OpenTofu, Some(stem)) => !path.with_file_name(format!("{stem}{tofus}")).exists(),
        (Flavor::OpenTofu, None) => name.ends_with(tofus),
    };
    !name.starts_with('.') && endings.iter().any(counts) && !path.is_dir()
}

fn is_override(path: &Path) -> bool {
    let name = file_name(path);
    let (stem, _) = name.trim_end_matches(".json").rsplit_once('.').unwrap_or_default();
    stem == "override" || stem.ends_with("_override")
}

/// Follows calls of modules. What `init` has recorded is not enough: it may not have run, and it keeps modules that
/// are no longer called.
struct Walk {
    /// The directory of each module that `init` has fetched, by its key.
    fetched: BTreeMap<String, PathBuf>,
    pending: Vec<Call>,
    seen: BTreeSet<PathBuf>,
    has_missing_modules: bool,
}

struct Call {
    /// The names of the calls that lead to the module, joined with dots.
    key: String,
    directory: PathBuf,
    is_for_tests: bool,
}

impl Walk {
    fn new(location: &Location<'_>) -> Self {
        let manifest = fs::read(location.data_directory.join("modules/modules.json")).unwrap_or_default();
        let manifest: Json = serde_json::from_slice(&manifest).unwrap_or_default();
        let entry = |module: &Json| {
            Some((module["Key"].as_str()?.to_owned(), location.directory.join(module["Dir"].as_str()?)))
        };
        Self {
            fetched: blocks(&manifest["Modules"]).iter().filter_map(entry).collect(),
            pending: Vec::new(),
            seen: location.directory.canonicalize().into_iter().collect(),
            has_missing_modules: false,
        }
    }

    fn add_calls(&mut self, module: &Module, caller: &Call) {
        for (name, block) in module.labelled("module") {
            let key = if caller.key.is_empty() { name.to_owned() } else { format!("{}.{name}", caller.key) };
            self.add_call(key, block, &caller.directory, caller.is_for_tests);
        }
        for (name, run) in module.labelled("run") {
            // Such a key also has the path of the test's file in it.
            let is_runs = |key: &&String| key.starts_with("test.") && key.ends_with(&format!(".{name}"));
            let mut keys: Vec<_> = self.fetched.keys().filter(is_runs).cloned().collect();
            if keys.is_empty() {
                keys.push(format!("test.{name}"));
            }
            for block in blocks(&run["module"]) {
                for key in &keys {
                    self.add_call(key.clone(), block, &caller.directory, true);
                }
            }
        }
    }

    fn add_call(&mut self, key: String, block: &Json, caller: &Path, is_for_tests: bool) {
        let Some(source) = block["source"].as_str() else { return };
        let is_local = (source.starts_with("./") || source.starts_with("../")) && !source.contains("${");
        let directory = if is_local { Some(caller.join(source)) } else { self.fetched.get(&key).cloned() };
        match directory.filter(|directory| directory.is_dir()) {
            Some(directory) => self.pending.push(Call { key, directory, is_for_tests }),
            None => self.has_missing_modules = true,
        }
    }

    /// A call of a directory that has not been read yet. Those of tests come last, as a module may be called by both.
    fn next_call(&mut self) -> Option<Call> {
        loop {
            let ordinary = self.pending.iter().rposition(|call| !call.is_for_tests);
            let call = self.pending.remove(ordinary.or(self.pending.len().checked_sub(1))?);
            if call.directory.canonicalize().is_ok_and(|real| self.seen.insert(real)) {
                return Some(call);
            }
        }
    }
}
