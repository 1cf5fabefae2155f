//! An entry that is accepted cannot lead out of the journal's directory.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(entry) = flotilla_engine::recovery::Entry::parse(bytes) {
        assert!(!entry.token.is_empty() && !entry.token.contains(['/', '.']));
    }
});
