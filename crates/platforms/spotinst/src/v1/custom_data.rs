//! `custom_data`, which is written plain or in base64 and is always sent in base64.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use flotilla_engine::schema::{Attribute, Omitted};
use flotilla_engine::{Secret, Value};

use crate::arguments::text;

/// As lenient as the vendor's decoder, so that the same texts count as encoded already.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// The SHA-1 of no bytes, which old state holds for "none".
const NONE: &str = "da39a3ee5e6b4b0d3255bfef95601890afd80709";

pub fn attribute() -> Attribute {
    text("custom_data", "A start-up script. Text that is valid base64 is sent as it is, and any other is encoded.")
        .computed()
        // The vendor's is not, and so the CLI itself logs both values whenever a refresh finds it changed.
        .sensitive()
        .omitted(Omitted::Means(NONE.into()))
        .same_when(|a, b| encode(a) == encode(b))
        .encoded(|value| encode(value).into())
}

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.replace(['\r', '\n'], "")).ok()
}

fn encode(value: &Value) -> String {
    let text = value.as_str().unwrap_or_default();
    if decode(text).is_some() { text.to_owned() } else { BASE64.encode(text) }
}

/// Keeps both spellings out of logs and errors. The engine knows only the one that is written or read.
pub fn withhold(value: &Value) {
    let encoded = encode(value);
    decode(&encoded).and_then(|plain| String::from_utf8(plain).ok()).map(Secret::new);
    Secret::new(encoded);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_what_is_not_base64_is_encoded() {
        for (written, sent) in
            [("date", "date"), ("ZGF0\nZQ==\n", "ZGF0\nZQ==\n"), ("date -u", "ZGF0ZSAtdQ=="), ("ls", "bHM=")]
        {
            assert_eq!(encode(&written.into()), sent);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_read_back_is_never_encoded_again(written in "[a-zé=+ \n]{0,12}") {
            let sent = encode(&written.into());
            prop_assert_eq!(encode(&sent.as_str().into()), sent);
        }
    }
}
