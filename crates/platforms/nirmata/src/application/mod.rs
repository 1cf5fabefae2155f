//! The three kinds of catalog application, which differ in where their manifests come from.

mod git;
mod helm;
mod yaml;

use flotilla_engine::net::Method;
use flotilla_engine::schema::{Attribute, Declaration, Names, Replace, Text, computed, required};
use flotilla_engine::{
    Change, Context, Error, Id, Json, Object, Resource, Result, Review, Started, Value, async_trait, json,
};
pub use git::Git;
pub use helm::Helm;
pub use yaml::Yaml;

use crate::api::{Api, Reference};
use crate::client::Nirmata;
use crate::model::{APPLICATION, CATALOG, ids_of, linked_id, name, not_empty, with};
use crate::spelling::{self, spelled};

/// An application's `upstreamType`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Upstream {
    Yaml,
    Git,
    Helm,
}

impl Upstream {
    fn of(application: &Json) -> Self {
        match application["upstreamType"].as_str() {
            Some("git") => Self::Git,
            Some("helm") => Self::Helm,
            _ => Self::Yaml,
        }
    }

    fn type_name(self) -> &'static str {
        match self {
            Self::Yaml => "nirmata_catalog_application",
            Self::Git => "nirmata_git_application",
            Self::Helm => "nirmata_helm_application",
        }
    }

    fn declare(self, description: &'static str, attributes: Vec<Attribute>) -> Declaration {
        let name = name(Replace, "The application's name, which no other in the catalog may have.");
        Declaration::resource(self.type_name(), "catalog application", description, [vec![name], attributes].concat())
            .imported_by("<UUID>")
            .names(Names::Unique)
            .named_within("catalog")
    }

    /// Adds to an application as it was read the name or id of its catalog.
    async fn with_catalog(self, api: Api<'_>, application: &Object, found: Json) -> Result<Json> {
        if application.is_import && found.get("upstreamType").is_some() && Self::of(&found) != self {
            let advice = format!("Import it as {}.", Self::of(&found).type_name());
            return Err(Error::new("The application is of another kind.").advise(advice));
        }
        let parent = linked_id(&found["parent"]).unwrap_or_default();
        if parent.is_empty() && application.is_import {
            return Err(Error::garbled("Nirmata does not name the application's catalog."));
        }
        let catalog = spelled(api, application, "catalog", CATALOG, parent).await?;
        Ok(with(found, json!({"catalog": catalog})))
    }
}

const CATALOG_DESCRIPTION: &str = "The name or id of the catalog to publish in.";

fn catalog_argument() -> Attribute {
    required("catalog", Text, Replace, CATALOG_DESCRIPTION).check(not_empty()).not_in_body()
}

fn release_results() -> Vec<Attribute> {
    vec![
        computed("version", Text, "The application's first version.").wire("release.version"),
        computed("release_name", Text, "The name of that version's release.").wire("release.name"),
    ]
}

/// Runs `read`, and meanwhile finds the first version, unless state has it already.
async fn with_release(
    api: Api<'_>,
    application: &Object,
    read: impl Future<Output = Result<Option<Json>>>,
) -> Result<Option<Json>> {
    if application.values["version"].text().is_some() {
        return read.await;
    }
    let call = api.call(Method::GET, APPLICATION, &[application.id.as_str(), "Version"]);
    let call = call.query("fields", "version,name,createdOn");
    let (found, versions) = tokio::join!(read, call.list());
    let Some(found) = found? else { return Ok(None) };
    let release = versions?.into_iter().min_by_key(|version| version["createdOn"].as_i64());
    Ok(Some(with(found, json!({"release": release}))))
}

async fn catalog_for(api: Api<'_>, wanted: &Value) -> Result<Reference> {
    let catalog = api.resolve(CATALOG, &wanted["catalog"]).await?;
    spelling::note_spellings(api.context, "catalog", &catalog.id, &catalog.name);
    Ok(catalog)
}

/// The vendor's client labels this JSON as YAML, and only that is known to work.
async fn publish(api: Api<'_>, catalog: &Reference, application: &Json) -> Result<Started> {
    api.call(Method::POST, CATALOG, &[&catalog.id, "applications"]).yaml(application.to_string()).create().await
}

/// The id and name of each application in a catalog.
pub async fn applications_in(api: Api<'_>, catalog: &str) -> Result<Vec<Json>> {
    api.call(Method::GET, CATALOG, &[catalog, APPLICATION.name]).query("fields", "id,name").list().await
}

/// What sets one kind of application apart.
#[async_trait]
pub trait Source: Send + Sync + 'static {
    const UPSTREAM: Upstream;

    fn declare() -> Declaration;

    async fn create(api: Api<'_>, new: &Change<'_>) -> Result<Started>;

    async fn finish(_api: Api<'_>, _application: &Object) -> Result<()> {
        Ok(())
    }

    async fn read(api: Api<'_>, application: &Object) -> Result<Option<Json>>;

    async fn update(_api: Api<'_>, _application: &Object, _change: &Change<'_>) -> Result<()> {
        Err(Error::new("This kind of application has no update."))
    }

    fn review(_plan: &mut Review<'_>) {}

    fn ailments(_application: &Json) -> Vec<String> {
        Vec::new()
    }
}

pub struct Application<S>(pub S);

#[async_trait]
impl<S: Source> Resource<Nirmata> for Application<S> {
    fn declare(&self) -> Declaration {
        S::declare()
    }

    async fn create(&self, nirmata: &Nirmata, context: &Context, new: &Change<'_>) -> Result<Started> {
        S::create(nirmata.api(context), new).await
    }

    async fn finish(&self, nirmata: &Nirmata, context: &Context, application: &Object, _: &Change<'_>) -> Result<()> {
        S::finish(nirmata.api(context), application).await
    }

    async fn read(&self, nirmata: &Nirmata, context: &Context, application: &Object) -> Result<Option<Json>> {
        let api = nirmata.api(context);
        let Some(found) = S::read(api, application).await? else { return Ok(None) };
        S::UPSTREAM.with_catalog(api, application, found).await.map(Some)
    }

    async fn update(&self, nirmata: &Nirmata, context: &Context, object: &Object, change: &Change<'_>) -> Result<()> {
        S::update(nirmata.api(context), object, change).await
    }

    async fn delete(&self, nirmata: &Nirmata, context: &Context, application: &Object) -> Result<()> {
        nirmata.api(context).delete(APPLICATION, &application.id, &[]).await.map(drop)
    }

    async fn namesakes(&self, nirmata: &Nirmata, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let api = nirmata.api(context);
        let Some((name, _)) = values["name"].text().zip(values["catalog"].text()) else { return Ok(Vec::new()) };
        let applications = applications_in(api, &api.resolve(CATALOG, &values["catalog"]).await?.id).await?;
        ids_of(applications.iter().filter(|application| application["name"] == name))
    }

    async fn list(&self, nirmata: &Nirmata, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        let all = nirmata.api(context).all(APPLICATION, "id,upstreamType").await?;
        ids_of(all.iter().filter(|application| Upstream::of(application) == S::UPSTREAM))
    }

    fn review(&self, plan: &mut Review<'_>) {
        spelling::review(plan);
        S::review(plan);
        if plan.is_replacement() {
            let summary =
                format!("The application {} will be deleted and published again", plan.prior["name"].to_json());
            plan.warn("", summary, "All its versions go with it. Check the add-ons that run them.");
        }
    }

    fn ailments(&self, application: &Json) -> Vec<String> {
        S::ailments(application)
    }
}
