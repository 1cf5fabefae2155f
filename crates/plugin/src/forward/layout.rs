//! Reading one of a vendor's schemas.

use bytes::Bytes;
use prost::Message;

use crate::messages as wire;
use crate::{AttributeSchema, BlockSchema, NestedSchema, Nesting, Schema, Type};

/// The schema has something that none of Flotilla's types has, such as a write-only argument or a value of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnusualLayout;

/// Names and descriptions are leaked, as Flotilla's own are static. Only the few types in use are read, once a run.
pub(super) fn read(encoded: Bytes) -> Result<Schema, UnusualLayout> {
    // Protocol 5 marks a write-only argument in the field that protocol 6 has for nested ones, so that fails here.
    let schema = wire::Schema::decode(encoded).map_err(|_| UnusualLayout)?;
    Ok(Schema { version: schema.version, block: block(schema.block)? })
}

fn block(block: wire::Block) -> Result<BlockSchema, UnusualLayout> {
    Ok(BlockSchema {
        description: block.description.leak(),
        deprecated: block.deprecated,
        attributes: block.attributes.into_iter().map(attribute).collect::<Result<_, _>>()?,
        blocks: block.blocks.into_iter().map(nested_block).collect::<Result<_, _>>()?,
    })
}

fn nested_block(nested: wire::NestedBlock) -> Result<NestedSchema, UnusualLayout> {
    Ok(NestedSchema {
        name: nested.name.leak(),
        block: block(nested.block)?,
        nesting: nesting(nested.nesting)?,
        min_items: nested.min_items.try_into().unwrap_or(0),
        max_items: nested.max_items.try_into().ok().filter(|most| *most > 0),
    })
}

fn attribute(encoded: wire::Attribute) -> Result<AttributeSchema, UnusualLayout> {
    if encoded.write_only {
        return Err(UnusualLayout);
    }
    let (value_type, nested) = match encoded.nested {
        Some(nested) => {
            let nesting = nesting(nested.nesting)?;
            let members = nested.attributes.into_iter().map(attribute).collect::<Result<Vec<_>, _>>()?;
            let object = Type::Object(members.iter().map(|member| (member.name, member.value_type.clone())).collect());
            (nesting.around(object), Some((nesting, members)))
        }
        None => {
            let notation = serde_json::from_slice(&encoded.value_type).map_err(|_| UnusualLayout)?;
            (Type::from_json(&notation).ok_or(UnusualLayout)?, None)
        }
    };
    Ok(AttributeSchema {
        name: encoded.name.leak(),
        description: encoded.description.leak(),
        value_type,
        nested,
        required: encoded.required,
        optional: encoded.optional,
        computed: encoded.computed,
        sensitive: encoded.sensitive,
        deprecated: encoded.deprecated,
    })
}

fn nesting(number: i32) -> Result<Nesting, UnusualLayout> {
    let known = [Nesting::Single, Nesting::List, Nesting::Set];
    known.into_iter().find(|nesting| *nesting as i32 == number).ok_or(UnusualLayout)
}
