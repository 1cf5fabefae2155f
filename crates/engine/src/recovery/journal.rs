//! A write-ahead record of creates, in the CLI's data directory.
//!
//! Each create is a file named `<fingerprint>.<token>.<run>`, replaced whole at each step. A run holds a lock on
//! `<run>.lock` while it lives. Once that lock is free, another run may take an entry over by renaming it, which only
//! one can do.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use flotilla_plugin::unix::create_private_directory;
use serde::{Deserialize, Serialize};

use crate::{Error, Id, Result, Started, random_hex, write_private};

const FORMAT: u32 = 1;
/// Platforms forget a token after a day, and with every hour a namesake is more likely to be somebody else's.
const UNANSWERED_LIFE_MS: i64 = 23 * 3600 * 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    format: u32,
    pub type_name: String,
    fingerprint: String,
    pub token: String,
    /// Milliseconds since 1970.
    pub began: i64,
    /// The namesakes that existed before the request was sent, none of which can be its result.
    pub earlier: Vec<Id>,
    pub started: Started,
    /// The CLI has been given the object. It saves state later, so the entry stays until the CLI has ended in order.
    pub is_handed_over: bool,
}

impl Entry {
    pub(crate) fn new(type_name: &str, fingerprint: &str) -> Result<Self> {
        Ok(Self {
            format: FORMAT,
            type_name: type_name.to_owned(),
            fingerprint: fingerprint.to_owned(),
            token: random_hex()?,
            began: jiff::Timestamp::now().as_millisecond(),
            earlier: Vec::new(),
            started: Started::default(),
            is_handed_over: false,
        })
    }

    fn has_expired(&self) -> bool {
        let age = jiff::Timestamp::now().as_millisecond().saturating_sub(self.began);
        self.started == Started::default() && age > UNANSWERED_LIFE_MS
    }

    /// `None` for anything but a whole entry in this format.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let is_hex = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let entry: Self = serde_json::from_slice(bytes).ok()?;
        (entry.format == FORMAT && is_hex(&entry.fingerprint) && is_hex(&entry.token)).then_some(entry)
    }
}

/// A create whose run died, and that no run has taken over.
#[derive(Debug, Serialize)]
pub struct Abandoned {
    #[serde(rename = "type")]
    pub type_name: String,
    pub id: Option<Id>,
    pub began: String,
}

pub struct Journal {
    directory: PathBuf,
    /// This run's name and lock, from its first write on.
    own: OnceLock<Result<(String, File)>>,
    /// Every entry on disk that this process has met. Nothing is read until it is needed.
    entries: OnceLock<Mutex<Vec<(PathBuf, Entry)>>>,
}

impl Journal {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, own: OnceLock::new(), entries: OnceLock::new() }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    fn entries(&self) -> MutexGuard<'_, Vec<(PathBuf, Entry)>> {
        let load = || {
            let paths = fs::read_dir(&self.directory).into_iter().flatten().flatten().map(|file| file.path());
            let mut entries: Vec<_> = paths.filter_map(|path| Some((path.clone(), read(&path)?))).collect();
            entries.retain(|(path, entry)| !(entry.has_expired() && fs::remove_file(path).is_ok()));
            entries.sort_by_key(|(_, entry)| entry.began);
            Mutex::new(entries)
        };
        self.entries.get_or_init(load).lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own_path(&self, entry: &Entry) -> Result<PathBuf> {
        let begin = || {
            let run = random_hex()?;
            let lock = create_private_directory(&self.directory).and_then(|()| File::create(self.lock_path(&run)));
            let lock = lock.and_then(|lock| lock.lock().map(|()| lock));
            let failed = |error| Error::from_source(format!("Cannot write to {}", self.directory.display()), &error);
            Ok((run, lock.map_err(failed)?))
        };
        let (run, _) = self.own.get_or_init(begin).as_ref().map_err(Error::clone)?;
        Ok(self.directory.join(format!("{}.{}.{run}", entry.fingerprint, entry.token)))
    }

    fn lock_path(&self, run: &str) -> PathBuf {
        self.directory.join(format!("{run}.lock"))
    }

    fn is_abandoned(&self, path: &Path) -> bool {
        File::open(self.lock_path(&run_of(path))).map_or(true, |lock| lock.try_lock_shared().is_ok())
    }

    pub(crate) fn record(&self, entry: &Entry) -> Result<()> {
        let path = self.own_path(entry)?;
        write_private(&path, &serde_json::to_vec(entry).unwrap_or_default())?;
        let mut entries = self.entries();
        entries.retain(|(_, other)| other.token != entry.token);
        entries.push((path, entry.clone()));
        Ok(())
    }

    /// Takes over a create with this fingerprint from a run that has died.
    pub(crate) fn take_over(&self, fingerprint: &str) -> Option<Entry> {
        let mut entries = self.entries();
        let mut candidates = entries.iter_mut().filter(|(_, entry)| entry.fingerprint == fingerprint);
        candidates.find_map(|(path, entry)| {
            let own_path = self.is_abandoned(path).then(|| self.own_path(entry).ok())??;
            fs::rename(&path, &own_path).ok()?;
            *path = own_path;
            // Its owner may have written again since it was first read.
            *entry = Entry { is_handed_over: false, ..read(path)? };
            write_private(path, &serde_json::to_vec(entry).ok()?).ok()?;
            Some(entry.clone())
        })
    }

    /// Whether a create with this fingerprint, under way or waiting to be taken over, may have made this object.
    pub(crate) fn will_resume(&self, fingerprint: &str, id: &Id) -> bool {
        let may_be = |entry: &Entry| entry.started.id.as_ref().map_or(!entry.earlier.contains(id), |made| made == id);
        self.entries().iter().any(|(_, entry)| entry.fingerprint == fingerprint && may_be(entry))
    }

    pub fn abandoned(&self) -> Vec<Abandoned> {
        let describe = |(_, entry): &(PathBuf, Entry)| Abandoned {
            type_name: entry.type_name.clone(),
            id: entry.started.id.clone(),
            began: jiff::Timestamp::from_second(entry.began / 1000).unwrap_or_default().to_string(),
        };
        self.entries().iter().filter(|(path, _)| self.is_abandoned(path)).map(describe).collect()
    }

    /// Whether some create, of any run, is known to have made this object.
    pub(crate) fn accounts_for(&self, type_name: &str, id: &Id) -> bool {
        self.entries().iter().any(|(_, entry)| is_about(entry, type_name, id))
    }

    pub(crate) fn discard(&self, token: &str) {
        self.remove(|_, entry| entry.token == token);
    }

    pub(super) fn forget(&self, type_name: &str, id: &Id) {
        self.remove(|_, entry| is_about(entry, type_name, id));
    }

    pub(super) fn forget_all(&self, is_saved: impl Fn(&str, &Id) -> bool) {
        self.remove(|_, entry| entry.started.ids().any(|id| is_saved(&entry.type_name, &id)));
    }

    fn remove(&self, is_done: impl Fn(&Path, &Entry) -> bool) {
        self.entries().retain(|(path, entry)| !(is_done(path, entry) && fs::remove_file(path).is_ok()));
    }

    /// This run's name and its lock, if it has written anything. Whoever holds the lock keeps the run alive.
    pub fn own_run(&self) -> Option<(&str, &File)> {
        self.own.get()?.as_ref().ok().map(|(run, lock)| (run.as_str(), lock))
    }

    /// Call when this run will send nothing more. A create that the CLI was not given passes to the next run at once,
    /// although the lock is kept until the CLI has saved the others.
    pub fn let_go(&self) {
        let Some((run, _)) = self.own_run() else { return };
        for (path, _) in self.entries().iter().filter(|(path, entry)| !entry.is_handed_over && run_of(path) == run) {
            // No run has this name, and a run without a lock file counts as dead.
            let _ = fs::rename(path, path.with_extension("ended"));
        }
    }

    /// Call when the CLI of a run has ended in order, and so has saved all that it was given.
    pub fn settle(&self, run: &str) {
        self.remove(|path, entry| entry.is_handed_over && run_of(path) == run);
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten().map(|file| file.path());
        let locks = files.filter(|path| path.extension().is_some_and(|extension| extension == "lock"));
        // A run without a lock file counts as dead, so these files are only in the way.
        for lock in locks.filter(|lock| *lock == self.lock_path(run) || is_stale(lock)) {
            let _ = fs::remove_file(lock);
        }
    }
}

fn read(path: &Path) -> Option<Entry> {
    // A temporary file, which a crash can leave behind, starts with a dot.
    let is_entry = !path.file_name()?.as_encoded_bytes().starts_with(b".");
    Entry::parse(&fs::read(path).ok().filter(|_| is_entry)?)
}

/// Whether a lock file is free, and too old to belong to a run that is just about to lock it.
fn is_stale(lock: &Path) -> bool {
    let age = fs::metadata(lock).and_then(|lock| lock.modified()).ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age.as_secs() > 60) && File::open(lock).is_ok_and(|lock| lock.try_lock_shared().is_ok())
}

fn run_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_about(entry: &Entry, type_name: &str, id: &Id) -> bool {
    entry.type_name == type_name && entry.started.ids().any(|known| known == *id)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(journal: &Journal, is_handed_over: bool) -> Entry {
        let entry = Entry { is_handed_over, started: Id::new("x").into(), ..Entry::new("pool", "ab").unwrap() };
        journal.record(&entry).unwrap();
        entry
    }

    #[test]
    fn an_entry_passes_to_exactly_one_run_and_only_from_a_dead_one() {
        let directory = tempfile::tempdir().unwrap();
        let [first, second, third] = [(); 3].map(|()| Journal::new(directory.path().into()));
        let entry = recorded(&first, false);
        assert_eq!([first.take_over("ab"), second.take_over("ab"), third.take_over("ab")], [None, None, None]);
        drop(first);
        assert_eq!(second.take_over("cd"), None);
        assert_eq!([second.take_over("ab"), second.take_over("ab"), third.take_over("ab")], [Some(entry), None, None]);
    }

    #[test]
    fn an_unanswered_create_does_not_wait_for_the_lock_of_a_run_that_has_let_go() {
        let directory = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Journal::new(directory.path().into()));
        let (_, unanswered) = (recorded(&first, true), recorded(&first, false));
        first.let_go();
        assert_eq!([second.take_over("ab"), second.take_over("ab")], [Some(unanswered), None]);
    }

    #[test]
    fn an_unanswered_create_expires_and_one_with_an_id_does_not() {
        let directory = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Journal::new(directory.path().into()));
        let old = |started| Entry { began: 0, started, ..Entry::new("pool", "ab").unwrap() };
        let named = old(Id::new("x").into());
        [&old(Started::default()), &named].into_iter().for_each(|entry| first.record(entry).unwrap());
        drop(first);
        assert_eq!([second.take_over("ab"), second.take_over("ab")], [Some(named), None]);
    }

    #[test]
    fn an_orderly_end_drops_only_what_the_cli_was_given() {
        let directory = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Journal::new(directory.path().into()));
        let (_, unanswered) = (recorded(&first, true), recorded(&first, false));
        first.settle(first.own_run().unwrap().0);
        assert_eq!([second.take_over("ab"), second.take_over("ab")], [Some(unanswered), None]);
    }

    #[test]
    fn a_create_that_state_knows_only_by_its_operation_is_not_taken_over() {
        let operation = crate::OperationId::new("task");
        let seen = |journal: &Journal| journal.forget("pool", &operation.stand_in());
        let saved = |journal: &Journal| journal.forget_all(|_, id| *id == operation.stand_in());
        for learn in [&seen as &dyn Fn(&Journal), &saved] {
            let directory = tempfile::tempdir().unwrap();
            let [first, second] = [(); 2].map(|()| Journal::new(directory.path().into()));
            first.record(&Entry { started: operation.clone().into(), ..Entry::new("pool", "ab").unwrap() }).unwrap();
            learn(&first);
            drop(first);
            assert_eq!(second.take_over("ab"), None);
        }
    }

    #[test]
    fn format_1_stays_readable_and_no_part_of_it_passes_for_an_entry() {
        let stored = br#"{"format":1,"type_name":"pool","fingerprint":"ab","token":"cd","began":5,"earlier":["a"],
            "started":{"id":"b","operation":"c"},"is_handed_over":true}"#;
        assert_eq!(Entry::parse(stored).unwrap().started.id, Some(Id::new("b")));
        assert!((0..stored.len()).all(|length| Entry::parse(&stored[..length]).is_none()));
    }
}
