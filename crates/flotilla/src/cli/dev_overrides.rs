//! Providers that the CLI's own settings take from a directory, whatever the lock file says.

use std::collections::BTreeMap;
use std::path::PathBuf;

use flotilla_engine::Environment;

use super::Flavor;
use crate::configuration::{blocks, labelled, parse};

/// The directory for each source address, as it is written. Settings that cannot be read are the CLI's to complain of.
pub fn dev_overrides(environment: &Environment, flavor: Flavor) -> BTreeMap<String, PathBuf> {
    let mut overrides = BTreeMap::new();
    for path in settings_files(environment, flavor) {
        let bytes = std::fs::read(&path).unwrap_or_default();
        // The CLI tells JSON by its first character here, not by the file's name.
        let path = if bytes.trim_ascii_start().starts_with(b"{") { path.with_extension("json") } else { path };
        let settings = parse(&path, &bytes).unwrap_or_default();
        for installation in blocks(&settings["provider_installation"]) {
            for (source, directory) in labelled(&installation["dev_overrides"]) {
                if let Some(directory) = directory.as_str() {
                    overrides.insert(source.to_owned(), environment.directory().join(directory));
                }
            }
        }
    }
    overrides
}

fn settings_files(environment: &Environment, flavor: Flavor) -> Vec<PathBuf> {
    if let Some(chosen) = environment.variable("TF_CLI_CONFIG_FILE").or(environment.variable("TERRAFORM_CONFIG")) {
        return vec![chosen.into()];
    }
    let mut main_files = vec![environment.in_home(".terraformrc")];
    let mut directories = vec![environment.in_home(".terraform.d")];
    if flavor == Flavor::OpenTofu {
        let base = environment.variable("XDG_CONFIG_HOME").map(|base| PathBuf::from(base).join("opentofu"));
        main_files.insert(0, environment.in_home(".tofurc"));
        main_files.push(base.as_ref().map(|base| base.join("tofurc")));
        directories.push(base);
    }
    let first = |candidates: Vec<Option<PathBuf>>| candidates.into_iter().flatten().find(|path| path.exists());
    let mut files = Vec::from_iter(first(main_files));
    if let Some(entries) = first(directories).and_then(|directory| directory.read_dir().ok()) {
        let is_settings = |path: &PathBuf| path.to_string_lossy().trim_end_matches(".json").ends_with(".tfrc");
        files.extend(entries.flatten().map(|entry| entry.path()).filter(is_settings));
    }
    files
}
