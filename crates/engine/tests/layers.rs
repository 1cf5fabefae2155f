//! The boundaries in `docs/architecture.md` that the compiler does not keep.

use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn one_module_holds_all_unix_only_code() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (mut pending, mut found) = (vec![crates.to_owned()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() && !["tests", "benches", "testkit"].iter().any(|name| path.ends_with(name)) {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && fs::read_to_string(&path).unwrap().contains("os::unix")
        {
            found.push(path.strip_prefix(crates).unwrap().to_owned());
        }
    }
    assert_eq!(found, [PathBuf::from("plugin/src/unix.rs")]);
}
