//! Nirmata: one REST scheme over a tree of objects.

mod actions;
mod classes;
mod life;
mod stock;
mod tenant;

use classes::{CATALOG, CLUSTER, Class};
use serde_json::{Value as Json, json};
use tenant::{Node, Tenant, fields_of};

use crate::Error;
use crate::exchange::{Reply, Request};
use crate::simulator::{Simulator, Site};
use crate::world::World;

struct Nirmata {
    address: String,
    api_key: String,
    controller_credential: String,
    id_suffix: String,
}

pub fn new(site: &Site<'_>) -> Result<Box<dyn Simulator>, Error> {
    Ok(Box::new(Nirmata {
        address: site.address.to_owned(),
        api_key: site.vault.secret("nirmata key"),
        controller_credential: site.vault.secret("nirmata controller"),
        id_suffix: site.vault.secret("nirmata ids").chars().take(12).collect(),
    }))
}

impl Simulator for Nirmata {
    fn platform(&self) -> &'static str {
        "nirmata"
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        vec![("NIRMATA_URL", format!("http://{}", self.address)), ("NIRMATA_TOKEN", self.api_key.clone())]
    }

    fn handle(&self, world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
        if request.header("authorization").and_then(|value| value.strip_prefix("NIRMATA-API ")) != Some(&self.api_key) {
            return Err(error(401, "The API key is not valid."));
        }
        let mut tenant = Tenant { world, suffix: &self.id_suffix };
        stock::provide(&mut tenant)?;
        let reply = match (request.method.as_str(), request.route().as_slice()) {
            ("POST", [service, "api", "txn"]) => actions::transact(&mut tenant, service, &body(request)?)?,
            (_, [service, "api", class, rest @ ..]) => {
                let class = classes::named(class).filter(|class| class.service.eq_ignore_ascii_case(service));
                self.serve(&mut tenant, request, class.ok_or_else(|| not_simulated(request))?, rest)?
            }
            _ => return Err(not_simulated(request)),
        };
        Ok(Reply::json(200, &reply))
    }

    fn advance(&self, world: &mut World<'_>, event: &Json) {
        life::advance(&mut Tenant { world, suffix: &self.id_suffix }, event);
    }

    fn failure(&self, status: u16) -> Reply {
        error(status, "Injected by the sandbox.")
    }
}

impl Nirmata {
    fn serve(
        &self,
        tenant: &mut Tenant<'_, '_>,
        request: &Request,
        class: &'static Class,
        path: &[&str],
    ) -> Result<Json, Reply> {
        let method = request.method.as_str();
        let [id, rest @ ..] = path else { return collection(tenant, request, class) };
        stock::conjure_by_id(tenant, class, id);
        let node = tenant.find(class, id)?;
        match (method, rest) {
            ("GET", []) => Ok(project(request, tenant.render(&node))),
            ("PUT", []) => tenant.update(node, &body(request)?).map(|node| tenant.render(&node)),
            ("DELETE", []) => life::delete(tenant, node, request.parameter("action")).map(|()| json!({})),
            ("GET", ["controllerYAML"]) if class.is(&CLUSTER) => {
                Ok(actions::controller_manifest(&node, &self.controller_credential))
            }
            ("POST", ["createApplication"]) if class.is(&CATALOG) => actions::import_yaml(tenant, &node, request),
            ("POST", ["getChart"]) if class.name == "ChartRepository" => Ok(actions::chart(&body(request)?)),
            ("GET", [selector]) => {
                let found = match relation(class, selector) {
                    Some(children) => tenant.children(&node, children),
                    None => tenant.descendants(&node, classes::named(selector).ok_or_else(|| not_simulated(request))?),
                };
                list(tenant, request, &found)
            }
            ("POST", [selector]) => {
                let class = relation(class, selector).ok_or_else(|| not_simulated(request))?;
                life::create(tenant, class, Some(&node), &body(request)?).map(|child| tenant.render(&child))
            }
            _ => Err(not_simulated(request)),
        }
    }
}

fn collection(tenant: &mut Tenant<'_, '_>, request: &Request, class: &'static Class) -> Result<Json, Reply> {
    match request.method.as_str() {
        "GET" => {
            let found = list(tenant, request, &tenant.all(class))?;
            let conjured = if found == json!([]) { stock::conjure(tenant, class, &query(request)?) } else { None };
            conjured.map_or(Ok(found), |node| list(tenant, request, &[node]))
        }
        "POST" => {
            let body = body(request)?;
            let parent = actions::parent_for(tenant, class, &body)?;
            life::create(tenant, class, parent.as_ref(), &body).map(|node| tenant.render(&node))
        }
        _ => Err(not_simulated(request)),
    }
}

fn relation(class: &Class, name: &str) -> Option<&'static Class> {
    class.relations().find(|(relation, _)| *relation == name).map(|(_, class)| class)
}

fn body(request: &Request) -> Result<Json, Reply> {
    request.json().ok_or_else(|| invalid("The body is not JSON."))
}

fn query(request: &Request) -> Result<Json, Reply> {
    let query = serde_json::from_str(request.parameter("query").unwrap_or("{}")).ok();
    query.filter(Json::is_object).ok_or_else(|| invalid("The query is not a JSON object."))
}

/// Without `count`, everything is sent.
fn list(tenant: &Tenant<'_, '_>, request: &Request, nodes: &[Node]) -> Result<Json, Reply> {
    let query = fields_of(&query(request)?);
    let number = |name, default| {
        let given = request.parameter(name).map_or(Ok(default), str::parse);
        given.map_err(|_| invalid(&format!("{name} is not a number.")))
    };
    let objects = nodes.iter().map(|node| tenant.render(node));
    let matching = objects.filter(|object| query.iter().all(|(field, value)| object[field] == *value));
    let page = matching.skip(number("start", 0)?).take(number("count", usize::MAX)?);
    Ok(page.map(|object| project(request, object)).collect())
}

/// Keeps the fields that the request asks for. A name that the class lacks is passed over.
fn project(request: &Request, object: Json) -> Json {
    let Some(fields) = request.parameter("fields") else { return object };
    fields.split(',').map(str::trim).filter_map(|field| Some((field, object.get(field)?.clone()))).collect()
}

fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"message": message}))
}

fn invalid(message: &str) -> Reply {
    error(406, message)
}

fn not_found(message: &str) -> Reply {
    error(404, message)
}

fn not_simulated(request: &Request) -> Reply {
    not_found(&format!("The sandbox does not simulate {} {}.", request.method, request.path()))
}
