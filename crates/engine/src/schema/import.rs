//! A vendor's schema as attributes, so that it can be laid beside a declaration.

use flotilla_plugin::{AttributeSchema, BlockSchema, NestedSchema, Nesting, Type, Value};

use super::{Attribute, Mode, Omitted, Shape, computed, list, map, set};

/// The members of a block. `plans` are the vendor's for a blank one, the first of them without inner blocks; they give
/// the defaults, and show which inner blocks are computed. Where there is no plan to tell, the member's
/// default is unknown.
pub(crate) fn vendor_attributes(block: &BlockSchema, plans: &[&Value]) -> Vec<Attribute> {
    let blank = plans.first().copied().filter(|blank| !blank.is_null()).unwrap_or(&Value::Unknown);
    let attributes = block.attributes.iter().map(|schema| attribute(schema, &blank[schema.name]));
    attributes.chain(block.blocks.iter().map(|schema| nested_block(schema, plans))).collect()
}

fn attribute(schema: &AttributeSchema, planned: &Value) -> Attribute {
    let mode = match (schema.required, schema.optional, schema.computed) {
        (true, _, _) => Mode::Required,
        (_, true, true) => Mode::OptionalComputed,
        (_, true, false) => Mode::Optional,
        (_, false, _) => Mode::Computed,
    };
    let shape = match &schema.nested {
        Some((nesting, members)) => {
            nested_shape(*nesting, members.iter().map(|member| attribute(member, &Value::Unknown)).collect())
        }
        None => shape(&schema.value_type),
    };
    let has_default = mode == Mode::Optional && !shape.is_collection();
    Attribute {
        is_nested: schema.nested.is_some(),
        is_sensitive: schema.sensitive,
        deprecation: schema.deprecated.then_some(""),
        omitted: Omitted::as_planned(if has_default { planned } else { &Value::Null }),
        ..Attribute::new(schema.name, shape, mode, None, schema.description)
    }
}

fn nested_block(schema: &NestedSchema, plans: &[&Value]) -> Attribute {
    let blank = plans.first().filter(|blank| matches!(blank, Value::Map(_)));
    let is_computed = blank.is_some_and(|blank| blank[schema.name].is_unknown());
    let inner_plans: Vec<_> = plans.iter().skip(1).map(|plan| &plan[schema.name][0]).collect();
    let shape = nested_shape(schema.nesting, vendor_attributes(&schema.block, &inner_plans));
    let mode = if is_computed { Mode::OptionalComputed } else { Mode::Optional };
    Attribute {
        is_block: true,
        omitted: if blank.is_some() { Omitted::Zero } else { Omitted::Default(Value::Unknown) },
        min_items: schema.min_items,
        max_items: schema.max_items,
        deprecation: schema.block.deprecated.then_some(""),
        ..Attribute::new(schema.name, shape, mode, None, schema.block.description)
    }
}

fn nested_shape(nesting: Nesting, members: Vec<Attribute>) -> Shape {
    match nesting {
        Nesting::Single => Shape::Object(members),
        Nesting::List => list(Shape::Object(members)),
        Nesting::Set => set(Shape::Object(members)),
    }
}

fn shape(value_type: &Type) -> Shape {
    match value_type {
        Type::Bool => Shape::Bool,
        Type::Number => Shape::Number,
        Type::String => Shape::Text,
        Type::List(item) => list(shape(item)),
        Type::Set(item) => set(shape(item)),
        Type::Map(item) => map(shape(item)),
        Type::Object(members) => {
            Shape::Object(members.iter().map(|(name, member)| computed(name, shape(member), "")).collect())
        }
    }
}
