//! No text makes a reader of configurations panic, and one that is readable never hides a block that follows it.
#![no_main]

use std::path::Path;

use flotilla::configuration::{constraints, parse, references};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let native = Path::new("main.tf");
    let line = [bytes, b"\n"].concat();
    if parse(native, &line).is_ok_and(|file| file.get("last").is_none()) {
        let longer = parse(native, &[&line[..], b"last {}"].concat()).unwrap();
        assert!(longer["last"].is_array());
    }
    let _ = parse(Path::new("main.tf.json"), bytes);

    let text = String::from_utf8_lossy(bytes);
    for path in references::attributes_read(&text, "pool") {
        assert!(path.split('.').all(|name| text.contains(name)));
    }
    references::may_read(&text, "size");
    references::path_of(&text);
    constraints::allows(&text, "1.2.3");
    constraints::allows("~> 1.2", &text);
});
