//! `nirmata_catalog_application`.

use flotilla_engine::documents::items;
use flotilla_engine::net::{Method, Repeat};
use flotilla_engine::schema::{Declaration, Replace, Text, required};
use flotilla_engine::{Change, Id, Json, Object, Result, Started, async_trait};

use super::{Source, Upstream, catalog_argument, catalog_for, release_results, with_release};
use crate::api::Api;
use crate::model::{APPLICATION, CATALOG, not_empty};

pub struct Yaml;

#[async_trait]
impl Source for Yaml {
    const UPSTREAM: Upstream = Upstream::Yaml;

    fn declare() -> Declaration {
        // Nirmata takes the text apart into objects of its own, and no call gives it back as it was written.
        let yamls = required("yamls", Text, Replace, "The Kubernetes manifests themselves, not a path.").local();
        let attributes = [vec![catalog_argument(), yamls.check(not_empty())], release_results()].concat();
        Self::UPSTREAM.declare("An application that is published from YAML text.", attributes)
    }

    async fn create(api: Api<'_>, new: &Change<'_>) -> Result<Started> {
        let catalog = catalog_for(api, &new.wanted).await?;
        let [name, yamls] = ["name", "yamls"].map(|argument| new.wanted[argument].as_str().unwrap_or_default());
        let call = api.call(Method::POST, CATALOG, &[&catalog.id, "createApplication"]).query("name", name);
        let response = call.yaml(yamls.to_owned()).send(Repeat::Harmful).await?;
        let reply = response.json()?;
        // The service lists the new application as modified, among its catalog and its Kubernetes objects.
        let mut changed = ["createdIds", "modifiedIds"].into_iter().flat_map(|list| items(&reply["changes"][list]));
        let application = changed.rfind(|entry| entry["modelIndex"] == APPLICATION.name);
        let id = application.and_then(|entry| Id::from_json(&entry["uuid"]));
        Ok(id.ok_or_else(|| response.garbled("names no application"))?.into())
    }

    async fn read(api: Api<'_>, application: &Object) -> Result<Option<Json>> {
        with_release(api, application, api.get(APPLICATION, application.id.as_str())).await
    }
}
