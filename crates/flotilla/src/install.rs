//! `flotilla install`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flotilla_plugin::unix::make_executable;

use crate::platforms::{INSTALLED_NAMESPACE, PLATFORMS};

pub fn install(mirror: Option<PathBuf>) -> Result<()> {
    let default = || std::env::home_dir().map(|home| home.join(".terraform.d/plugins"));
    let mirror = mirror.or_else(default).context("there is no home directory; name the mirror with --dir")?;
    let binary = fs::read(std::env::current_exe()?).context("cannot read Flotilla's own executable")?;
    let version = free_version(&mirror, &binary)?;
    let mut first = None;
    for path in PLATFORMS.iter().map(|platform| provider_path(&mirror, platform.name, &version)) {
        place(&binary, first.as_deref(), &path).with_context(|| format!("cannot write {}", path.display()))?;
        first.get_or_insert(path);
    }

    println!("Installed version {version} in {}. Name it in each module:\n", mirror.display());
    println!("terraform {{\n  required_providers {{");
    for platform in PLATFORMS {
        println!("    {0} = {{ source = \"{INSTALLED_NAMESPACE}/{0}\" }}", platform.name);
    }
    println!("  }}\n}}");
    if version != env!("CARGO_PKG_VERSION") {
        println!("\nAnother build has the earlier version number. `init -upgrade` moves a directory to this one.");
    }
    Ok(())
}

/// The system and processor as the CLIs spell them, such as `linux_amd64`.
pub fn target() -> String {
    let system = std::env::consts::OS.replace("macos", "darwin");
    format!("{system}_{}", std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64"))
}

fn provider_path(mirror: &Path, name: &str, version: &str) -> PathBuf {
    let directory = mirror.join(INSTALLED_NAMESPACE).join(name).join(version).join(target());
    directory.join(format!("terraform-provider-{name}_v{version}"))
}

/// Lock files pin a version's bytes, so a different build never replaces one: it takes the next free patch number.
fn free_version(mirror: &Path, binary: &[u8]) -> Result<String> {
    let series = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    let is_free = |version: &String| {
        let mut installed =
            PLATFORMS.iter().filter_map(|platform| fs::read(provider_path(mirror, platform.name, version)).ok());
        installed.all(|bytes| bytes == binary)
    };
    let patches = env!("CARGO_PKG_VERSION_PATCH").parse::<u32>()?..;
    patches.map(|patch| format!("{series}.{patch}")).find(is_free).context("every version number is taken")
}

fn place(binary: &[u8], twin: Option<&Path>, path: &Path) -> Result<()> {
    let directory = path.parent().context("the path has no directory")?;
    fs::create_dir_all(directory)?;
    if path.exists() || twin.is_some_and(|twin| fs::hard_link(twin, path).is_ok()) {
        return Ok(());
    }
    let file = tempfile::NamedTempFile::new_in(directory)?;
    fs::write(&file, binary)?;
    make_executable(file.path())?;
    Ok(file.persist(path).map(drop)?)
}
