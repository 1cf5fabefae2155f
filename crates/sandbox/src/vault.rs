//! The sandbox's own credentials, which are made once and kept in its directory.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::Error;

pub struct Vault {
    directory: PathBuf,
    seed: String,
}

impl Vault {
    pub fn open(directory: &Path) -> Result<Self, Error> {
        let mut vault = Self { directory: directory.to_owned(), seed: String::new() };
        vault.seed = vault.keep("seed", || {
            let mut seed = [0; 32];
            aws_lc_rs::rand::fill(&mut seed).map_err(Error::keys)?;
            Ok(hex::encode(seed))
        })?;
        Ok(vault)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// 32 hexadecimal digits that nobody can guess, and that are always the same for one purpose and directory.
    pub fn secret(&self, purpose: &str) -> String {
        let digest =
            aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, format!("{} {purpose}", self.seed).as_bytes());
        hex::encode(&digest.as_ref()[..16])
    }

    /// The text of a file, which `make` supplies if it does not exist yet.
    pub fn keep(&self, name: &str, make: impl FnOnce() -> Result<String, Error>) -> Result<String, Error> {
        std::fs::read_to_string(self.path(name)).or_else(|_| {
            let text = make()?;
            self.write(name, &text).map(|_| text)
        })
    }

    /// Replaces a file, all at once, with one that only this user can read.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.path(name);
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
            file.write_all(text.as_bytes())?;
            file.persist(&path).map_err(|failure| failure.error)
        };
        write().map_err(Error::file(&path))?;
        Ok(path)
    }
}
