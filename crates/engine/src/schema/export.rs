//! Declarations as the CLI sees them.

use flotilla_plugin::{AttributeSchema, BlockSchema, NestedSchema, Nesting, Type};

use super::{Attribute, Mode, Shape};

pub(crate) fn object_type(members: &[Attribute]) -> Type {
    Type::Object(members.iter().map(|member| (member.name, value_type(&member.shape))).collect())
}

pub(crate) fn value_type(shape: &Shape) -> Type {
    match shape {
        Shape::Bool => Type::Bool,
        Shape::Integer | Shape::Number => Type::Number,
        Shape::Text => Type::String,
        Shape::List(item) => Type::List(Box::new(value_type(item))),
        Shape::Set(item) => Type::Set(Box::new(value_type(item))),
        Shape::Map(item) => Type::Map(Box::new(value_type(item))),
        Shape::Object(members) => object_type(members),
    }
}

pub(crate) fn block_schema(members: &[Attribute], description: &'static str, deprecated: bool) -> BlockSchema {
    let (blocks, attributes): (Vec<_>, Vec<_>) = members.iter().partition(|member| member.is_block);
    BlockSchema {
        description,
        deprecated,
        attributes: attributes.into_iter().map(attribute_schema).collect(),
        blocks: blocks.into_iter().map(nested_schema).collect(),
    }
}

fn attribute_schema(attribute: &Attribute) -> AttributeSchema {
    let members = attribute.shape.members().filter(|_| attribute.is_nested);
    AttributeSchema {
        name: attribute.name,
        description: attribute.description,
        value_type: value_type(&attribute.shape),
        nested: members.map(|members| (nesting(&attribute.shape), members.iter().map(attribute_schema).collect())),
        required: attribute.mode == Mode::Required,
        optional: matches!(attribute.mode, Mode::Optional | Mode::OptionalComputed),
        computed: attribute.is_computed(),
        sensitive: attribute.is_sensitive,
        deprecated: attribute.deprecation.is_some(),
    }
}

fn nesting(shape: &Shape) -> Nesting {
    match shape {
        Shape::Object(_) => Nesting::Single,
        Shape::Set(_) => Nesting::Set,
        _ => Nesting::List,
    }
}

fn nested_schema(block: &Attribute) -> NestedSchema {
    NestedSchema {
        name: block.name,
        block: block_schema(block.shape.members().unwrap_or_default(), block.description, block.deprecation.is_some()),
        nesting: nesting(&block.shape),
        min_items: block.min_items,
        max_items: block.max_items,
    }
}
