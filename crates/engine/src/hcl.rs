//! Writing configuration for an object that exists.

use flotilla_plugin::Value;

use crate::schema::{Attribute, Declaration, Mode, Shape};
use crate::values::compare::{Unknowns, is_unset, same};

/// A string literal in which the text stays text.
pub fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".to_owned(),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>().replace("${", "$${").replace("%{", "%%{"))
}

pub fn import_block(address: &str, id: &str) -> String {
    format!("import {{\n  to = {address}\n  id = {}\n}}", quoted(id))
}

/// Supplies what a literal cannot.
pub trait Expressions {
    /// An expression to write in place of this value, such as a reference to another object.
    fn reference(&self, attribute: &Attribute, value: &Value) -> Option<String>;

    /// An expression for an argument whose value is secret, or is needed but never reported.
    fn variable(&mut self, attribute: &Attribute) -> String;
}

/// A `resource` block with the arguments that are set, which plans no change against `state`. Nor does it later undo
/// what moves by itself, or what another object moves: the arguments at the dotted paths `moved_by_others`.
pub fn resource_block(
    declaration: &Declaration,
    name: &str,
    state: &Value,
    moved_by_others: &[&str],
    expressions: &mut dyn Expressions,
) -> String {
    let exactly_one_of = &declaration.exactly_one_of;
    let mut writer = Writer { expressions, exactly_one_of, moved_by_others, moving: Vec::new(), unread: Vec::new() };
    let mut lines = writer.body(&declaration.attributes, state, &Place::default());
    let ignored = [
        commented("The platform or an autoscaler changes these, and an apply would undo that.", writer.moving),
        commented("The variables count only if the object is ever created again.", writer.unread),
    ]
    .concat();
    if !ignored.is_empty() {
        lines.push(String::new());
        lines.extend(nest("lifecycle", enclose("ignore_changes = [", ignored, "]")));
    }
    nest(&format!("resource \"{}\" \"{name}\"", declaration.name), lines).join("\n")
}

/// Items of a list, one on each line, under a comment.
fn commented(comment: &str, mut items: Vec<String>) -> Vec<String> {
    items.dedup();
    let mut lines: Vec<_> = items.iter().map(|item| format!("{item},")).collect();
    if !lines.is_empty() {
        lines.insert(0, format!("# {comment}"));
    }
    lines
}

fn nest(header: &str, body: Vec<String>) -> Vec<String> {
    enclose(&format!("{header} {{"), body, "}")
}

fn enclose(opening: &str, body: Vec<String>, closing: &str) -> Vec<String> {
    let indented = body.into_iter().map(|line| if line.is_empty() { line } else { format!("  {line}") });
    [opening.to_owned()].into_iter().chain(indented).chain([closing.to_owned()]).collect()
}

/// Where a value lies within the resource. The default is the resource itself.
#[derive(Clone, Default)]
struct Place {
    /// Names joined with dots, as declarations write them.
    path: String,
    /// As `ignore_changes` takes it, such as `pools[1].size`.
    address: String,
    /// The items of a set have no addresses, so the set's own stands for all that is in it.
    is_in_set: bool,
}

impl Place {
    fn is_top(&self) -> bool {
        self.path.is_empty()
    }

    fn member(&self, name: &str) -> Self {
        let dot = if self.is_top() { "" } else { "." };
        let address = if self.is_in_set { self.address.clone() } else { format!("{}{dot}{name}", self.address) };
        Self { path: format!("{}{dot}{name}", self.path), address, is_in_set: self.is_in_set }
    }

    fn item(&self, shape: &Shape, index: usize) -> Self {
        match shape {
            Shape::List(_) if !self.is_in_set => Self { address: format!("{}[{index}]", self.address), ..self.clone() },
            _ => Self { is_in_set: true, ..self.clone() },
        }
    }

    /// The top-level argument that holds it.
    fn outermost(&self) -> &str {
        self.path.split('.').next().unwrap_or_default()
    }
}

struct Writer<'a> {
    expressions: &'a mut dyn Expressions,
    exactly_one_of: &'a [&'static [&'static str]],
    moved_by_others: &'a [&'a str],
    /// The addresses of the arguments that change without an apply.
    moving: Vec<String>,
    /// The top-level arguments that hold a variable.
    unread: Vec<String>,
}

impl Writer<'_> {
    fn body(&mut self, members: &[Attribute], object: &Value, place: &Place) -> Vec<String> {
        let mut assignments = Vec::new();
        let mut blocks = Vec::new();
        for member in self.worth_writing(members, object) {
            let value = &object[member.name];
            let place = place.member(member.name);
            let moves_by_itself = member.moves_by_itself.is_some_and(|moves| moves(object));
            if moves_by_itself || self.moved_by_others.contains(&place.path.as_str()) {
                self.moving.push(place.address.clone());
            }
            if member.is_block {
                let members = member.shape.members().unwrap_or_default();
                for (index, item) in value.items().iter().enumerate() {
                    blocks.extend(nest(member.name, self.body(members, item, &place.item(&member.shape, index))));
                }
            } else if member.is_sensitive || !member.is_read_back() {
                self.unread.push(place.outermost().to_owned());
                assignments.push((member.name, self.expressions.variable(member)));
            } else {
                let written = if value.is_null() { &member.shape.zero() } else { value };
                assignments
                    .push((member.name, self.expressions.reference(member, value).unwrap_or_else(|| literal(written))));
            }
        }
        let width = assignments.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let gap = (place.is_top() && !blocks.is_empty()).then(String::new);
        assignments
            .iter()
            .map(|(name, expression)| format!("{name:width$} = {expression}"))
            .chain(gap)
            .chain(blocks)
            .collect()
    }

    /// The required arguments, then the others that say something. Of two that exclude each other, a current one is
    /// taken before a deprecated one.
    fn worth_writing<'m>(&self, members: &'m [Attribute], object: &Value) -> Vec<&'m Attribute> {
        let says_something = |member: &Attribute| {
            let value = &object[member.name];
            let is_usual = if member.planned_default().is_null() {
                is_unset(member, value)
            } else {
                same(member, value, member.planned_default(), Unknowns::Differ)
            };
            let is_superseded = member.deprecation.is_some() && member.is_computed();
            member.is_read_back() && !is_usual && !value.is_null() && !is_superseded && !member.is_moot(object)
        };
        let is_candidate =
            |member: &&Attribute| member.mode == Mode::Required || member.is_argument() && says_something(member);
        let mut candidates: Vec<_> = members.iter().filter(is_candidate).collect();
        candidates.sort_by_key(|member| (member.mode != Mode::Required, member.deprecation.is_some()));
        let excludes = |a: &Attribute, b: &Attribute| {
            let are_alternatives =
                self.exactly_one_of.iter().any(|names| names.contains(&a.name) && names.contains(&b.name));
            a.conflicts.contains(&b.name) || b.conflicts.contains(&a.name) || are_alternatives
        };
        let mut chosen: Vec<&Attribute> = Vec::new();
        for candidate in candidates {
            if !chosen.iter().any(|earlier| excludes(earlier, candidate)) {
                chosen.push(candidate);
            }
        }
        chosen
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::List(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Map(entries) if !entries.is_empty() => {
            let entries = entries.iter().map(|(key, value)| format!("{} = {}", quoted(key), literal(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        other => other.to_json().to_string(),
    }
}

/// A shape as a variable's `type`.
pub fn type_constraint(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "bool".into(),
        Shape::List(item) | Shape::Set(item) => format!("list({})", type_constraint(item)),
        Shape::Map(item) => format!("map({})", type_constraint(item)),
        Shape::Object(_) => "any".into(),
        Shape::Integer | Shape::Number | Shape::Text => shape.describe(),
    }
}
