//! Telling tofu and terraform from each other, and from any other program.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flavor {
    #[default]
    OpenTofu,
    Terraform,
}

impl Flavor {
    pub const ALL: [Self; 2] = [Self::OpenTofu, Self::Terraform];

    pub fn command(self) -> &'static str {
        match self {
            Self::OpenTofu => "tofu",
            Self::Terraform => "terraform",
        }
    }

    /// The host of a source address that names none.
    pub fn registry(self) -> &'static str {
        match self {
            Self::OpenTofu => "registry.opentofu.org",
            Self::Terraform => "registry.terraform.io",
        }
    }

    /// Accepts the names that installers give the CLIs, such as `terraform1.5.7` and `tofu-bin`, but not those of
    /// other tools, such as `terraform-docs`.
    pub fn of_file(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let name = if name.starts_with("opentofu") { &name["open".len()..] } else { name };
        let is_suffix = |rest: &str| {
            let version = rest.trim_start_matches(['-', '_', '@']).trim_start_matches('v');
            let is_version = version.starts_with(|first: char| first.is_ascii_digit()) && !version.ends_with(".sh");
            matches!(rest, "" | "-bin" | ".real") || is_version
        };
        Self::ALL.into_iter().find(|flavor| name.strip_prefix(flavor.command()).is_some_and(is_suffix))
    }
}

/// A program that takes the CLI's arguments.
#[derive(Clone, Debug)]
pub struct Program {
    pub path: PathBuf,
    pub flavor: Flavor,
    /// It is a script or a version manager that starts the CLI, and may do anything else besides.
    pub is_launcher: bool,
}

impl Program {
    /// `None` if the program is not called like a CLI, and is no link to one.
    pub fn at(path: &Path) -> Option<Self> {
        let target = path.canonicalize().ok()?;
        let (flavor, is_launcher) = match Flavor::of_file(&target) {
            Some(flavor) => (flavor, is_script(&target)),
            None => (Flavor::of_file(path)?, true),
        };
        Some(Self { path: path.to_owned(), flavor, is_launcher })
    }
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// `tofu` or else `terraform`, from `PATH`.
pub fn find_cli() -> Option<Program> {
    Flavor::ALL.into_iter().find_map(|flavor| Program::at(&which::which(flavor.command()).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cli_is_known_by_its_name_with_any_version() {
        for name in ["tofu", "opentofu", "tofu-bin", "tofu_1.9.1", "/opt/bin/tofu-v1.11.0-rc1"] {
            assert_eq!(Flavor::of_file(Path::new(name)), Some(Flavor::OpenTofu), "{name}");
        }
        for name in ["terraform", "terraform1.5.7", "terraform-bin"] {
            assert_eq!(Flavor::of_file(Path::new(name)), Some(Flavor::Terraform), "{name}");
        }
        for name in
            ["terraform-docs", "tofuenv", "tofu.sh", "tofu-2.sh", "run-tofu", "terraform-provider-oci", "tofu/make"]
        {
            assert_eq!(Flavor::of_file(Path::new(name)), None, "{name}");
        }
    }
}
