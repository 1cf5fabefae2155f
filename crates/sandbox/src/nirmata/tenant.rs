//! The tree of objects. Each is a record whose kind is its class, and which links to its parent.

use serde_json::{Map, Value as Json, json};

use super::classes::{self, Class};
use super::{invalid, not_found};
use crate::exchange::Reply;
use crate::world::World;

/// What every object has, and what a write may repeat without effect.
const ENVELOPE: [&str; 4] = ["id", "service", "modelIndex", "parent"];

pub struct Tenant<'a, 'w> {
    pub world: &'a mut World<'w>,
    /// Twelve hexadecimal digits that end every id, so that those of two sandboxes differ.
    pub suffix: &'a str,
}

#[derive(Clone)]
pub struct Node {
    pub class: &'static Class,
    pub body: Json,
}

/// Whether a user made an object, and so whether a destroy must remove it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maker {
    User,
    Service,
}

impl Node {
    pub fn text(&self, field: &str) -> &str {
        self.body[field].as_str().unwrap_or_default()
    }

    pub fn id(&self) -> &str {
        self.text("id")
    }

    pub fn link(&self) -> Json {
        let Class { service, name, .. } = self.class;
        let uri = format!("/{}/api/{name}/{}", service.to_lowercase(), self.id());
        json!({"id": self.id(), "service": service, "modelIndex": name, "uri": uri})
    }
}

fn merged(mut object: Json, fields: impl IntoIterator<Item = (String, Json)>) -> Json {
    if let Some(object) = object.as_object_mut() {
        object.extend(fields);
    }
    object
}

pub fn fields_of(object: &Json) -> Map<String, Json> {
    object.as_object().cloned().unwrap_or_default()
}

impl Tenant<'_, '_> {
    /// An object, unless it or one of its ancestors is gone.
    pub fn get(&self, class: &'static Class, id: &str) -> Option<Node> {
        let node = Node { class, body: self.world.get(class.name, id)? };
        (class.place.is_none() || self.parent(&node).is_some()).then_some(node)
    }

    pub fn find(&self, class: &'static Class, id: &str) -> Result<Node, Reply> {
        self.get(class, id).ok_or_else(|| not_found(&format!("There is no {} with id {id}.", class.name)))
    }

    pub fn parent(&self, node: &Node) -> Option<Node> {
        self.get(classes::named(node.class.place?.0)?, node.body["parent"]["id"].as_str()?)
    }

    /// Nearest first.
    pub fn ancestors(&self, node: &Node) -> Vec<Node> {
        std::iter::successors(self.parent(node), |node| self.parent(node)).collect()
    }

    /// In the order of their creation.
    pub fn all(&self, class: &'static Class) -> Vec<Node> {
        self.world.list(class.name).filter_map(|body| self.get(class, body["id"].as_str()?)).collect()
    }

    pub fn named(&self, class: &'static Class, name: &str) -> Option<Node> {
        self.all(class).into_iter().find(|node| node.text("name") == name)
    }

    pub fn children(&self, parent: &Node, class: &'static Class) -> Vec<Node> {
        let bodies = self.world.list(class.name).filter(|body| body["parent"]["id"] == parent.id());
        bodies.map(|body| Node { class, body: body.clone() }).collect()
    }

    pub fn descendants(&self, ancestor: &Node, class: &Class) -> Vec<Node> {
        let children = ancestor.class.relations().flat_map(|(_, relation)| self.children(ancestor, relation));
        children
            .flat_map(|child| if child.class.is(class) { vec![child] } else { self.descendants(&child, class) })
            .collect()
    }

    /// The object as the API shows it, with every field, its ancestors and links to its children.
    pub fn render(&self, node: &Node) -> Json {
        let unset = node
            .class
            .writable()
            .map(|field| (field.to_owned(), if field == "labels" { json!({}) } else { Json::Null }));
        let relations = node.class.relations().map(|(relation, class)| {
            (relation.to_owned(), self.children(node, class).iter().map(Node::link).collect())
        });
        let ancestors: Vec<_> = self.ancestors(node).iter().map(Node::link).collect();
        let envelope = merged(node.link(), fields_of(&json!({"ancestors": ancestors, "alarms": []})));
        merged(envelope, unset.chain(fields_of(&node.body)).chain(relations))
    }

    /// Stores an object with the children that are embedded in it. Nothing is stored unless all of it is valid.
    pub fn insert(
        &mut self,
        class: &'static Class,
        parent: Option<&Node>,
        body: &Json,
        by: Maker,
    ) -> Result<Node, Reply> {
        check(class, body)?;
        let id = format!("{:08x}-0000-4000-8000-{}", self.world.next_number(), self.suffix);
        let link = parent
            .zip(class.place)
            .map(|(parent, (_, relation))| merged(parent.link(), [("childRelation".to_owned(), relation.into())]));
        let envelope = json!({
            "id": id, "parent": link, "createdOn": self.world.now.as_millisecond(), "generation": 0,
            "createdBy": if by == Maker::User { "user" } else { "system" },
        });
        let node = self.set(Node { class, body: envelope }, own_fields(class, body));
        for (relation, class) in class.relations() {
            for child in embedded(&body[relation]) {
                self.insert(class, Some(&node), child, by)?;
            }
        }
        Ok(node)
    }

    /// A client's change of the named fields.
    pub fn update(&mut self, node: Node, body: &Json) -> Result<Node, Reply> {
        check(node.class, body)?;
        let fields = own_fields(node.class, body);
        Ok(self.set(node, fields))
    }

    pub fn set(&mut self, node: Node, fields: Json) -> Node {
        let generation = node.body["generation"].as_u64().unwrap_or(0) + 1;
        let stamp = json!({"generation": generation, "modifiedOn": self.world.now.as_millisecond()});
        let node = Node { body: merged(node.body, fields_of(&fields).into_iter().chain(fields_of(&stamp))), ..node };
        let is_live = node.class.stands_alone() && node.text("createdBy") == "user" && !has_ended(&node);
        if is_live {
            self.world.put(node.class.name, node.id(), node.body.clone());
        } else {
            self.world.put_aside(node.class.name, node.id(), node.body.clone());
        }
        // A change of a part is a change of the whole.
        if let Some(parent) = self.parent(&node).filter(|_| !node.class.stands_alone()) {
            self.set(parent, Json::Null);
        }
        node
    }

    pub fn remove_children(&mut self, node: &Node) {
        for (_, class) in node.class.relations() {
            self.children(node, class).iter().for_each(|child| self.remove(child));
        }
    }

    pub fn remove(&mut self, node: &Node) {
        self.remove_children(node);
        self.world.remove(node.class.name, node.id());
    }
}

pub fn has_ended(node: &Node) -> bool {
    matches!(node.text("state"), "deleted" | "removed")
}

/// A relation in a request holds one object or an array of them.
pub fn embedded(relation: &Json) -> &[Json] {
    match relation {
        Json::Array(children) => children,
        Json::Null => &[],
        child => std::slice::from_ref(child),
    }
}

fn own_fields(class: &Class, body: &Json) -> Json {
    class.writable().filter_map(|field| Some((field, body.get(field)?.clone()))).collect()
}

/// Refuses a field that the class lacks, so that a client's misspelling shows.
pub fn check(class: &Class, body: &Json) -> Result<(), Reply> {
    let fields = body.as_object().ok_or_else(|| invalid(&format!("A {} must be a JSON object.", class.name)))?;
    for (field, value) in fields.iter().filter(|(field, _)| !ENVELOPE.contains(&field.as_str())) {
        match class.relations().find(|(relation, _)| relation == field) {
            Some((_, class)) => embedded(value).iter().try_for_each(|child| check(class, child))?,
            None if class.writable().any(|known| known == field) => {}
            None => return Err(invalid(&format!("{} has no field {field:?}.", class.name))),
        }
    }
    Ok(())
}
