//! Availability domains and fault domains.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Json, Lookup, Query, Result, Value, async_trait, json};

use super::Source;
use super::source::{argument, compartment, text};
use crate::client::Oci;
use crate::endpoints::IDENTITY;

fn any_compartment() -> Attribute {
    compartment("The tenancy, or any compartment in it.")
}

fn domain() -> Vec<Attribute> {
    vec![
        text("id", "The domain's id."),
        text("name", "The domain's name, as placements take it."),
        text("compartment_id", "The tenancy's id."),
    ]
}

pub fn all() -> Vec<Source> {
    let (availability, fault) =
        ("The availability domains of the region, sorted by name.", "The fault domains of an availability domain.");
    vec![
        Source::new("oci_identity_availability_domains", "availability domains", availability, "availabilityDomains")
            .at(IDENTITY)
            .with([any_compartment()])
            .giving_list("availability_domains", domain())
            .sorted_by_name(),
        Source::new("oci_identity_fault_domains", "fault domains", fault, "faultDomains")
            .at(IDENTITY)
            .with([any_compartment(), argument("availability_domain", "The availability domain's name.").required()])
            .giving_list("fault_domains", [domain(), vec![text("availability_domain", "Where it is.")]].concat()),
    ]
}

pub struct AvailabilityDomain;

fn number_of(domain: &Json) -> Option<i64> {
    domain["name"].as_str()?.to_uppercase().rsplit_once("AD-")?.1.parse().ok()
}

#[async_trait]
impl Lookup<Oci> for AvailabilityDomain {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            any_compartment(),
            argument("id", "The domain's id.").computed(),
            setting("ad_number", Integer, "The number at the end of the domain's name.").computed().read_from("number"),
            text("name", "The domain's name, as placements take it."),
        ];
        let description = "One availability domain, by its number or its id.";
        Declaration::resource("oci_identity_availability_domain", "availability domain", description, attributes)
            .exactly_one_of(&["id", "ad_number"])
    }

    async fn read(&self, oci: &Oci, context: &Context, query: &Query<'_>) -> Result<Value> {
        let arguments = &query.arguments;
        let call = oci.get(context, &["availabilityDomains"]).to(IDENTITY);
        let domains =
            call.query("compartmentId", arguments["compartment_id"].as_str().unwrap_or_default()).list().await?;
        let is_it = |domain: &&Json| match arguments["id"].text() {
            Some(id) => domain["id"] == id,
            None => number_of(domain) == arguments["ad_number"].as_i64(),
        };
        let domain = domains.iter().find(is_it).ok_or_else(|| {
            let names: Vec<_> = domains.iter().filter_map(|domain| domain["name"].as_str()).collect();
            Error::new(format!("No availability domain matches. The region has: {}.", names.join(", ")))
                .advise("Correct ad_number or id.")
        })?;
        let reply = json!({"name": domain["name"], "number": number_of(domain)});
        query.answer(domain["id"].as_str().unwrap_or_default(), &reply)
    }
}
