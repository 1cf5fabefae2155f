//! Where the programs under test are. A missing one fails the test; `scripts/test` installs them all.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The address under which conda-forge packages the vendor's oci provider.
pub const VENDOR_OCI: &str = "registry.terraform.io/hashicorp/oci";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The directory of the current build profile: tests and benchmarks run from its `deps`.
fn build_directory() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

pub fn flotilla() -> PathBuf {
    build_directory().join("flotilla")
}

fn installed(path: &str) -> PathBuf {
    let path = repository().join(".tools").join(path);
    assert!(path.exists(), "{} is missing; run scripts/test, which installs it", path.display());
    path
}

/// A program from the tools that `scripts/test` installs.
pub fn program(name: &str) -> PathBuf {
    program_in("test", name)
}

/// One from another of its folders, such as an older CLI.
pub fn program_in(folder: &str, name: &str) -> PathBuf {
    installed(&format!("{folder}/bin/{name}"))
}

/// The filesystem mirror that holds the vendor's oci provider.
pub fn vendor_mirror() -> PathBuf {
    installed("test/plugins")
}

/// A program from the Python environment that a platform's `requirements.txt` describes.
pub fn python_program(platform: &str, name: &str) -> PathBuf {
    installed(&format!("python/{platform}/bin/{name}"))
}

/// A mirror into which this build has installed itself.
pub fn own_mirror() -> &'static Path {
    static MIRROR: LazyLock<PathBuf> = LazyLock::new(|| {
        let built = flotilla().metadata().unwrap().modified().unwrap();
        let mirror = build_directory().join("mirror");
        let lock = std::fs::File::create(build_directory().join("mirror.lock")).unwrap();
        lock.lock().unwrap();
        if !mirror.metadata().is_ok_and(|mirror| mirror.modified().unwrap() > built) {
            let _ = std::fs::remove_dir_all(&mirror);
            let output = Command::new(flotilla()).arg("install").arg("--dir").arg(&mirror).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        mirror
    });
    &MIRROR
}

/// A file from a platform's `recorded` directory.
pub fn recording(platform: &str, name: &str) -> String {
    let path = repository().join("crates/platforms").join(platform).join("recorded").join(name);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
