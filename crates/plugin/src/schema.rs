//! Schemas as the CLI sees them.

use std::collections::{BTreeMap, BTreeSet};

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

    /// The inverse of [`Type::to_json`], which leaks the names. `None` for a tuple, or for a value of any type.
    pub fn from_json(notation: &Json) -> Option<Self> {
        let item = || Self::from_json(&notation[1]).map(Box::new);
        Some(match notation.as_str().or(notation[0].as_str())? {
            "bool" => Self::Bool,
            "number" => Self::Number,
            "string" => Self::String,
            "list" => Self::List(item()?),
            "set" => Self::Set(item()?),
            "map" => Self::Map(item()?),
            "object" => {
                let member = |(name, json): (&String, &Json)| Some((&*name.clone().leak(), Self::from_json(json)?));
                Self::Object(notation[1].as_object()?.iter().map(member).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct ProviderSchema {
    pub provider: Schema,
    pub resources: BTreeMap<&'static str, Schema>,
    pub data_sources: BTreeMap<&'static str, Schema>,
    pub ephemeral_resources: BTreeMap<&'static str, Schema>,
    /// The arguments of `list` blocks, for each resource type that can be imported.
    pub lists: BTreeMap<&'static str, Schema>,
    /// The resource types that can be imported by identity.
    pub identities: BTreeSet<&'static str>,
}

#[derive(Default)]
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

impl BlockSchema {
    /// The type of the block's values.
    pub fn value_type(&self) -> Type {
        let attributes = self.attributes.iter().map(|attribute| (attribute.name, attribute.value_type.clone()));
        let blocks = self.blocks.iter().map(|nested| (nested.name, nested.nesting.around(nested.block.value_type())));
        Type::Object(attributes.chain(blocks).collect())
    }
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

impl Nesting {
    /// The type of a value that holds objects of this type in this way.
    pub fn around(self, object: Type) -> Type {
        match self {
            Self::Single => object,
            Self::List => Type::List(Box::new(object)),
            Self::Set => Type::Set(Box::new(object)),
        }
    }
}
