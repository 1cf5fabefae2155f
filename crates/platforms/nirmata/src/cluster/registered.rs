//! `nirmata_cluster_registered`.

use std::path::{Path, PathBuf};

use flotilla_engine::net::{Method, Repeat};
use flotilla_engine::schema::{ANY_UPDATE, Declaration, Integer, Text, Update, computed, optional};
use flotilla_engine::{
    Change, Context, Id, Json, Object, Resource, Result, Review, Secret, Started, Value, async_trait, json,
    lower_camel_case,
};

use super::manifest::{self, Group, Manifest, generated_folder};
use super::{Mode, access, type_of, update_labels};
use crate::api::{Api, LISTING_LAG, has_ended};
use crate::client::Nirmata;

use crate::model::{CLUSTER, with};

const MODE: Mode = Mode::Registered;
const FOLDER: &str = "controller_yamls_folder";
const MANIFEST: &str = "controller_yamls";
const TOTAL: &str = "controller_yamls_count";

/// The note that the manifest's files have been in the folder.
const HAD_FILES: &str = "had_files";
/// The note that some of them are not there now.
const LACKS_FILES: &str = "lacks_files";
/// The note that the files' names follow from the cluster's. Where it is missing they follow from the manifest, and
/// must stay so: configurations use them as keys.
const NAMED_FILES: &str = "named_files";

const COUNTS: [(&str, Option<Group>, &str); 5] = [
    (TOTAL, None, "The number of manifest files."),
    ("controller_ns_yamls_count", Some(Group::Namespaces), "The number of `temp-01-*` files: namespaces."),
    ("controller_sa_yamls_count", Some(Group::ServiceAccounts), "The number of `temp-02-*` files: service accounts."),
    ("controller_crd_yamls_count", Some(Group::Others), "The number of `temp-03-*` files: all of no other group."),
    ("controller_deploy_yamls_count", Some(Group::Deployments), "The number of `temp-04-*` files: deployments."),
];

pub struct RegisteredCluster;

#[async_trait]
impl Resource<Nirmata> for RegisteredCluster {
    fn declare(&self) -> Declaration {
        let own = vec![
            optional(FOLDER, Text, Update, "Where the manifest files go; a new temporary folder if omitted.")
                .computed()
                .local(),
            computed(MANIFEST, Text, "The manifest that connects the cluster to Nirmata. It holds a credential.")
                .sensitive(),
            computed("state", Text, "The cluster's state, such as `pendingCreate` or `ready`.")
                .follows(ANY_UPDATE)
                .ends_as("ready"),
        ];
        let counts = COUNTS.map(|(name, _, description)| computed(name, Integer, description));
        let attributes = [MODE.attributes(), access::blocks(), own, counts.into()].concat();
        let description = "An existing Kubernetes cluster that is attached to Nirmata.";
        Declaration::resource(MODE.type_name(), "cluster", description, attributes)
            .timeouts(60, 20, 60)
            .imported_by("<UUID>")
            .listed_within(LISTING_LAG)
            .with_nodes(|_| None)
    }

    async fn create(&self, nirmata: &Nirmata, context: &Context, new: &Change<'_>) -> Result<Started> {
        let api = nirmata.api(context);
        let folder = choose_folder(api, &new.wanted);
        if new.is_configured(FOLDER) {
            clear_predecessors_files(api, &folder, &new.wanted).await?;
            Manifest::new("").prepare(&folder)?;
        }
        let request = async { MODE.request(api, &type_of(api, &new.wanted).await?, new).await };
        let (request, access) = tokio::try_join!(request, access::request(api, &new.wanted))?;
        api.call(Method::POST, CLUSTER, &[]).json(&with(request, json!({"accessControlList": access}))).create().await
    }

    /// There is nothing to wait for: the cluster connects once the user has applied the manifest to it.
    async fn finish(&self, nirmata: &Nirmata, context: &Context, cluster: &Object, _: &Change<'_>) -> Result<()> {
        let api = nirmata.api(context);
        let folder = choose_folder(api, &cluster.values);
        let text = manifest_of(api, cluster).await?;
        context.store(MANIFEST, text.as_str());
        context.set_note(NAMED_FILES, true.into());
        Manifest::new(&text).write(&folder, name_in(&cluster.values))
    }

    async fn read(&self, nirmata: &Nirmata, context: &Context, cluster: &Object) -> Result<Option<Json>> {
        let api = nirmata.api(context);
        let tree = api.tree(CLUSTER, &cluster.id, ["ClusterConfig", "AccessControlList", "AccessControl"]).await?;
        let Some((found, [configs, lists, grants])) = tree.filter(|(found, _)| !has_ended(found)) else {
            return Ok(None);
        };
        let access = access::shown(&found, lists, grants);
        let (found, text) = tokio::join!(MODE.shown(api, cluster, found, configs), manifest_of(api, cluster));
        let found = found?;

        let text = match text {
            // A key that may only look at clusters is enough for a plan.
            Err(error) if error.status() == Some(403) => {
                context.warn("The controller's manifest could not be read", error.to_string());
                return Ok(Some(with(found, access)));
            }
            text => text?,
        };
        let manifest = Manifest::new(&text);
        // Resources are counted by these numbers, so those in state stand even where the vendor cut wrongly.
        let count = |name: &str, group| {
            cluster.values[name].as_i64().and_then(|count| count.try_into().ok()).unwrap_or(manifest.count(group))
        };
        note_missing_files(api, cluster, &text, count(TOTAL, None));
        let counts = COUNTS.into_iter().map(|(name, group, _)| (lower_camel_case(name), count(name, group)));
        Ok(Some(with(with(found, access), with(counts.collect(), json!({"controllerYamls": text})))))
    }

    async fn update(&self, nirmata: &Nirmata, context: &Context, cluster: &Object, change: &Change<'_>) -> Result<()> {
        let api = nirmata.api(context);
        update_labels(api, cluster, change).await?;
        let Some(folder) = folder_of(nirmata, &change.wanted) else { return Ok(()) };
        let is_moved = change.prior[FOLDER] != change.wanted[FOLDER];
        if !is_moved && context.note(LACKS_FILES).is_none() {
            return Ok(());
        }
        let text = manifest_of(api, cluster).await?;
        let manifest = Manifest::new(&text);
        let is_after_import = !cluster.is_own && context.note(HAD_FILES).is_none();
        if is_moved || is_after_import {
            manifest.prepare(&folder)?;
        }
        if is_moved {
            // The old files go first, since both paths may lead to one folder. The next apply restores them if need be.
            folder_of(nirmata, change.prior).map_or(Ok(()), |old| manifest.remove(&old))?;
        }
        manifest.write(&folder, seed_of_names(context, &change.wanted, &text))
    }

    async fn delete(&self, nirmata: &Nirmata, context: &Context, cluster: &Object) -> Result<()> {
        MODE.delete(nirmata.api(context), cluster).await?;
        remove_files(nirmata, context, cluster);
        Ok(())
    }

    async fn namesakes(&self, nirmata: &Nirmata, context: &Context, values: &Value) -> Result<Vec<Id>> {
        nirmata.api(context).namesakes(CLUSTER, values).await
    }

    async fn list(&self, nirmata: &Nirmata, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        MODE.list(nirmata.api(context)).await
    }

    fn review(&self, plan: &mut Review<'_>) {
        super::review(plan);
        if plan.is_in_place() && plan.note(LACKS_FILES).is_some() && !plan.wanted[FOLDER].is_null() {
            plan.restore_files(FOLDER);
        }
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        MODE.review_destroy(plan);
    }

    fn ailments(&self, cluster: &Json) -> Vec<String> {
        super::ailments(cluster)
    }
}

fn name_in(values: &Value) -> &str {
    values["name"].as_str().unwrap_or_default()
}

fn seed_of_names<'a>(context: &Context, values: &'a Value, manifest: &'a str) -> &'a str {
    if context.note(NAMED_FILES).is_some() { name_in(values) } else { manifest }
}

/// A refresh writes no file, so it leaves word for the plan. The vendor's provider plans nothing for missing files, so
/// its state must not either on a machine that has never had them.
fn note_missing_files(api: Api<'_>, cluster: &Object, text: &str, expected: usize) {
    let (context, manifest) = (api.context, Manifest::new(text));
    // An import has no files until it is given a folder.
    let Some(folder) = &folder_of(api.nirmata, &cluster.values) else {
        return context.set_note(LACKS_FILES, true.into());
    };
    let present = manifest.count_in(folder);
    if present > 0 {
        context.set_note(HAD_FILES, true.into());
    }
    let are_wanted = cluster.is_own || context.note(HAD_FILES).is_some();
    // The vendor's provider may have cut the manifest into other pieces, and more of them.
    let seed = seed_of_names(context, &cluster.values, text);
    let mut are_missing = are_wanted && present < expected && !manifest.missing_from(folder, seed).is_empty();
    if are_missing && context.writes_files() {
        are_missing = manifest.write(folder, seed).is_err();
    }
    context.set_note(LACKS_FILES, are_missing.then_some(true).into());
}

/// A cluster that was deleted elsewhere leaves its files behind.
async fn clear_predecessors_files(api: Api<'_>, folder: &Path, wanted: &Value) -> Result<()> {
    let files = manifest::files_of(name_in(wanted), folder);
    if !files.is_empty() && api.namesakes(CLUSTER, wanted).await?.is_empty() {
        manifest::remove_files(files)?;
    }
    Ok(())
}

fn folder_of(nirmata: &Nirmata, values: &Value) -> Option<PathBuf> {
    values[FOLDER].text().map(|folder| nirmata.environment.path(folder))
}

/// The configured folder, or else one that every attempt of this create arrives at. It is stored at once.
fn choose_folder(api: Api<'_>, values: &Value) -> PathBuf {
    let environment = &api.nirmata.environment;
    let generated = || {
        let seed = format!("{} {}", api.context.token(), values["name"].to_json());
        generated_folder(environment.temporary_directory(), &seed)
    };
    let folder = values[FOLDER].text().map_or_else(generated, str::to_owned);
    api.context.store(FOLDER, folder.as_str());
    environment.path(&folder)
}

fn remove_files(nirmata: &Nirmata, context: &Context, cluster: &Object) {
    let manifest = Manifest::new(cluster.values[MANIFEST].as_str().unwrap_or_default());
    if let Some(Err(error)) = folder_of(nirmata, &cluster.values).map(|folder| manifest.remove(&folder)) {
        context.warn("The cluster's manifest files remain", error.to_string());
    }
}

/// The manifest from state, or else from Nirmata.
async fn manifest_of(api: Api<'_>, cluster: &Object) -> Result<String> {
    if let Some(stored) = cluster.values[MANIFEST].text() {
        return Ok(stored.to_owned());
    }
    let call = api.call(Method::GET, CLUSTER, &[cluster.id.as_str(), "controllerYAML"]);
    let response = call.send(Repeat::Harmless).await?;
    let files = response.json()?;
    let texts: Vec<_> = files.as_object().into_iter().flatten().filter_map(|(_, text)| text.as_str()).collect();
    if texts.is_empty() {
        return Err(response.garbled("holds no manifest"));
    }
    Ok(Secret::new(texts.join("\n---\n")).expose().to_owned())
}
