//! The protobuf messages of plugin protocols 5 and 6, holding only the fields in use. The two agree in all
//! but `Attribute.nested`, whose number protocol 5 gives to a flag.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::{Message, Oneof};

/// Declares messages, one field to a line: `tag name: Type = prost's kind`.
macro_rules! messages {
    ($($message:ident { $($tag:literal $field:ident: $type:ty = ($($kind:tt)+);)* })+) => {$(
        #[derive(Clone, PartialEq, Message)]
        pub struct $message {
            $(#[prost($($kind)+, tag = $tag)] pub $field: $type,)*
        }
    )+};
}

messages! {
    Empty {}
    DynamicValue {
        1 msgpack: Vec<u8> = (bytes);
    }
    RawState {
        1 json: Vec<u8> = (bytes);
        2 flatmap: BTreeMap<String, String> = (btree_map = "string, string");
    }
    Diagnostic {
        1 severity: i32 = (int32);
        2 summary: String = (string);
        3 detail: String = (string);
        4 attribute: Option<AttributePath> = (message);
    }
    AttributePath {
        1 steps: Vec<Step> = (message, repeated);
    }
    Schema {
        1 version: i64 = (int64);
        2 block: Block = (message, required);
    }
    Block {
        2 attributes: Vec<Attribute> = (message, repeated);
        3 blocks: Vec<NestedBlock> = (message, repeated);
        4 description: String = (string);
        6 deprecated: bool = (bool);
    }
    Attribute {
        1 name: String = (string);
        2 value_type: Vec<u8> = (bytes);
        3 description: String = (string);
        4 required: bool = (bool);
        5 optional: bool = (bool);
        6 computed: bool = (bool);
        7 sensitive: bool = (bool);
        9 deprecated: bool = (bool);
        10 nested: Option<NestedAttributes> = (message);
        11 write_only: bool = (bool);
    }
    NestedAttributes {
        1 attributes: Vec<Attribute> = (message, repeated);
        3 nesting: i32 = (int32);
    }
    NestedBlock {
        1 name: String = (string);
        2 block: Block = (message, required);
        3 nesting: i32 = (int32);
        4 min_items: i64 = (int64);
        5 max_items: i64 = (int64);
    }
    ServerCapabilities {
        1 plan_destroy: bool = (bool);
        2 get_provider_schema_optional: bool = (bool);
        3 move_resource_state: bool = (bool);
    }
    SchemaResponse {
        1 provider: Schema = (message, required);
        2 resources: BTreeMap<String, Schema> = (btree_map = "string, message");
        3 data_sources: BTreeMap<String, Schema> = (btree_map = "string, message");
        6 capabilities: ServerCapabilities = (message, required);
        8 ephemeral_resources: BTreeMap<String, Schema> = (btree_map = "string, message");
        9 lists: BTreeMap<String, Schema> = (btree_map = "string, message");
    }
    SchemaEnvelope {
        1 provider: Bytes = (bytes = "bytes");
        2 resources: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
        3 data_sources: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
        4 diagnostics: Vec<Diagnostic> = (message, repeated);
        5 provider_meta: Option<Bytes> = (bytes = "bytes", optional);
        6 capabilities: ServerCapabilities = (message, required);
        7 functions: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
        8 ephemeral_resources: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
        9 lists: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
        11 actions: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
    }
    IdentityAttribute {
        1 name: String = (string);
        2 value_type: Vec<u8> = (bytes);
        3 required_for_import: bool = (bool);
        5 description: String = (string);
    }
    IdentitySchema {
        1 version: i64 = (int64);
        2 attributes: Vec<IdentityAttribute> = (message, repeated);
    }
    IdentitySchemasResponse {
        1 schemas: BTreeMap<String, Bytes> = (btree_map = "string, bytes");
    }
    Identity {
        1 data: DynamicValue = (message, required);
    }
    Named {
        1 type_name: String = (string);
    }
    ListRequest {
        1 type_name: String = (string);
        2 config: DynamicValue = (message, required);
        3 includes_objects: bool = (bool);
        4 limit: i64 = (int64);
    }
    ListEvent {
        1 identity: Option<Identity> = (message);
        2 display_name: String = (string);
        3 object: Option<DynamicValue> = (message);
        4 diagnostics: Vec<Diagnostic> = (message, repeated);
    }
    ValidateProviderRequest {
        1 config: DynamicValue = (message, required);
    }
    ConfigureRequest {
        1 cli_version: String = (string);
        2 config: DynamicValue = (message, required);
        3 capabilities: Option<Bytes> = (bytes = "bytes", optional);
    }
    ConfigRequest {
        1 type_name: String = (string);
        2 config: DynamicValue = (message, required);
    }
    DiagnosticsResponse {
        1 diagnostics: Vec<Diagnostic> = (message, repeated);
    }
    StateResponse {
        1 state: Option<DynamicValue> = (message);
        2 diagnostics: Vec<Diagnostic> = (message, repeated);
        3 private: Vec<u8> = (bytes);
        5 identity: Option<Identity> = (message);
    }
    UpgradeRequest {
        1 type_name: String = (string);
        3 state: RawState = (message, required);
    }
    MoveRequest {
        2 source_type_name: String = (string);
        4 state: RawState = (message, required);
        5 target_type_name: String = (string);
        6 private: Vec<u8> = (bytes);
    }
    ReadRequest {
        1 type_name: String = (string);
        2 state: DynamicValue = (message, required);
        3 private: Vec<u8> = (bytes);
        6 identity: Option<Identity> = (message);
    }
    ChangeRequest {
        1 type_name: String = (string);
        2 prior: DynamicValue = (message, required);
        3 planned: DynamicValue = (message, required);
        4 config: DynamicValue = (message, required);
        5 private: Vec<u8> = (bytes);
    }
    PlanResponse {
        1 planned: Option<DynamicValue> = (message);
        2 requires_replace: Vec<AttributePath> = (message, repeated);
        3 private: Vec<u8> = (bytes);
        4 diagnostics: Vec<Diagnostic> = (message, repeated);
        5 legacy_type_system: bool = (bool);
        7 identity: Option<Identity> = (message);
    }
    ApplyResponse {
        1 state: Option<DynamicValue> = (message);
        2 private: Vec<u8> = (bytes);
        3 diagnostics: Vec<Diagnostic> = (message, repeated);
        4 legacy_type_system: bool = (bool);
        5 identity: Option<Identity> = (message);
    }
    ImportRequest {
        1 type_name: String = (string);
        2 id: String = (string);
        4 identity: Option<Identity> = (message);
    }
    ImportedResource {
        1 type_name: String = (string);
        2 state: Option<DynamicValue> = (message);
        3 private: Vec<u8> = (bytes);
        4 identity: Option<Identity> = (message);
    }
    ImportResponse {
        1 resources: Vec<ImportedResource> = (message, repeated);
        2 diagnostics: Vec<Diagnostic> = (message, repeated);
    }
    OpenEphemeralResponse {
        1 diagnostics: Vec<Diagnostic> = (message, repeated);
        3 result: Option<DynamicValue> = (message);
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Step {
    #[prost(oneof = "Selector", tags = "1, 2, 3")]
    pub selector: Option<Selector>,
}

/// A oneof, so that index 0 goes on the wire.
#[derive(Clone, PartialEq, Oneof)]
pub enum Selector {
    #[prost(string, tag = 1)]
    Attribute(String),
    #[prost(string, tag = 2)]
    Key(String),
    #[prost(int64, tag = 3)]
    Index(i64),
}

pub fn dynamic(value: &crate::Value) -> Option<DynamicValue> {
    Some(DynamicValue { msgpack: crate::encode(value) })
}

pub fn diagnostics(diagnostics: Vec<crate::Diagnostic>) -> Vec<Diagnostic> {
    let convert = |diagnostic: crate::Diagnostic| Diagnostic {
        severity: diagnostic.severity as i32,
        summary: diagnostic.summary,
        detail: diagnostic.detail,
        attribute: (!diagnostic.path.0.is_empty()).then(|| diagnostic.path.into()),
    };
    diagnostics.into_iter().map(convert).collect()
}

impl From<crate::Path> for AttributePath {
    fn from(path: crate::Path) -> Self {
        let selector = |step| match step {
            crate::Step::Attribute(name) => Selector::Attribute(name),
            crate::Step::Key(key) => Selector::Key(key),
            crate::Step::Index(index) => Selector::Index(index as i64),
        };
        Self { steps: path.0.into_iter().map(|step| Step { selector: Some(selector(step)) }).collect() }
    }
}

impl From<RawState> for crate::RawState {
    fn from(state: RawState) -> Self {
        if state.json.is_empty() { Self::Flat(state.flatmap) } else { Self::Json(state.json) }
    }
}

impl From<crate::ProviderSchema> for SchemaResponse {
    fn from(schema: crate::ProviderSchema) -> Self {
        let by_name = |schemas: BTreeMap<&str, crate::Schema>| {
            schemas.into_iter().map(|(name, schema)| (name.to_owned(), schema.into())).collect()
        };
        Self {
            provider: schema.provider.into(),
            resources: by_name(schema.resources),
            data_sources: by_name(schema.data_sources),
            ephemeral_resources: by_name(schema.ephemeral_resources),
            lists: by_name(schema.lists),
            capabilities: ServerCapabilities {
                plan_destroy: true,
                get_provider_schema_optional: true,
                move_resource_state: true,
            },
        }
    }
}

impl From<crate::Schema> for Schema {
    fn from(schema: crate::Schema) -> Self {
        Self { version: schema.version, block: schema.block.into() }
    }
}

impl From<crate::AttributeSchema> for Attribute {
    fn from(attribute: crate::AttributeSchema) -> Self {
        let nested = attribute.nested.map(|(nesting, members)| NestedAttributes {
            attributes: members.into_iter().map(Self::from).collect(),
            nesting: nesting as i32,
        });
        Self {
            name: attribute.name.to_owned(),
            value_type: if nested.is_some() { Vec::new() } else { attribute.value_type.to_json().to_string().into() },
            description: attribute.description.to_owned(),
            required: attribute.required,
            optional: attribute.optional,
            computed: attribute.computed,
            sensitive: attribute.sensitive,
            deprecated: attribute.deprecated,
            nested,
            write_only: false,
        }
    }
}

impl From<crate::BlockSchema> for Block {
    fn from(block: crate::BlockSchema) -> Self {
        let nested = |nested: crate::NestedSchema| NestedBlock {
            name: nested.name.to_owned(),
            block: nested.block.into(),
            nesting: nested.nesting as i32,
            min_items: nested.min_items as i64,
            max_items: nested.max_items.unwrap_or(0) as i64,
        };
        Self {
            attributes: block.attributes.into_iter().map(Attribute::from).collect(),
            blocks: block.blocks.into_iter().map(nested).collect(),
            description: block.description.to_owned(),
            deprecated: block.deprecated,
        }
    }
}
