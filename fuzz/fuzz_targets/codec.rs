//! Whatever decodes comes back the same from its own encoding.
#![no_main]

use flotilla_plugin::{Type, decode, encode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let inner = Type::Object([("n", Type::Number), ("m", Type::Map(Box::new(Type::String)))].into());
    let value_type = Type::Object([("b", Type::Bool), ("s", Type::Set(Box::new(inner)))].into());
    if let Ok(value) = decode(bytes, &value_type) {
        assert_eq!(decode(&encode(&value), &value_type).unwrap(), value);
    }
});
