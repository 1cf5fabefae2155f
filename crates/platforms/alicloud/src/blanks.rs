//! The vendor's provider stores `""`, `0`, `false` or an empty collection for whatever it reads and does not find.

use flotilla_engine::schema::*;

/// Gives that spelling to each optional argument that is read back, at every depth. Those named keep their null.
pub fn as_zeros(attributes: &[Attribute], exceptions: &[&str]) -> Vec<Attribute> {
    let respell = |attribute: &Attribute| {
        let mut attribute = attribute.clone();
        if !attribute.is_read_back() || exceptions.contains(&attribute.name) {
            return attribute;
        }
        if let Some(members) = attribute.shape.members() {
            attribute.shape = objects(as_zeros(members, exceptions));
            return attribute;
        }
        let has_no_default = attribute.mode == Mode::Optional && attribute.declared_default().is_none();
        if has_no_default { attribute.blank_as_zero() } else { attribute }
    };
    attributes.iter().map(respell).collect()
}
