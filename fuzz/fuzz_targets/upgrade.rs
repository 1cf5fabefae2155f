//! Whatever stored state opens, as JSON or as `key=value` lines of flat state, opens the same a second time.
#![no_main]

use std::sync::{Arc, LazyLock};

use flotilla_engine::{Catalog, Kind, open_state};
use flotilla_plugin::RawState;

static CATALOG: LazyLock<Arc<dyn Catalog>> = LazyLock::new(flotilla_oci::PLATFORM.build);

libfuzzer_sys::fuzz_target!(|text: &str| {
    let flat = || text.lines().filter_map(|line| line.split_once('=')).map(|(key, value)| (key.into(), value.into()));
    for (_, declaration) in CATALOG.declarations().into_iter().filter(|(kind, _)| *kind == Kind::Resource) {
        for stored in [RawState::Json(text.into()), RawState::Flat(flat().collect())] {
            if let Ok(state) = open_state(declaration, stored) {
                assert_eq!(open_state(declaration, RawState::Json(state.to_json().to_string().into())), Ok(state));
            }
        }
    }
});
