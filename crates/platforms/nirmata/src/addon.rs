//! `nirmata_cluster_addons`, which despite its name is one add-on.

use flotilla_engine::documents::items;
use flotilla_engine::net::Method;
use flotilla_engine::schema::{Declaration, Names, Replace, Text, optional, required};
use flotilla_engine::{
    Change, Context, Error, Id, Json, Object, Readiness, Resource, Result, Review, Started, Value, async_trait, json,
};

use crate::api::{Api, LISTING_LAG, Reference};
use crate::application::applications_in;
use crate::client::Nirmata;
use crate::essential::role_of;
use crate::model::{
    ADD_ON, APPLICATION, CATALOG, CLUSTER, Class, first, id_of, ids_of, labels, linked_id, name, not_empty, text, with,
};
use crate::spelling::{self, spelled, unless_omitted, unless_unset};

/// The one object under a cluster that is the parent of all its add-ons.
const CONTAINER: Class = Class { name: "ClusterAddOns", noun: "add-on container", ..ADD_ON };
/// The note that the add-on is known to have no twin on its cluster.
const HAS_NO_TWIN: &str = "has_no_twin";

pub struct AddOn;

#[async_trait]
impl Resource<Nirmata> for AddOn {
    fn declare(&self) -> Declaration {
        let attributes = vec![
            name(Replace, "The add-on's name, which no other add-on on the cluster may have."),
            required("cluster", Text, Replace, "The name or id of the cluster.").check(not_empty()).not_in_body(),
            required("catalog", Text, Replace, "The name or id of the application's catalog.").check(not_empty()),
            required("application", Text, Replace, "The name of the application to install.").check(not_empty()),
            optional("channel", Text, Replace, "The release channel to follow, such as `Rapid` or `Stable`."),
            optional("namespace", Text, Replace, "The namespace to install into; the application's name if omitted."),
            optional("environment", Text, Replace, "The environment's name; `<application>-<cluster>` if omitted."),
            labels(),
        ];
        let description = "A catalog application that is installed on a cluster.";
        Declaration::resource("nirmata_cluster_addons", "cluster add-on", description, attributes)
            .timeouts(20, 20, 20)
            .imported_by("<UUID>")
            .names(Names::Unique)
            .named_within("cluster")
            .listed_within(LISTING_LAG)
    }

    async fn create(&self, nirmata: &Nirmata, context: &Context, new: &Change<'_>) -> Result<Started> {
        let api = nirmata.api(context);
        let ((cluster, container), catalog) =
            tokio::try_join!(destination(api, &new.wanted), source(api, &new.wanted))?;
        spelling::note_spellings(context, "cluster", &cluster.id, &cluster.name);
        spelling::note_spellings(context, "catalog", &catalog.id, &catalog.name);
        let application = new.wanted["application"].as_str().unwrap_or_default();
        if role_of(application).is_some()
            && let Some(id) = left_installed(api, &cluster.id, &new.wanted).await?
        {
            return Ok(id.into());
        }
        let environment = format!("{application}-{}", cluster.name);
        let defaults = json!({"namespace": application, "environment": environment, "channel": "", "labels": {}});
        let place = json!({"modelIndex": ADD_ON.name, "parent": container, "catalog": catalog.name});
        api.call(Method::POST, ADD_ON, &[]).json(&with(with(defaults, new.body()), place)).create().await
    }

    async fn finish(&self, _: &Nirmata, context: &Context, _: &Object, _: &Change<'_>) -> Result<()> {
        context.set_note(HAS_NO_TWIN, true.into());
        Ok(())
    }

    fn readiness(&self, add_on: &Json) -> Result<Readiness> {
        match text(add_on, "runningState") {
            "running" => Ok(Readiness::Usable),
            "failed" => Err(Error::new(format!("The add-on failed: {}.", status(add_on)))),
            _ => Ok(Readiness::Pending(status(add_on))),
        }
    }

    async fn read(&self, nirmata: &Nirmata, context: &Context, add_on: &Object) -> Result<Option<Json>> {
        let api = nirmata.api(context);
        let Some(found) = api.get(ADD_ON, add_on.id.as_str()).await? else { return Ok(None) };
        let cluster_id = cluster_of(api, &found).await?.unwrap_or_default();
        if cluster_id.is_empty() && add_on.is_import {
            return Err(Error::garbled("Nirmata does not name the add-on's cluster."));
        }
        let (cluster, catalog, ()) = tokio::try_join!(
            spelled(api, add_on, "cluster", CLUSTER, &cluster_id),
            spelled(api, add_on, "catalog", CATALOG, text(&found, "catalog")),
            warn_of_twins(api, &cluster_id, &found),
        )?;
        let [namespace, environment] =
            ["namespace", "environment"].map(|name| unless_omitted(context, add_on, name, &found[name]));
        let shown = json!({"cluster": cluster, "catalog": catalog, "namespace": namespace, "environment": environment});
        let channel = unless_unset(context, add_on, "channel", &found["channel"]);
        Ok(Some(with(with(found, shown), json!({"channel": channel}))))
    }

    async fn update(&self, nirmata: &Nirmata, context: &Context, add_on: &Object, change: &Change<'_>) -> Result<()> {
        nirmata.api(context).put(ADD_ON, &add_on.id, &change.body()).await
    }

    async fn delete(&self, nirmata: &Nirmata, context: &Context, add_on: &Object) -> Result<()> {
        if role_in(&add_on.values).is_some() {
            return Ok(());
        }
        nirmata.api(context).delete_and_wait(ADD_ON, &add_on.id, &[], status).await
    }

    async fn namesakes(&self, nirmata: &Nirmata, context: &Context, values: &Value) -> Result<Vec<Id>> {
        let api = nirmata.api(context);
        let Some((name, _)) = values["name"].text().zip(values["cluster"].text()) else { return Ok(Vec::new()) };
        let add_ons = installed_on(api, &api.resolve(CLUSTER, &values["cluster"]).await?.id).await?;
        let is_namesake = |add_on: &&Json| add_on["name"] == name && !is_taken_over(add_on, values);
        ids_of(add_ons.iter().filter(is_namesake))
    }

    async fn list(&self, nirmata: &Nirmata, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        ids_of(&nirmata.api(context).all(ADD_ON, "id").await?)
    }

    fn review(&self, plan: &mut Review<'_>) {
        spelling::review(plan);
        let application = plan.prior["application"].as_str().unwrap_or_default();
        let cluster = plan.note("cluster").and_then(|spellings| spellings[1].as_str()).unwrap_or_default();
        let environment = format!("{application}-{cluster}");
        spelling::warn_if_left(plan, "namespace", application);
        spelling::warn_if_left(plan, "environment", &environment);
        if plan.is_replacement() {
            review_replacement(plan);
        }
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        warn_of_removal(plan, "will be uninstalled");
    }

    fn ailments(&self, add_on: &Json) -> Vec<String> {
        let is_unwell =
            matches!(text(add_on, "runningState"), "failed" | "degraded") || text(add_on, "deployState") == "failed";
        if !is_unwell {
            return Vec::new();
        }
        [vec![format!("Its {}.", status(add_on))], self.explain(add_on)].concat()
    }

    fn explain(&self, add_on: &Json) -> Vec<String> {
        let details = add_on["additionalInfo"].as_object().into_iter().flatten();
        details.filter_map(|(key, value)| Some(format!("{key}: {}", value.as_str()?))).collect()
    }
}

fn status(add_on: &Json) -> String {
    let [running, deploy] = ["runningState", "deployState"].map(|field| add_on[field].as_str().unwrap_or("not set"));
    format!("runningState is {running}, deployState is {deploy}")
}

fn role_in(values: &Value) -> Option<&'static str> {
    role_of(values["application"].as_str()?)
}

fn review_replacement(plan: &mut Review<'_>) {
    let cause = plan.changed().into_iter().find(|argument| argument.effect == Some(Replace));
    match (role_in(plan.prior), cause) {
        (Some(role), Some(cause)) if !plan.touches("cluster") && plan.wanted[cause.name].is_wholly_known() => {
            let summary = format!("Changing {} would uninstall the cluster's {role}", cause.name);
            plan.refuse(cause.name, summary, "Make the change in Nirmata, and then in the configuration.");
        }
        _ => warn_of_removal(plan, "will be uninstalled and installed again"),
    }
}

fn warn_of_removal(plan: &mut Review<'_>, fate: &str) {
    let (name, cluster) = (plan.prior["name"].to_json(), plan.prior["cluster"].to_json());
    if let Some(role) = role_in(plan.prior) {
        let detail = format!("It carries the {role} of the cluster {cluster}. To uninstall it, delete it in Nirmata.");
        plan.warn("", format!("The add-on {name} leaves state, but stays installed"), detail);
    } else {
        let detail = format!("All that it runs on the cluster {cluster} goes with it.");
        plan.warn("", format!("The add-on {name} {fate}"), detail);
    }
}

/// Whether a create with these values takes this add-on over, as one that a destroy may have left.
fn is_taken_over(add_on: &Json, values: &Value) -> bool {
    role_in(values).is_some() && ["name", "application"].iter().all(|field| add_on[field] == values[*field].to_json())
}

async fn left_installed(api: Api<'_>, cluster: &str, wanted: &Value) -> Result<Option<Id>> {
    let add_ons = installed_on(api, cluster).await?;
    let Some(add_on) = add_ons.iter().find(|add_on| is_taken_over(add_on, wanted)) else { return Ok(None) };
    let detail = "It is taken over as it is. To install it afresh, delete it in Nirmata, and apply again.";
    api.context.warn(format!("The add-on {} is installed already", add_on["name"]), detail);
    id_of(add_on).map(Some)
}

/// The cluster, and its container for add-ons.
async fn destination(api: Api<'_>, wanted: &Value) -> Result<(Reference, String)> {
    let cluster = api.resolve(CLUSTER, &wanted["cluster"]).await?;
    if let Some(container) = cluster.child.clone() {
        return Ok((cluster, container));
    }
    let container = first(api.below(CLUSTER, &cluster.id, CONTAINER.name).await?);
    let unready = |_| {
        Error::new(format!("The cluster {:?} does not take add-ons yet.", cluster.name))
            .advise("Apply again once it has connected to Nirmata.")
    };
    let container = id_of(&container).map_err(unready)?;
    Ok((cluster, container.to_string()))
}

/// The catalog, once it is known to hold the application.
async fn source(api: Api<'_>, wanted: &Value) -> Result<Reference> {
    let catalog = api.resolve(CATALOG, &wanted["catalog"]).await?;
    let application = wanted["application"].as_str().unwrap_or_default();
    let holds_it = |applications: &[Json]| applications.iter().any(|held| held["name"] == application);
    let ask = || applications_in(api, &catalog.id);
    let applications = api.nirmata.recent.answer(APPLICATION, format!("in {}", catalog.id), holds_it, ask).await?;
    if holds_it(&applications) {
        return Ok(catalog);
    }
    let names: Vec<_> = applications.iter().map(|application| text(application, "name")).collect();
    let advice = match names.len() {
        0 => "The catalog is empty.".to_owned(),
        1..=20 => format!("It holds: {}.", names.join(", ")),
        _ => "Check the spelling and the case.".to_owned(),
    };
    Err(Error::new(format!("The catalog {:?} has no application {application:?}.", catalog.name)).advise(advice))
}

async fn cluster_of(api: Api<'_>, add_on: &Json) -> Result<Option<String>> {
    let ancestor = items(&add_on["ancestors"]).iter().find(|ancestor| ancestor["modelIndex"] == CLUSTER.name);
    let link = match (ancestor.filter(|link| linked_id(link).is_some()), linked_id(&add_on["parent"])) {
        (Some(cluster), _) => cluster.clone(),
        (None, Some(container)) => api.get(CONTAINER, container).await?.unwrap_or_default()["parent"].clone(),
        (None, None) => Json::Null,
    };
    Ok(linked_id(&link).map(str::to_owned))
}

async fn installed_on(api: Api<'_>, cluster: &str) -> Result<Vec<Json>> {
    api.call(Method::GET, CLUSTER, &[cluster, ADD_ON.name]).query("fields", "id,name,application").list().await
}

/// The vendor's provider installs another copy at every apply, and its state names only the newest.
async fn warn_of_twins(api: Api<'_>, cluster: &str, add_on: &Json) -> Result<()> {
    let name = text(add_on, "name");
    if api.context.note(HAS_NO_TWIN).is_some() || cluster.is_empty() || name.is_empty() {
        return Ok(());
    }
    let all =
        api.nirmata.recent.answer(ADD_ON, format!("on {cluster}"), |_| true, || installed_on(api, cluster)).await?;
    let copies = all.iter().filter(|other| other["name"] == name).map(|copy| text(copy, "id"));
    let twins: Vec<_> = copies.filter(|id| add_on["id"] != *id).collect();
    if twins.is_empty() {
        api.context.set_note(HAS_NO_TWIN, true.into());
    } else {
        let detail = format!(
            "This resource stands for {} alone, and a destroy leaves the others: {}. Delete them in Nirmata.",
            text(add_on, "id"),
            twins.join(", ")
        );
        api.context.warn(format!("The cluster has further add-ons called {name:?}"), detail);
    }
    Ok(())
}
