//! What removing a computed argument from a configuration does.
//!
//! State cannot show whether such a value was written or is the platform's choice, so each apply notes which were.

use std::collections::BTreeSet;

use flotilla_plugin::Value;
use serde::{Deserialize, Serialize};

use super::compare::{Unknowns, is_unset, partners, same_objects};
use super::plan::{Planner, is_omitted};
use crate::schema::{Attribute, Effect, Mode, Omitted, Shape};

/// The places of the computed arguments that a configuration gives, such as `pool.place[1f2e].racks`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Written(BTreeSet<String>);

impl Written {
    pub fn of(members: &[Attribute], config: &Value) -> Self {
        let mut written = Self::default();
        written.add(members, config, "");
        written
    }

    fn add(&mut self, members: &[Attribute], config: &Value, prefix: &str) {
        for member in members.iter().filter(|member| reaches_platform(member)) {
            let value = &config[member.name];
            if is_omitted(member, value) {
                continue;
            }
            let place = format!("{prefix}{}", member.name);
            if let Some(inner) = member.shape.members() {
                for (position, object) in member.objects(value).iter().enumerate() {
                    self.add(inner, object, &prefix_inside(member, &place, position, object));
                }
            }
            // Modules pass `{}` or `[]` for "not set", and dropping that is no removal.
            if member.is_left_to_platform() && !is_unset(member, value) {
                self.0.insert(place);
            }
        }
    }
}

fn reaches_platform(member: &Attribute) -> bool {
    member.is_argument() && member.effect != Some(Effect::StateOnly) && member.removal.is_none()
}

/// One of several blocks is known by its required members, since its position in a set can change.
fn prefix_inside(block: &Attribute, place: &str, position: usize, config: &Value) -> String {
    if block.holds_one_object() {
        return format!("{place}.");
    }
    let members = block.shape.members().unwrap_or_default();
    let required = members.iter().filter(|member| member.mode == Mode::Required && !member.is_block);
    let identity: String = required.map(|member| config[member.name].to_json().to_string()).collect();
    if identity.is_empty() {
        return format!("{place}[{position}].");
    }
    format!("{place}[{:x}].", crc32fast::hash(identity.to_lowercase().as_bytes()))
}

/// An argument that keeps its value although the configuration omits it.
pub struct Leftover {
    /// The dotted path of names.
    pub name: String,
    /// How to be rid of the value.
    pub advice: String,
}

/// The state less the values whose removal clears them, and the arguments whose removal does not. `written` is `None`
/// for an object that no apply has noted it of.
pub fn after_removals(
    members: &[Attribute],
    state: &Value,
    config: &Value,
    written: Option<&Written>,
) -> (Value, Vec<Leftover>) {
    let mut state = state.clone();
    let mut search = Search { written, leftovers: Vec::new() };
    search.object(members, &mut state, config, "", "");
    search.leftovers.dedup_by(|a, b| a.name == b.name);
    (state, search.leftovers)
}

struct Search<'a> {
    written: Option<&'a Written>,
    leftovers: Vec<Leftover>,
}

impl Search<'_> {
    fn object(&mut self, members: &[Attribute], state: &mut Value, config: &Value, prefix: &str, names: &str) {
        for member in members.iter().filter(|member| reaches_platform(member)) {
            let configured = &config[member.name];
            if member.is_moot(state) || configured.is_unknown() || is_unset(member, &state[member.name]) {
                continue;
            }
            let Some(value) = state.at_mut(member.name) else { continue };
            let place = format!("{prefix}{}", member.name);
            let name = format!("{names}{}", member.name);
            if !is_omitted(member, configured) {
                self.blocks(member, value, configured, &place, &name);
            } else if member.is_left_to_platform() && !is_superseded(member, members, config) {
                self.omitted(member, value, &place, name);
            }
        }
    }

    fn omitted(&mut self, attribute: &Attribute, value: &mut Value, place: &str, name: String) {
        let was_written = self.written.map(|written| written.0.contains(place));
        if attribute.omitted == Omitted::Unmanaged {
            let cleared = cleared(attribute, value);
            match was_written {
                Some(true) => *value = cleared,
                None if cleared != *value => self.leftovers.push(Leftover { name, advice: how_to_clear(attribute) }),
                _ => {}
            }
            return;
        }
        let found_before = self.leftovers.len();
        // A block with required members stays in force, and may need the others, so none of them is cleared.
        let members = attribute.shape.members().unwrap_or_default();
        if attribute.holds_one_object() && members.iter().all(|member| member.mode != Mode::Required) {
            self.blocks(attribute, value, &Value::Null, place, &name);
        }
        if was_written == Some(true) && !is_unset(attribute, value) {
            // One warning for a block stands for those of its members.
            self.leftovers.truncate(found_before);
            self.leftovers.push(Leftover { name, advice: "To change it, give a value.".into() });
        }
    }

    /// Looks inside each stored block that the configuration leaves in place.
    fn blocks(&mut self, block: &Attribute, value: &mut Value, config: &Value, place: &str, name: &str) {
        let (Some(members), Value::List(stored)) = (block.shape.members(), value) else { return };
        let names = format!("{name}.");
        if block.holds_one_object() {
            for object in stored {
                self.object(members, object, &config[0], &format!("{place}."), &names);
            }
            return;
        }
        let config = config.items();
        let describes = |config: &Value, stored: &Value| {
            same_objects(members, stored, &Planner::PLAIN.object(members, stored, config), Unknowns::Differ)
        };
        for (position, partner) in partners(block, config, stored, describes).into_iter().enumerate() {
            if let Some(at) = partner {
                let prefix = prefix_inside(block, place, position, &config[position]);
                self.object(members, &mut stored[at], &config[position], &prefix, &names);
            }
        }
    }
}

/// Whether the configuration gives another argument in this one's place.
fn is_superseded(attribute: &Attribute, siblings: &[Attribute], config: &Value) -> bool {
    let excludes = |a: &Attribute, b: &Attribute| {
        a.conflicts.contains(&b.name) || a.deprecation.is_some() && a.follows.contains(&b.name)
    };
    let mut given = siblings.iter().filter(|sibling| !is_omitted(sibling, &config[sibling.name]));
    attribute.omitted != Omitted::Unmanaged
        && given.any(|sibling| excludes(attribute, sibling) || excludes(sibling, attribute))
}

/// The dotted paths of the booleans in a single block, and in the single blocks inside it.
fn switches(block: &Attribute) -> Vec<String> {
    let mut found = Vec::new();
    for member in block.shape.members().unwrap_or_default() {
        if matches!(member.shape, Shape::Bool) && member.effect == Some(Effect::Update) {
            found.push(member.name.to_owned());
        } else if member.holds_one_object() {
            found.extend(switches(member).iter().map(|inner| format!("{}.{inner}", member.name)));
        }
    }
    found
}

fn cleared(attribute: &Attribute, value: &Value) -> Value {
    if !attribute.holds_one_object() {
        return attribute.shape.zero();
    }
    let mut block = value.clone();
    for switch in switches(attribute) {
        if let Some(Value::Bool(is_on)) = block.at_mut(&switch) {
            *is_on = false;
        }
    }
    block
}

fn how_to_clear(attribute: &Attribute) -> String {
    let name = attribute.name;
    if let Some(switch) = switches(attribute).first().filter(|_| attribute.holds_one_object()) {
        return format!("To turn it off, write the block with {switch} = false.");
    }
    match attribute.shape {
        _ if attribute.is_cleared_by_empty_block => format!("To clear it, write one empty block: {name} {{}}."),
        // An empty string is the same as an omitted one.
        Shape::Text => "To change it, give a value. To clear it, use the platform's console.".into(),
        _ => format!("To clear it, set {name} = {}.", attribute.shape.zero().to_json()),
    }
}
