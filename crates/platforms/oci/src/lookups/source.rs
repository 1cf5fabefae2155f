//! A data source that is one GET: its arguments make the path and the query, and the reply gives its results.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Json, Lookup, Query, Result, Value, async_trait, lower_camel_case};

use super::filter;
use crate::client::{Call, Oci, is_gone};
use crate::endpoints::{CONTAINER_ENGINE, Service};
use crate::formats::hashed_id;

pub struct Source {
    declaration: Declaration,
    service: Service,
    /// Segments between slashes, of which `{name}` stands for an argument.
    path: &'static str,
    /// Query parameters that are not named after their argument.
    renamed: &'static [(&'static str, &'static str)],
    reply: Reply,
}

enum Reply {
    /// One object, whose id becomes the data source's.
    Object,
    /// Facts that have no id.
    Facts,
    List {
        attribute: &'static str,
        is_sorted_by_name: bool,
    },
}

pub fn argument(name: &'static str, description: &'static str) -> Attribute {
    setting(name, Text, description)
}

pub fn compartment(description: &'static str) -> Attribute {
    argument("compartment_id", description).required()
}

pub fn cluster_id() -> Attribute {
    argument("cluster_id", "The cluster's id.").required()
}

pub fn text(name: &'static str, description: &'static str) -> Attribute {
    computed(name, Text, description)
}

impl Source {
    pub fn new(name: &'static str, noun: &'static str, description: &'static str, path: &'static str) -> Self {
        let declaration = Declaration::resource(name, noun, description, Vec::new());
        Self { declaration, service: CONTAINER_ENGINE, path, renamed: &[], reply: Reply::Facts }
    }

    pub fn at(self, service: Service) -> Self {
        Self { service, ..self }
    }

    pub fn renaming(self, renamed: &'static [(&'static str, &'static str)]) -> Self {
        Self { renamed, ..self }
    }

    /// Adds arguments or results, except those whose names are taken.
    pub fn with(mut self, attributes: impl IntoIterator<Item = Attribute>) -> Self {
        for attribute in attributes {
            if self.declaration.attribute(attribute.name).is_none() {
                self.declaration.attributes.push(attribute);
            }
        }
        self
    }

    /// Makes `id` a result, as in the vendor's data sources that mirror a resource.
    pub fn without_id_argument(mut self) -> Self {
        self.declaration.attributes.retain(|attribute| attribute.name != "id");
        self.with([text("id", "The object's id.").local()])
    }

    pub fn giving_object(self, results: impl IntoIterator<Item = Attribute>) -> Self {
        Self { reply: Reply::Object, ..self.without_id_argument().with(results) }
    }

    pub fn giving_list(self, attribute: &'static str, members: impl Into<Vec<Attribute>>) -> Self {
        let results = [filter::declare(), computed(attribute, objects(members), "The items that pass every filter.")];
        Self { reply: Reply::List { attribute, is_sorted_by_name: false }, ..self.with(results) }
    }

    pub fn sorted_by_name(mut self) -> Self {
        if let Reply::List { is_sorted_by_name, .. } = &mut self.reply {
            *is_sorted_by_name = true;
        }
        self
    }

    fn parameters(&self, arguments: &Value) -> Vec<(String, String)> {
        let is_in_path = |name| self.path.contains(&format!("{{{name}}}"));
        let mut parameters = Vec::new();
        for (name, value) in arguments.entries().filter(|(name, _)| *name != "id" && !is_in_path(*name)) {
            let renamed = self.renamed.iter().find(|(argument, _)| *argument == name);
            let parameter = renamed.map_or_else(|| lower_camel_case(name), |(_, parameter)| (*parameter).to_owned());
            let values = std::iter::once(value).chain(value.items());
            let texts = values
                .filter_map(|value| value.text().map(Into::into).or(value.as_bool().map(|flag| flag.to_string())));
            parameters.extend(texts.map(|text| (parameter.clone(), text)));
        }
        parameters
    }

    async fn answer(&self, call: Call<'_>, context: &Context, query: &Query<'_>) -> Result<Value> {
        match self.reply {
            Reply::Facts => query.answer(&id_of(query), &call.json().await?),
            Reply::Object => {
                let response = call.send().await?;
                let object = response.json()?;
                query.answer(object["id"].as_str().ok_or_else(|| response.garbled("has no id"))?, &object)
            }
            Reply::List { attribute, is_sorted_by_name } => {
                let mut items = call.list().await?;
                if is_sorted_by_name {
                    items.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
                }
                filter::warn_of_unknown_names(context, query, attribute);
                let reply = Json::from_iter([(lower_camel_case(attribute), items)]);
                filter::apply(query.answer(&id_of(query), &reply)?, attribute)
            }
        }
    }
}

#[async_trait]
impl Lookup<Oci> for Source {
    fn declare(&self) -> Declaration {
        self.declaration.clone()
    }

    async fn read(&self, oci: &Oci, context: &Context, query: &Query<'_>) -> Result<Value> {
        let fill = |segment: &'static str| match segment.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some(name) => query.arguments[name].as_str().unwrap_or_default(),
            None => segment,
        };
        let path: Vec<_> = self.path.split('/').map(fill).collect();
        let parameters = self.parameters(&query.arguments);
        let call = oci.get(context, &path).to(self.service);
        let call = parameters.iter().fold(call, |call, (name, value)| call.query(name, value));
        self.answer(call, context, query).await.map_err(advise_if_missing)
    }
}

pub fn advise_if_missing(error: Error) -> Error {
    if is_gone(&error) {
        error.advise("Check the id and the region, and that a policy allows reading it.")
    } else {
        error
    }
}

/// The vendor's id for a data source that is not one object. It starts with the type's name in Go.
pub fn id_of(query: &Query<'_>) -> String {
    let name = lower_camel_case(query.declaration.name);
    hashed_id(&format!("{}DataSource", name.trim_start_matches("oci")), &query.arguments)
}
