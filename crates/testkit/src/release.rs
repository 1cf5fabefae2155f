//! A stand-in for a release of a vendor's provider that cannot be installed.
//!
//! It has a given schema, plans as the vendors' plugin SDK does in the simplest cases, and calls no platform. That is
//! enough for the plain CLI to say whether it can read a state, and whether it would change anything.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use flotilla_plugin::{
    Applied, AttributeSchema, BlockSchema, Diagnostic, Kind, Listed, NestedSchema, Nesting, Planned, Proposal,
    Protocol, Provider, ProviderSchema, RawState, Reattachable, Reply, Schema, Stored, Type, Value,
};
use serde_json::Value as Json;

use crate::{Project, Way};

/// The id of whatever the stand-in creates.
pub const MADE_BY_VENDOR: &str = "made-by-the-vendor";

impl Project {
    /// Requires this release of a provider, and locks and installs it with the plain CLI.
    ///
    /// `schema` is as `providers schema -json` gives it. An attribute may also have a `default`, a block may be
    /// `computed`, and a resource may be `identified`.
    pub fn lock_release(&mut self, source: &str, version: &str, schema: Json) {
        let (name, schema) = (source.rsplit('/').next().unwrap(), Arc::new(schema));
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let serve = move |_| std::future::ready(flotilla_plugin::serve(StandIn::new(schema.clone())));
                let listener = Reattachable::listen(serve).unwrap();
                sender.send(listener.entry(Protocol::V6)["Addr"]["String"].clone()).unwrap();
                std::future::pending::<()>().await;
            })
        });
        let socket = receiver.recv().unwrap();
        let script = format!("#!/bin/sh\necho '1|6|unix|{}|grpc|'\nexec sleep 600\n", socket.as_str().unwrap());
        let target = format!("linux_{}", std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64"));
        for registry in ["registry.opentofu.org", "registry.terraform.io"] {
            self.write_program(
                format!("mirror/{registry}/{source}/{version}/{target}/terraform-provider-{name}"),
                &script,
            );
        }
        self.install_from(&[self.path("mirror")]);
        self.set("TF_DISABLE_PLUGIN_TLS", "1");
        // Like the vendors' own, it bends the protocol's rules.
        self.is_audited = false;
        self.way = Way::Vendor;
        self.require(source);
        self.way = Way::Wrapped;
    }
}

struct StandIn {
    schema: Arc<Json>,
    value_types: BTreeMap<&'static str, Type>,
}

impl StandIn {
    fn new(schema: Arc<Json>) -> Self {
        let mut stand_in = Self { schema, value_types: BTreeMap::new() };
        let ProviderSchema { provider, resources, .. } = stand_in.schema();
        let all = resources.into_iter().chain([("", provider)]);
        stand_in.value_types = all.map(|(name, schema)| (name, schema.block.value_type())).collect();
        stand_in
    }

    fn resource(&self, name: &str) -> &Json {
        &self.schema["resource_schemas"][name]
    }
}

fn entries(json: &Json) -> impl Iterator<Item = (&'static str, &Json)> {
    json.as_object().into_iter().flatten().map(|(name, entry)| (&*name.clone().leak(), entry))
}

fn block_schema(block: &Json) -> BlockSchema {
    let attribute = |(name, attribute): (&'static str, &Json)| AttributeSchema {
        name,
        description: "",
        value_type: Type::from_json(&attribute["type"]).unwrap(),
        nested: None,
        required: attribute["required"] == true,
        optional: attribute["optional"] == true,
        computed: attribute["computed"] == true,
        sensitive: attribute["sensitive"] == true,
        deprecated: false,
    };
    let nested = |(name, nested): (&'static str, &Json)| NestedSchema {
        name,
        block: block_schema(&nested["block"]),
        nesting: match nested["nesting_mode"].as_str() {
            Some("single") => Nesting::Single,
            Some("set") => Nesting::Set,
            _ => Nesting::List,
        },
        min_items: 0,
        max_items: nested["max_items"].as_u64().map(|most| most as usize),
    };
    BlockSchema {
        attributes: entries(&block["attributes"]).map(attribute).collect(),
        blocks: entries(&block["block_types"]).map(nested).collect(),
        ..BlockSchema::default()
    }
}

fn is_blank(value: &Value) -> bool {
    let blanks = [Value::Null, "".into(), 0.into(), false.into(), Value::List(Vec::new()), Value::Map(BTreeMap::new())];
    blanks.contains(value)
}

fn plan_block(block: &Json, prior: &Value, config: &Value) -> Value {
    let chosen_by_platform = |name: &str| if prior.is_null() { Value::Unknown } else { prior[name].clone() };
    let mut planned = BTreeMap::new();
    for (name, attribute) in entries(&block["attributes"]) {
        let wanted = if config[name].is_null() { Value::from(&attribute["default"]) } else { config[name].clone() };
        let value = if wanted.is_null() && attribute["computed"] == true {
            chosen_by_platform(name)
        } else if !prior.is_null() && is_blank(&wanted) && is_blank(&prior[name]) {
            prior[name].clone()
        } else {
            wanted
        };
        planned.insert(name.to_owned(), value);
    }
    for (name, nested) in entries(&block["block_types"]) {
        let plan_item = |(at, item): (usize, &Value)| plan_block(&nested["block"], &prior[name][at], item);
        let value = match &config[name] {
            Value::List(items) if items.is_empty() && nested["computed"] == true => chosen_by_platform(name),
            Value::List(items) => items.iter().enumerate().map(plan_item).collect(),
            other => other.clone(),
        };
        planned.insert(name.to_owned(), value);
    }
    Value::Map(planned)
}

#[async_trait]
impl Provider for StandIn {
    fn schema(&self) -> ProviderSchema {
        let schema = |json: &Json| Schema {
            version: json["version"].as_i64().unwrap_or(0),
            block: block_schema(&json["block"]),
        };
        let resources = || entries(&self.schema["resource_schemas"]);
        ProviderSchema {
            provider: schema(&self.schema["provider"]),
            resources: resources().map(|(name, json)| (name, schema(json))).collect(),
            identities: resources().map(|(name, _)| name).filter(|name| self.stores_identity(name)).collect(),
            ..ProviderSchema::default()
        }
    }

    fn value_type(&self, _: Kind, name: &str) -> Result<&Type, Diagnostic> {
        Ok(&self.value_types[name])
    }

    fn validate(&self, _: Kind, _: &str, _: &Value) -> Vec<Diagnostic> {
        Vec::new()
    }

    fn configure(&self, _: Value) -> Vec<Diagnostic> {
        Vec::new()
    }

    fn upgrade(&self, name: &str, state: RawState) -> Reply<Value> {
        let RawState::Json(bytes) = state else { panic!("the state is flat") };
        let stored = flotilla_plugin::encode(&Value::from(&serde_json::from_slice::<Json>(&bytes).unwrap()));
        flotilla_plugin::decode(&stored, &self.value_types[name]).unwrap().into()
    }

    async fn read(&self, _: &str, stored: Stored) -> Reply<Stored> {
        stored.into()
    }

    async fn plan(&self, name: &str, Proposal { prior, config }: Proposal) -> Reply<Planned> {
        let state =
            if config.is_null() { config } else { plan_block(&self.resource(name)["block"], &prior.state, &config) };
        Planned { planned: Stored { state, private: prior.private }, requires_replace: Vec::new() }.into()
    }

    async fn apply(&self, name: &str, change: Applied) -> Reply<Stored> {
        let mut stored = change.planned;
        if let Some(id) = stored.state.at_mut("id") {
            *id = MADE_BY_VENDOR.into();
        }
        for (block, _) in entries(&self.resource(name)["block"]["block_types"]) {
            if let Some(blocks) = stored.state.at_mut(block).filter(|blocks| blocks.is_unknown()) {
                *blocks = Value::List(Vec::new());
            }
        }
        stored.state.forget_unknowns();
        stored.into()
    }

    async fn import(&self, _: &str, _: &str) -> Reply<Stored> {
        Reply::failed(Diagnostic::error("The stand-in imports nothing", ""))
    }

    fn stores_identity(&self, name: &str) -> bool {
        self.resource(name)["identified"] == true
    }

    async fn list(&self, _: &str, _: Value) -> Reply<Vec<Listed>> {
        Reply::failed(Diagnostic::error("The stand-in lists nothing", ""))
    }

    async fn look_up(&self, _: Kind, _: &str, _: Value) -> Reply<Value> {
        Reply::failed(Diagnostic::error("The stand-in has no data sources", ""))
    }

    fn stop(&self) {}
}
