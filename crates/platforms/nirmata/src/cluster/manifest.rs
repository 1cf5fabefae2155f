//! The controller's manifest, and the files that it is cut into.
//!
//! Configurations find the files with patterns such as `temp-01-*`, so their names and groups are the vendor's.

use std::fs;
use std::path::{Path, PathBuf};

use flotilla_engine::{Error, Result, create_private_directory, is_writable_by_others, write_private};

const FILE_PREFIX: &str = "temp-";
const GENERATED_FOLDER_PREFIX: &str = "controller-";

/// In the order in which the documents must be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Namespaces = 1,
    ServiceAccounts,
    Others,
    Deployments,
}

impl Group {
    fn of(document: &str) -> Self {
        let is = |kind| document.contains(&format!("kind: {kind}")) || document.contains(&format!("kind: \"{kind}\""));
        if is("Namespace") {
            Self::Namespaces
        } else if document.contains("kind: ServiceAccount") && !document.contains("- kind: ServiceAccount") {
            Self::ServiceAccounts
        } else if is("Deployment") {
            Self::Deployments
        } else {
            Self::Others
        }
    }
}

/// It holds the controller's credentials, so it is never logged or quoted.
pub struct Manifest<'a> {
    text: &'a str,
    documents: Vec<String>,
}

impl<'a> Manifest<'a> {
    pub fn new(text: &'a str) -> Self {
        let is_separator = |line: &&str| {
            let rest = line.strip_prefix("---").map(str::trim);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
        };
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let documents = lines.split(is_separator).map(<[_]>::concat).filter(|document| !document.trim().is_empty());
        Self { text, documents: documents.collect() }
    }

    pub fn count(&self, group: Option<Group>) -> usize {
        self.documents.iter().filter(|document| group.is_none_or(|group| Group::of(document) == group)).count()
    }

    /// Each document with its file's name.
    fn files(&self, seed: &str) -> impl Iterator<Item = (String, &str)> {
        let ending = ending_for(seed);
        let mut seen = [0; Group::Deployments as usize + 1];
        self.documents.iter().map(move |document| {
            let group = Group::of(document) as usize;
            let index = seen[group];
            seen[group] += 1;
            // After `z` come `za`, `zb` and so on, which keeps the names in order.
            let letters = format!("{}{}", "z".repeat(index / 26), char::from(b'a' + (index % 26) as u8));
            (format!("{FILE_PREFIX}{group:02}-{letters}{ending}"), document.as_str())
        })
    }

    /// The files in a folder that hold a piece of this manifest, whichever provider cut it, with their pieces.
    fn written(&self, folder: &Path) -> Vec<(PathBuf, String)> {
        let piece = |path: PathBuf| {
            let piece = fs::read_to_string(&path).ok()?.trim().to_owned();
            (!piece.is_empty() && self.text.contains(&piece)).then_some((path, piece))
        };
        manifest_files(folder).into_iter().filter_map(piece).collect()
    }

    /// How many of this manifest's files the folder has.
    pub fn count_in(&self, folder: &Path) -> usize {
        self.written(folder).len()
    }

    /// The documents that the folder lacks, each with its file's name.
    pub fn missing_from(&self, folder: &Path, seed: &str) -> Vec<(String, &str)> {
        let mut present: Vec<_> = self.written(folder).into_iter().map(|(_, piece)| piece).collect();
        let mut missing = Vec::new();
        for (name, document) in self.files(seed) {
            match present.iter().position(|piece| piece == document.trim()) {
                Some(at) => drop(present.swap_remove(at)),
                None => missing.push((name, document)),
            }
        }
        missing
    }

    /// Writes the documents that the folder lacks.
    pub fn write(&self, folder: &Path, seed: &str) -> Result<()> {
        create(folder)?;
        for (name, document) in self.missing_from(folder, seed) {
            write_private(&folder.join(name), document.as_bytes())?;
        }
        Ok(())
    }

    /// Removes this manifest's files and no others, and the folder too if it was generated.
    pub fn remove(&self, folder: &Path) -> Result<()> {
        remove_files(self.written(folder).into_iter().map(|(path, _)| path))?;
        if is_generated(folder) {
            // This fails, as it should, if anything else is in it.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Makes sure that a folder can take this manifest, and holds no other.
    pub fn prepare(&self, folder: &Path) -> Result<()> {
        create(folder)?;
        if manifest_files(folder).len() > self.written(folder).len() {
            let advice = format!("Delete its {FILE_PREFIX}* files, or choose another controller_yamls_folder.");
            return Err(Error::new(format!("{} holds another cluster's manifest.", folder.display())).advise(advice));
        }
        Ok(())
    }
}

/// A file's name ends in digits that follow from a seed. If that is its cluster's name, a successor knows what it may remove.
fn ending_for(seed: &str) -> String {
    format!("-{}", crc32fast::hash(seed.as_bytes()))
}

/// The files that were written for any cluster of this name.
pub fn files_of(cluster: &str, folder: &Path) -> Vec<PathBuf> {
    let ending = ending_for(cluster);
    manifest_files(folder).into_iter().filter(|path| path.to_string_lossy().ends_with(&ending)).collect()
}

pub fn remove_files(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for path in paths {
        fs::remove_file(&path)
            .map_err(|error| Error::from_source(format!("Cannot remove {}", path.display()), &error))?;
    }
    Ok(())
}

pub fn generated_folder(temporary_directory: &str, seed: &str) -> String {
    let digits = crc32fast::hash(seed.as_bytes());
    format!("{}/{GENERATED_FOLDER_PREFIX}{digits}", temporary_directory.trim_end_matches('/'))
}

fn is_generated(folder: &Path) -> bool {
    let digits = folder.file_name().and_then(|name| name.to_str()?.strip_prefix(GENERATED_FOLDER_PREFIX));
    digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
}

fn create(folder: &Path) -> Result<()> {
    let made = create_private_directory(folder).and_then(|()| folder.metadata());
    let metadata = made.map_err(|error| {
        Error::from_source(format!("Cannot use {} as a folder", folder.display()), &error)
            .advise("Choose another controller_yamls_folder.")
    })?;
    // Once it has been cleaned away, anybody can make a folder of this name in a shared temporary directory.
    if is_generated(folder) && is_writable_by_others(&metadata) {
        return Err(Error::new(format!("Other users can write to {}.", folder.display()))
            .advise("Delete it, or set controller_yamls_folder."));
    }
    Ok(())
}

fn manifest_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_ours = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(FILE_PREFIX);
    entries.filter(is_ours).map(|entry| entry.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_survive_whatever_dashes_they_hold() {
        let lines = ["a: b---c\n", "  ---\n", "-----BEGIN X-----\n", "----\n", "é: 群\r\n", "- kind: Role\n"];
        let mut dice = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            let (mut text, mut documents) = (String::new(), Vec::new());
            for _ in 0..dice.usize(..5) {
                let document: String = (0..dice.usize(1..5)).map(|_| dice.choice(lines).unwrap()).collect();
                text += dice.choice(["---\n", "--- \r\n", "--- # next\n", "---\n\n---\n"]).unwrap();
                text += &document;
                documents.push(document);
            }
            assert_eq!(Manifest::new(&text).documents, documents);
        }
    }

    #[test]
    fn names_sort_in_the_order_of_the_documents() {
        let text: String = (0..60).map(|number| format!("---\nkind: Role\nnumber: {number}\n")).collect();
        let names: Vec<_> = Manifest::new(&text).files("edge").map(|(name, _)| name).collect();
        assert!(names[0].starts_with("temp-03-a-") && names.is_sorted_by(|a, b| a < b), "{names:?}");
    }

    #[test]
    fn the_vendors_files_are_recognised_and_nothing_else_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = Manifest::new("kind: Namespace\n---\nkind: Deployment\n");
        fs::write(folder.path().join("temp-04-a-123"), "\nkind: Deployment\n").unwrap();
        fs::write(folder.path().join("temp-notes"), "mine").unwrap();
        manifest.write(folder.path(), "edge").unwrap();
        assert_eq!(manifest_files(folder.path()).len(), 3);
        manifest.remove(folder.path()).unwrap();
        assert_eq!(manifest_files(folder.path()), [folder.path().join("temp-notes")]);
    }
}
