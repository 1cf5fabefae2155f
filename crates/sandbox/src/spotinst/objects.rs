//! Clusters and virtual node groups, which are documents that the service stores.

use serde_json::{Value as Json, json};

use super::envelope::{Answer, Refusal, time, unwrap};
use super::{rolls, rules};
use crate::exchange::Request;
use crate::world::World;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub is_v1: bool,
    pub is_group: bool,
}

pub const NP_CLUSTER: Kind = Kind { is_v1: false, is_group: false };

impl Kind {
    /// In the store, and in replies.
    fn names(self) -> (&'static str, &'static str) {
        match (self.is_v1, self.is_group) {
            (false, false) => ("cluster", "np"),
            (false, true) => ("group", "np:virtualNodeGroup"),
            (true, false) => ("v1-cluster", "k8s"),
            (true, true) => ("v1-group", "k8s:virtualNodeGroup"),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    fn wrapper(self) -> &'static str {
        if self.is_group { "virtualNodeGroup" } else { "cluster" }
    }

    fn clusters(self) -> Self {
        Self { is_group: false, ..self }
    }
}

pub fn find(world: &World<'_>, kind: Kind, id: &str) -> Result<Json, Refusal> {
    let code = if kind.is_group { "CANT_GET_OCEAN_LAUNCH_SPEC" } else { "CLUSTER_DOESNT_EXIST" };
    world.get(kind.name(), id).ok_or_else(|| Refusal::new(code, format!("There is no {} {id}.", kind.wrapper())))
}

pub fn groups_of(world: &World<'_>, clusters: Kind, id: &str) -> Vec<Json> {
    world.list(Kind { is_group: true, ..clusters }.name()).filter(|group| group["oceanId"] == id).cloned().collect()
}

/// Objects merge and null clears. Anything else replaces what was there, as do the maps of tags and labels.
fn apply(target: &mut Json, change: Json) {
    let Json::Object(change) = change else { return *target = without_nulls(change) };
    let mut members = target.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (key, value) in change {
        let mut member = members.remove(&key).filter(|_| key != "tags" && key != "labels").unwrap_or_default();
        apply(&mut member, value);
        if !member.is_null() {
            members.insert(key, member);
        }
    }
    *target = members.into();
}

fn without_nulls(json: Json) -> Json {
    match json {
        Json::Array(items) => items.into_iter().map(without_nulls).collect(),
        Json::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        scalar => scalar,
    }
}

fn show(world: &World<'_>, kind: Kind, objects: Vec<Json>) -> Answer {
    let shown = |object: Json| {
        let mut shown = if world.has_variant("spotinst-defaults") { rules::defaults(kind, &object) } else { json!({}) };
        json_patch::merge(&mut shown, &object);
        shown
    };
    Ok(Some((kind.names().1, objects.into_iter().map(shown).collect())))
}

fn save(world: &mut World<'_>, kind: Kind, id: &str, mut object: Json) -> Answer {
    rules::check(kind, &object)?;
    apply(&mut object, json!({"id": id, "updatedAt": time(world.now)}));
    world.put(kind.name(), id, object.clone());
    show(world, kind, vec![object])
}

pub fn create(world: &mut World<'_>, kind: Kind, request: &Request) -> Answer {
    let mut object = json!({"createdAt": time(world.now)});
    apply(&mut object, unwrap(request, kind.wrapper())?.into());
    if kind.is_group {
        find(
            world,
            kind.clusters(),
            object["oceanId"].as_str().ok_or_else(|| Refusal::invalid("oceanId", "is required"))?,
        )?;
    } else if world.list(kind.name()).any(|other| other["controllerClusterId"] == object["controllerClusterId"]) {
        return Err(Refusal::invalid("controllerClusterId", "belongs to another cluster"));
    }
    let id = format!("{}-{:08x}", if kind.is_group { "vng" } else { "o" }, world.next_number());
    save(world, kind, &id, object)
}

pub fn get(world: &World<'_>, kind: Kind, id: &str) -> Answer {
    show(world, kind, vec![find(world, kind, id)?])
}

pub fn list(world: &World<'_>, kind: Kind, cluster: Option<&str>) -> Answer {
    let objects = match cluster.filter(|_| kind.is_group) {
        Some(id) => find(world, kind.clusters(), id).map(|_| groups_of(world, kind, id))?,
        None => world.list(kind.name()).cloned().collect(),
    };
    show(world, kind, objects)
}

pub fn update(world: &mut World<'_>, kind: Kind, id: &str, request: &Request) -> Answer {
    let (mut object, change) = (find(world, kind, id)?, Json::from(unwrap(request, kind.wrapper())?));
    rules::check_update(&change)?;
    apply(&mut object, change);
    save(world, kind, id, object)
}

pub fn delete(world: &mut World<'_>, kind: Kind, id: &str) -> Answer {
    find(world, kind, id)?;
    world.remove(kind.name(), id);
    for group in groups_of(world, kind, id) {
        world.remove(Kind { is_group: true, ..kind }.name(), group["id"].as_str().unwrap_or_default());
    }
    rolls::forget(world, id);
    Ok(None)
}
