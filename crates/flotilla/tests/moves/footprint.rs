//! What the sandbox holds for one copy of a resource.

use std::collections::{BTreeMap, BTreeSet};

use flotilla_testkit::{Json, Record};

use crate::guide::Guide;

/// Values by their dotted paths, less whatever is blank or differs from copy to copy.
pub type Fields = BTreeMap<String, Json>;

pub fn differing(a: &Fields, b: &Fields) -> BTreeSet<String> {
    a.keys().chain(b.keys()).filter(|path| a.get(*path) != b.get(*path)).cloned().collect()
}

#[derive(Clone, Default)]
pub struct Footprint {
    pub label: String,
    /// The resource's object, and then the objects that are part of it.
    pub records: Vec<Record>,
}

pub fn id_parts(id: &str) -> Vec<&str> {
    id.split([':', '/', '#']).collect()
}

impl Footprint {
    pub fn find(objects: &[Record], guide: &Guide, label: &str, kind: &str, id: &str) -> Self {
        let is_it = |record: &&Record| {
            record.is_live && record.kind == kind && id_parts(&record.id).iter().all(|part| id_parts(id).contains(part))
        };
        let mut records: Vec<_> = objects.iter().rfind(is_it).into_iter().cloned().collect();
        let mut next = 0;
        while let Some(owner) = records.get(next).map(|record| record.id.clone()) {
            let is_part = |record: &&Record| {
                let mut links = guide.owner_fields.iter().map(|field| format!("/{}", field.replace('.', "/")));
                links.any(|link| record.body.pointer(&link).is_some_and(|id| id.to_string().trim_matches('"') == owner))
            };
            records.extend(objects.iter().filter(is_part).cloned());
            next += 1;
        }
        Self { label: label.to_owned(), records }
    }

    /// The records by kind and rank, in which two copies correspond.
    fn named(&self) -> BTreeMap<String, &Record> {
        let mut named = BTreeMap::new();
        for (at, record) in self.records.iter().enumerate() {
            let rank = self.records[..at].iter().filter(|earlier| earlier.kind == record.kind).count();
            named.insert(if at == 0 { String::new() } else { format!("{}#{rank}:", record.kind) }, record);
        }
        named
    }

    pub fn fields(&self, guide: &Guide) -> Fields {
        let mut fields = Fields::new();
        for (name, record) in self.named() {
            let mut own = Fields::new();
            flatten(guide, "", &relabelled(&record.body, &self.label, "copy"), &mut own);
            fields.extend(own.into_iter().map(|(path, value)| (format!("{name}{path}"), value)));
        }
        fields
    }

    /// The same objects with the settings of another copy's.
    pub fn resembling(&self, guide: &Guide, model: &Self) -> Self {
        let models = model.named();
        let mut changed = self.clone();
        for (name, record) in self.named() {
            if let Some(other) = models.get(&name) {
                let own = changed.records.iter_mut().find(|own| *own == record).unwrap();
                transplant(guide, "", &mut own.body, &relabelled(&other.body, &model.label, &self.label));
            }
        }
        changed
    }
}

fn relabelled(body: &Json, old: &str, new: &str) -> Json {
    body.to_string().replace(old, new).parse().unwrap()
}

fn join(path: &str, step: impl ToString) -> String {
    format!("{path}.{}", step.to_string()).trim_start_matches('.').to_owned()
}

/// The path without the positions in lists.
pub fn field_name(path: &str) -> String {
    path.split('.').filter(|step| step.parse::<usize>().is_err()).collect::<Vec<_>>().join(".")
}

fn flatten(guide: &Guide, path: &str, value: &Json, fields: &mut Fields) {
    match value {
        _ if value.is_null() || value == "" || guide.generated.contains(&field_name(path)) => {}
        Json::Object(members) => {
            members.iter().for_each(|(name, member)| flatten(guide, &join(path, name), member, fields));
        }
        Json::Array(items) => {
            if !items.is_empty() {
                fields.insert(join(path, "#"), items.len().into());
            }
            let mut items: Vec<_> = items.iter().collect();
            if guide.unordered.contains(&field_name(path)) {
                items.sort_by_key(ToString::to_string);
            }
            items.into_iter().enumerate().for_each(|(at, item)| flatten(guide, &join(path, at), item, fields));
        }
        _ => drop(fields.insert(path.to_owned(), value.clone())),
    }
}

fn transplant(guide: &Guide, path: &str, own: &mut Json, model: &Json) {
    match (own, model) {
        _ if guide.generated.iter().any(|generated| generated == path) => {}
        (Json::Object(members), Json::Object(models)) => {
            members.retain(|name, _| models.contains_key(name) || guide.generated.contains(&join(path, name)));
            for (name, model) in models {
                transplant(guide, &join(path, name), members.entry(name).or_insert(Json::Null), model);
            }
        }
        (Json::Array(items), Json::Array(models)) => {
            items.truncate(models.len());
            items.iter_mut().zip(models).for_each(|(item, model)| transplant(guide, path, item, model));
            items.extend(models.iter().skip(items.len()).cloned().collect::<Vec<_>>());
        }
        (own, _) => *own = model.clone(),
    }
}
