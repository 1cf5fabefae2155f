//! `oci_identity_availability_domains`.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Lookup, Query, Result, Value, async_trait, json};

use super::{filter, hashed_id};
use crate::client::Oci;
use crate::endpoints::IDENTITY;

pub struct AvailabilityDomains;

#[async_trait]
impl Lookup<Oci> for AvailabilityDomains {
    fn declare(&self) -> Declaration {
        let domain = objects([
            computed("id", Text, "The domain's id."),
            computed("name", Text, "The domain's name, as placements take it."),
            computed("compartment_id", Text, "The tenancy's id."),
        ]);
        let attributes = vec![
            setting("compartment_id", Text, "The tenancy, or any compartment in it.").required(),
            filter::declare(),
            computed("availability_domains", domain, "The domains, sorted by name."),
        ];
        let description = "The availability domains of the region.";
        Declaration::resource("oci_identity_availability_domains", "availability domains", description, attributes)
    }

    async fn read(&self, oci: &Oci, context: &Context, query: &Query<'_>) -> Result<Value> {
        let compartment = query.arguments["compartment_id"].as_str().unwrap_or_default();
        let mut domains =
            oci.get(context, &["availabilityDomains"]).to(IDENTITY).query("compartmentId", compartment).list().await?;
        domains.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        let answer =
            query.answer(&hashed_id("IdentityAvailabilityDomains", query), &json!({"availabilityDomains": domains}))?;
        filter::apply(answer, "availability_domains")
    }
}
