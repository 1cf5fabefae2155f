//! `nirmata_helm_application`.

use flotilla_engine::net::{Method, Repeat};
use flotilla_engine::schema::{Declaration, Replace, Text, optional};
use flotilla_engine::{Change, Json, Object, Result, Review, Started, Value, async_trait, json};

use super::{CATALOG_DESCRIPTION, Source, Upstream, catalog_for, publish};
use crate::api::{Api, Reference};
use crate::model::{APPLICATION, CATALOG, CHART_REPOSITORY, first, linked_id, under, with};
use crate::spelling::{self, spelled, unless_unset};

pub struct Helm;

#[async_trait]
impl Source for Helm {
    const UPSTREAM: Upstream = Upstream::Helm;

    fn declare() -> Declaration {
        let attributes = vec![
            optional("catalog", Text, Replace, CATALOG_DESCRIPTION).not_in_body(),
            optional("repository", Text, Replace, "The name or id of a chart repository that Nirmata has.")
                .not_in_body(),
            optional("application", Text, Replace, "The chart's name.").wire("helmConfig.chartName"),
            optional("chart_version", Text, Replace, "The chart's version.").wire("helmConfig.chartVersion"),
            optional("app_version", Text, Replace, "The version of what it installs.").wire("helmConfig.appVersion"),
            optional("location", Text, Replace, "The URL of the chart's archive.").local(),
        ];
        Self::UPSTREAM.declare("An application that is published from a Helm chart.", attributes)
    }

    async fn create(api: Api<'_>, new: &Change<'_>) -> Result<Started> {
        let (catalog, (repository, values)) = tokio::try_join!(catalog_for(api, &new.wanted), chart(api, &new.wanted))?;
        let body = new.body();
        let chart = json!({"chartRepo": {"id": repository.id}, "valueFileContent": values});
        let chart = with(body["helmConfig"].clone(), chart);
        let rest = json!({"helmConfig": chart, "parent": CATALOG.link(&catalog.id), "upstreamType": "helm"});
        publish(api, &catalog, &with(body, rest)).await
    }

    async fn read(api: Api<'_>, application: &Object) -> Result<Option<Json>> {
        let Some((found, [charts])) = api.tree(APPLICATION, &application.id, ["HelmConfig"]).await? else {
            return Ok(None);
        };
        let chart = first(under(&found, charts));
        let repository = match linked_id(&chart["chartRepo"]) {
            Some(id) => spelled(api, application, "repository", CHART_REPOSITORY, id).await?,
            None => Json::Null,
        };
        let fields = [("application", "chartName"), ("chart_version", "chartVersion"), ("app_version", "appVersion")];
        let chart = Json::from_iter(
            fields.map(|(name, field)| (field, unless_unset(api.context, application, name, &chart[field]))),
        );
        Ok(Some(with(found, json!({"helmConfig": chart, "repository": repository}))))
    }

    fn review(plan: &mut Review<'_>) {
        // No application is made without a repository, so its absence means only that an import could not learn it.
        if !plan.is_create() && plan.prior["repository"].is_null() {
            plan.only_store("repository");
        }
        for name in ["catalog", "repository"] {
            let is_missing = plan.wanted[name].text().is_none() && !plan.wanted[name].is_unknown();
            if is_missing && plan.is_create() {
                plan.refuse(name, format!("{name} is missing"), format!("A Helm application needs a {name}. Set it."));
            }
        }
    }
}

/// The chart's repository, and its default values.
async fn chart(api: Api<'_>, wanted: &Value) -> Result<(Reference, Json)> {
    let repository = api.resolve(CHART_REPOSITORY, &wanted["repository"]).await?;
    spelling::note_spellings(api.context, "repository", &repository.id, &repository.name);
    let [location, name, chart_version, app_version] = ["location", "application", "chart_version", "app_version"]
        .map(|argument| wanted[argument].as_str().unwrap_or_default());
    let version = format!("chartVersion: {chart_version}, appVersion: {app_version}");
    let request = json!({"location": location, "name": name, "version": {"label": version, "value": version}});
    let call = api.call(Method::POST, CHART_REPOSITORY, &[&repository.id, "getChart"]).json(&request);
    let files = call.send(Repeat::Harmless).await?.json()?;
    Ok((repository, files["values.yaml"].clone()))
}
