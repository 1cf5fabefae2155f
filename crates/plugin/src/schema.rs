//! Schemas as the CLI sees them.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<&'static str, Type>),
}

impl Type {
    /// The protocol's notation, such as `["map","string"]`.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Bool => json!("bool"),
            Self::Number => json!("number"),
            Self::String => json!("string"),
            Self::List(item) => json!(["list", item.to_json()]),
            Self::Set(item) => json!(["set", item.to_json()]),
            Self::Map(item) => json!(["map", item.to_json()]),
            Self::Object(members) => {
                json!(["object", members.iter().map(|(name, member)| (*name, member.to_json())).collect::<Json>()])
            }
        }
    }
}

pub struct ProviderSchema {
    pub provider: Schema,
    pub resources: BTreeMap<&'static str, Schema>,
    pub data_sources: BTreeMap<&'static str, Schema>,
    pub ephemeral_resources: BTreeMap<&'static str, Schema>,
    /// The arguments of `list` blocks, for each resource type that can be imported.
    pub lists: BTreeMap<&'static str, Schema>,
}

pub struct Schema {
    pub version: i64,
    pub block: BlockSchema,
}

#[derive(Default)]
pub struct BlockSchema {
    pub description: &'static str,
    pub deprecated: bool,
    pub attributes: Vec<AttributeSchema>,
    pub blocks: Vec<NestedSchema>,
}

pub struct AttributeSchema {
    pub name: &'static str,
    pub description: &'static str,
    pub value_type: Type,
    /// The members, each with flags of its own, which then stand in for the type. Protocol 5 has no such thing.
    pub nested: Option<(Nesting, Vec<AttributeSchema>)>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub deprecated: bool,
}

pub struct NestedSchema {
    pub name: &'static str,
    pub block: BlockSchema,
    pub nesting: Nesting,
    pub min_items: usize,
    pub max_items: Option<usize>,
}

/// The discriminants are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Single = 1,
    List = 2,
    Set = 3,
}
