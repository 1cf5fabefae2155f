//! Resource identities. Every type's is the one attribute `id`, which holds the import id.

use std::collections::BTreeSet;

use bytes::Bytes;
use prost::Message;

use crate::messages as wire;
use crate::{Type, Value, decode, encode};

pub fn schemas(types: BTreeSet<&'static str>) -> wire::IdentitySchemasResponse {
    let id = wire::IdentityAttribute {
        name: "id".into(),
        value_type: Type::String.to_json().to_string().into(),
        required_for_import: true,
        description: "The object's import id.".into(),
    };
    let schema = Bytes::from(wire::IdentitySchema { version: 0, attributes: vec![id] }.encode_to_vec());
    wire::IdentitySchemasResponse { schemas: types.into_iter().map(|name| (name.to_owned(), schema.clone())).collect() }
}

/// Whether another provider's identity schema means the same as Flotilla's.
pub fn is_same_schema(encoded: Bytes) -> bool {
    let Ok(schema) = wire::IdentitySchema::decode(encoded) else { return false };
    schema.version == 0 && matches!(&schema.attributes[..], [only] if only.name == "id")
}

pub fn of(import_id: String) -> wire::Identity {
    wire::Identity {
        data: wire::DynamicValue { msgpack: encode(&Value::from_iter([("id".to_owned(), import_id.into())])) },
    }
}

pub fn import_id(identity: &wire::Identity) -> Option<String> {
    Some(decode(&identity.data.msgpack, &Type::Object([("id", Type::String)].into())).ok()?["id"].text()?.to_owned())
}
