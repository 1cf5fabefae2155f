//! What must hold of every declaration.

use flotilla_engine::Platform;
use flotilla_engine::schema::{Attribute, Mode};

/// Every attribute at every depth, with its dotted path and the blocks around it, itself last.
pub fn flatten(attributes: &[Attribute]) -> Vec<(String, Vec<&Attribute>)> {
    let mut all = Vec::new();
    for attribute in attributes {
        all.push((attribute.name.to_owned(), vec![attribute]));
        for (path, chain) in flatten(attribute.shape.members().unwrap_or_default()) {
            all.push((format!("{}.{path}", attribute.name), [vec![attribute], chain].concat()));
        }
    }
    all
}

pub fn check(platform: &Platform) {
    let catalog = (platform.build)();
    let types =
        catalog.declarations().into_iter().map(|(_, declaration)| (declaration.name, &declaration.attributes[..]));
    for (owner, attributes) in types.chain([(platform.name, catalog.settings())]) {
        let all = flatten(attributes);
        for (path, chain) in &all {
            let attribute = chain[chain.len() - 1];
            assert_eq!(all.iter().filter(|(other, _)| other == path).count(), 1, "{owner}.{path} is declared twice");
            assert!(attribute.description.ends_with('.'), "{owner}.{path} needs a description in sentences");
            let has_effect = attribute.effect.is_some() || attribute.is_block;
            assert_eq!(
                has_effect,
                attribute.mode != Mode::Computed,
                "{owner}.{path} must have an effect if it can be set"
            );
            for followed in attribute.follows.iter().filter(|followed| **followed != "*") {
                assert!(
                    all.iter().any(|(path, _)| path == followed),
                    "{owner}.{path} follows {followed}, which does not exist"
                );
            }
            let siblings = chain.iter().rev().nth(1).map_or(attributes, |parent| parent.shape.members().unwrap());
            for other in attribute.conflicts {
                assert!(
                    siblings.iter().any(|sibling| sibling.name == *other),
                    "{owner}.{path} conflicts with no {other}"
                );
            }
        }
    }
}
