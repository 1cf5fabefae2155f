//! Values in MessagePack, the form in which the CLI exchanges them.

use std::collections::BTreeMap;

use rmpv::ValueRef as Packed;

use crate::{Number, Type, Value};

/// Far beyond any schema's nesting, and far below what the stack can take.
const MAX_DEPTH: usize = 128;

#[derive(Debug, thiserror::Error)]
pub enum CodecError {
    #[error("the value is not MessagePack: {0}")]
    Malformed(#[from] rmpv::decode::Error),
    #[error("the value does not have the schema's type {0}")]
    WrongType(serde_json::Value),
}

/// Decodes a value of the given type. An object comes out with exactly the type's attributes, so that a provider block
/// which follows a vendor's schema can be read too.
pub fn decode(mut bytes: &[u8], value_type: &Type) -> Result<Value, CodecError> {
    unpack(&rmpv::decode::read_value_ref_with_max_depth(&mut bytes, MAX_DEPTH)?, value_type)
}

fn unpack<'a>(packed: &Packed<'a>, value_type: &Type) -> Result<Value, CodecError> {
    let mismatch = || CodecError::WrongType(value_type.to_json());
    let text = |packed: &Packed<'a>| match packed {
        Packed::String(text) => text.into_str().ok_or_else(mismatch),
        _ => Err(mismatch()),
    };
    let number = |number: Option<Number>| number.map(Value::Number).ok_or_else(mismatch);
    match (packed, value_type) {
        (Packed::Nil, _) => Ok(Value::Null),
        // Every extension is an unknown. Some carry refinements, which a provider may ignore.
        (Packed::Ext(..), _) => Ok(Value::Unknown),
        (Packed::Boolean(flag), Type::Bool) => Ok(Value::Bool(*flag)),
        (Packed::Integer(integer), Type::Number) => {
            number(integer.as_i64().map(Number::Integer).or_else(|| Number::from_f64(integer.as_f64()?)))
        }
        (Packed::F32(float), Type::Number) => number(Number::from_f64(f64::from(*float))),
        (Packed::F64(float), Type::Number) => number(Number::from_f64(*float)),
        // The CLI sends as text what a float cannot hold exactly, such as 6.1.
        (Packed::String(_), Type::Number) => number(Number::parse(text(packed)?)),
        (Packed::String(_), Type::String) => text(packed).map(Value::from),
        (Packed::Array(items), Type::List(item) | Type::Set(item)) => {
            items.iter().map(|packed| unpack(packed, item)).collect()
        }
        (Packed::Map(entries), Type::Map(item)) => {
            entries.iter().map(|(key, packed)| Ok((text(key)?.to_owned(), unpack(packed, item)?))).collect()
        }
        (Packed::Map(entries), Type::Object(members)) => {
            let mut object: BTreeMap<_, _> = members.keys().map(|name| (name.to_string(), Value::Null)).collect();
            for (key, packed) in entries {
                let name = text(key)?;
                if let Some((place, member)) = object.get_mut(name).zip(members.get(name)) {
                    *place = unpack(packed, member)?;
                }
            }
            Ok(Value::Map(object))
        }
        _ => Err(mismatch()),
    }
}

pub fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to a vector cannot fail.
    let _ = rmpv::encode::write_value_ref(&mut bytes, &pack(value));
    bytes
}

fn pack(value: &Value) -> Packed<'_> {
    match value {
        Value::Null => Packed::Nil,
        Value::Unknown => Packed::Ext(0, &[0]),
        Value::Bool(flag) => Packed::Boolean(*flag),
        Value::Number(Number::Integer(integer)) => Packed::from(*integer),
        Value::Number(Number::Fraction(fraction)) => Packed::F64(*fraction),
        Value::String(text) => Packed::from(text.as_str()),
        Value::List(items) => Packed::Array(items.iter().map(pack).collect()),
        Value::Map(entries) => {
            Packed::Map(entries.iter().map(|(key, value)| (Packed::from(key.as_str()), pack(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_type() -> impl Strategy<Value = Type> {
        prop_oneof![Just(Type::Bool), Just(Type::Number), Just(Type::String)].prop_recursive(3, 12, 2, |inner| {
            prop_oneof![
                inner.clone().prop_map(|item| Type::List(Box::new(item))),
                inner.clone().prop_map(|item| Type::Map(Box::new(item))),
                (inner.clone(), inner).prop_map(|(a, b)| Type::Object([("a", a), ("b", b)].into())),
            ]
        })
    }

    fn value_of(value_type: &Type) -> BoxedStrategy<Value> {
        let known = match value_type {
            Type::Bool => any::<bool>().prop_map(Value::from).boxed(),
            Type::Number => prop_oneof![any::<i64>().prop_map(Value::from), any::<f64>().prop_map(Value::from)].boxed(),
            Type::String => any::<String>().prop_map(Value::from).boxed(),
            Type::List(item) | Type::Set(item) => {
                prop::collection::vec(value_of(item), 0..3).prop_map(Value::List).boxed()
            }
            Type::Map(item) => {
                prop::collection::btree_map(any::<String>(), value_of(item), 0..3).prop_map(Value::Map).boxed()
            }
            Type::Object(members) => {
                let members = members.iter().map(|(name, member)| (Just(name.to_string()), value_of(member)));
                members.collect::<Vec<_>>().prop_map(Value::from_iter).boxed()
            }
        };
        prop_oneof![1 => Just(Value::Null), 1 => Just(Value::Unknown), 6 => known].boxed()
    }

    fn typed_value() -> impl Strategy<Value = (Value, Type)> {
        any_type().prop_flat_map(|value_type| (value_of(&value_type), Just(value_type)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn values_survive_a_round_trip((value, value_type) in typed_value()) {
            prop_assert_eq!(decode(&encode(&value), &value_type).unwrap(), value);
        }

        #[test]
        fn a_truncated_value_is_an_error((value, value_type) in typed_value(), cut: prop::sample::Index) {
            let bytes = encode(&value);
            prop_assert!(decode(&bytes[..cut.index(bytes.len())], &value_type).is_err());
        }
    }

    #[test]
    fn numbers_arrive_as_integers_floats_or_text() {
        assert_eq!(decode(b"\xa36.1", &Type::Number).unwrap(), Value::from(6.1));
        assert_eq!(decode(b"\xcb\x40\x00\0\0\0\0\0\0", &Type::Number).unwrap(), Value::from(2));
        assert!(decode(b"\xa3inf", &Type::Number).is_err());
    }

    #[test]
    fn a_refined_unknown_is_unknown() {
        assert_eq!(decode(b"\xc7\x03\x0c\x81\x01\xc2", &Type::String).unwrap(), Value::Unknown);
    }

    #[test]
    fn endless_nesting_is_refused() {
        assert!(matches!(decode(&[0x91; 100_000], &Type::String), Err(CodecError::Malformed(_))));
    }
}
