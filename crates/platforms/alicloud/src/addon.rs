//! `alicloud_cs_kubernetes_addon`.

use flotilla_engine::documents::{items, put, text};
use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{
    Change, Client, Context, Error, Id, Json, Object, Progress, Resource, Result, Review, Started, Value, async_trait,
    json,
};

use crate::client::{Alicloud, Call, tolerated};
use crate::documents::{embedded, ids, prune, reason_in};
use crate::handle::{Handle, Place, split_id, unwell_state};
use crate::task;

const ID_FORM: &str = "<cluster id>:<name>";
/// The catalogue's categories for what a cluster cannot lose while it runs.
const VITAL_CATEGORIES: [&str; 3] = ["core", "network", "storage"];
/// Parts of the names of such add-ons, since the catalogue may give no category.
const VITAL_NAMES: [&str; 10] = [
    "terway",
    "flannel",
    "coredns",
    "local-dns",
    "kube-proxy",
    "cloud-controller-manager",
    "csi",
    "flexvolume",
    "disk-controller",
    "storage-operator",
];
/// The note that says why a destroy would leave the add-on installed.
const STAYS: &str = "stays";

pub struct Addon;

fn handle<'a>(cloud: &'a Alicloud, context: &'a Context, id: &'a Id) -> Result<Handle<'a>> {
    let (cluster, name) = split_id(id, ID_FORM)?;
    Ok(Handle::new(cloud, context, Place::Addon(cluster, name)))
}

fn settings_in(config: &Value) -> Json {
    embedded(&config.to_json())
}

/// The live values of the keys that `own` has, at every depth. The service adds defaults that nobody asked for.
fn narrowed(live: &Json, own: &Json) -> Json {
    match (live, own) {
        (Json::Object(live), Json::Object(own)) => {
            own.iter().filter_map(|(key, own)| Some((key.clone(), narrowed(live.get(key)?, own)))).collect()
        }
        _ => live.clone(),
    }
}

/// What the catalogue says of an add-on at a version, or of its latest if that one is no longer listed.
async fn catalogue_entry(addon: Handle<'_>, version: Option<&str>) -> Result<Json> {
    let call = addon.cloud.cs(addon.context, "DescribeAddon", Method::GET, &["addons", addon.name()]);
    let call = call.query("cluster_id", addon.cluster_id());
    let is_unlisted = |error: &Error| error.code() == Some("AddonNotFound");
    match call.clone().query_if("version", version).json().await {
        Err(error) if is_unlisted(&error) => {}
        other => return other,
    }
    let mut latest = match call.json().await {
        Err(error) if is_unlisted(&error) => return Ok(Json::Null),
        other => other?,
    };
    let successor = json!([{"version": latest["version"], "upgradable": true}]);
    put(&mut latest, "newer_versions", successor);
    Ok(latest)
}

/// Why a destroy must only forget the add-on, if it must. `entry` is the catalogue's.
fn reason_to_stay(name: &str, entry: &Json) -> Option<&'static str> {
    let is_vital = VITAL_CATEGORIES.iter().any(|category| entry["category"] == *category)
        || VITAL_NAMES.iter().any(|part| name.contains(part));
    if entry["install_by_default"] == true {
        Some("The cluster needs it.")
    } else if is_vital {
        Some("It carries the cluster's network, DNS or storage. To uninstall it anyway, use the platform's console.")
    } else if !items(&entry["supported_actions"]).iter().any(|action| action == "Uninstall") {
        Some("The platform cannot uninstall it.")
    } else {
        None
    }
}

fn warn_of_removal(plan: &mut Review<'_>) {
    let name = plan.prior["name"].as_str().unwrap_or_default();
    if let Some(reason) = plan.note(STAYS).and_then(text) {
        let detail = format!("{reason} It only leaves state.");
        plan.warn("", format!("The add-on {name:?} stays installed"), detail);
        return;
    }
    let cleans_up = plan.prior["cleanup_cloud_resources"].as_bool() == Some(true);
    let loss = if cleans_up { "Its pods go, and so do the cloud resources that it made." } else { "Its pods go." };
    let detail = format!("{loss} To keep it installed, take it out of state with `state rm` or a removed block.");
    plan.warn("", format!("The add-on {name:?} will be uninstalled"), detail);
}

/// Adds what the catalogue's entry tells. A null entry is that of an add-on which it no longer lists.
fn add_offer(found: &mut Json, addon: Handle<'_>, entry: &Json) {
    put(found, "required", entry["install_by_default"].clone());
    if !entry.is_null() && text(&entry["version"]).is_none() {
        return;
    }
    addon.context.set_note(STAYS, reason_to_stay(addon.name(), entry).into());
    let Some(version) = text(&found["version"]).map(str::to_owned) else { return };
    let upgrade = items(&entry["newer_versions"]).iter().find(|newer| newer["upgradable"] == true);
    let next_version = upgrade.and_then(|newer| text(&newer["version"])).unwrap_or(&version);
    put(found, "next_version", next_version);
    put(found, "can_upgrade", next_version != version);
}

/// The settings that state is to hold, or `None` if the reply does not tell them.
fn own_settings(config: &Json, object: &Object) -> Option<String> {
    let own = settings_in(&object.values["config"]);
    let is_emptied = config == "" && own.is_object();
    let live = if is_emptied { json!({}) } else { embedded(config) };
    let is_wanted = own.is_object() || object.is_import;
    (live.is_object() && is_wanted).then(|| narrowed(&live, &own).to_string())
}

/// Brings an installed add-on to the wanted version and configuration.
async fn converge(addon: Handle<'_>, change: &Change<'_>) -> Result<()> {
    let live = addon.idle().await?;
    let (live_settings, wanted) = (embedded(&live["config"]), settings_in(&change.wanted["config"]));
    // Seen through the earlier keys too, so that a key which was taken out counts as a difference.
    let views = [&wanted, &settings_in(&change.prior["config"])];
    let differs =
        views.iter().any(|keys| keys.is_object() && narrowed(&live_settings, keys) != narrowed(&wanted, keys));
    let config = change.wanted["config"].text().filter(|_| change.touches("config") && differs);
    let version =
        change.wanted["version"].text().filter(|version| change.touches("version") && live["version"] != *version);
    if let Some(version) = version {
        // The upgrade overwrites the configuration, so an unchanged one has to go along.
        let config = config.or(text(&live["config"]));
        let mut body =
            json!([{"component_name": addon.name(), "next_version": version, "policy": "overwrite", "config": config}]);
        prune(&mut body, Json::is_null);
        let upgrade = addon.cluster_call("UpgradeClusterAddons", Method::POST, &["components", "upgrade"]);
        addon.change(upgrade.body(&body), |live| live["version"] == version).await?;
    } else if let Some(config) = config {
        let modify = addon.cluster_call("ModifyClusterAddon", Method::POST, &["components", addon.name(), "config"]);
        addon.set(modify.body(&json!({"config": config}))).await?;
        await_rollout(addon).await?;
    }
    Ok(())
}

/// A change of configuration has no task, and its outcome shows only in the reply to this.
fn rollout_call(addon: Handle<'_>) -> Call<'_> {
    let call = addon.cluster_call("DescribeClusterAddonsUpgradeStatus", Method::GET, &["components", "upgradestatus"]);
    call.query("componentIds", json!([addon.name()]))
}

/// The platform's reasons, if the rollout has failed.
fn rollout_failure(rollout: &Json) -> Option<String> {
    if !matches!(text(&rollout["status"]), Some("Failed" | "Canceled")) {
        return None;
    }
    let reasons: Vec<_> = [rollout, &rollout["error"]].into_iter().filter_map(reason_in).collect();
    Some(if reasons.is_empty() { "no reason given".into() } else { reasons.join("\n") })
}

async fn await_rollout(addon: Handle<'_>) -> Result<()> {
    let call = rollout_call(addon);
    let look = || async {
        let rollout = &call.json().await?[addon.name()]["tasks"];
        if let Some(reasons) = rollout_failure(rollout) {
            return Err(Error::new(format!("The new configuration was not rolled out: {reasons}")));
        }
        Ok(match text(&rollout["status"]) {
            Some("Success") => Progress::Done(()),
            status => Progress::Pending(format!("the rollout is {}", status.unwrap_or("yet to begin"))),
        })
    };
    addon.context.wait(look).await
}

#[async_trait]
impl Resource<Alicloud> for Addon {
    fn declare(&self) -> Declaration {
        let outdated = |result: Attribute| result.follows(&["version"]).deprecated("It will be removed.");
        let attributes = vec![
            required("cluster_id", Text, Replace, "The cluster's id.").not_in_body(),
            required("name", Text, Replace, "The add-on's name. One that is installed already is adopted."),
            optional("version", Text, Update, "The version. Without it, the platform's default.").computed(),
            optional("config", Text, Update, "Settings, as a JSON object. Only the keys given here are compared.")
                .computed()
                .check(rule("be a JSON object", |config| settings_in(config).is_object()))
                .same_when(|a, b| settings_in(a).is_object() && settings_in(a) == settings_in(b)),
            setting("cleanup_cloud_resources", Bool, "Whether uninstalling also deletes what the add-on has created."),
            computed("required", Bool, "Whether the cluster needs it. Destroying such an add-on only forgets it.")
                .blank_as_zero(),
            outdated(computed("next_version", Text, "The version to which it can be upgraded, or else its own.")),
            outdated(computed("can_upgrade", Bool, "Whether `next_version` differs from `version`.")),
        ];
        Declaration::resource("alicloud_cs_kubernetes_addon", "add-on", "An add-on of an ACK cluster.", attributes)
            .timeouts(10, 10, 10)
            .imported_by(ID_FORM)
            // Its name does what a token would: a second create finds the first one's add-on, and adopts it.
            .created_with_token()
    }

    async fn create(&self, cloud: &Alicloud, context: &Context, new: &Change<'_>) -> Result<Started> {
        let [cluster, name] = ["cluster_id", "name"].map(|name| new.wanted[name].as_str().unwrap_or_default());
        let addon = Handle::new(cloud, context, Place::Addon(cluster, name));
        let installed = || async { Ok(addon.describe().await?.map(|_| None)) };
        let install = addon.cluster_call("InstallClusterAddons", Method::POST, &["components", "install"]);
        let install = install.body(&json!([new.body()])).harmful();
        let send = || async { Ok(task::named_in(&install.json().await?)) };
        let operation = match installed().await? {
            Some(no_task) => no_task,
            None => cloud.retry_policy().run_unless_done(context, send, installed).await?,
        };
        Ok(Started { id: Some(Id::new(format!("{cluster}:{name}"))), operation })
    }

    async fn finish(&self, cloud: &Alicloud, context: &Context, addon: &Object, new: &Change<'_>) -> Result<()> {
        converge(handle(cloud, context, &addon.id)?, new).await
    }

    async fn read(&self, cloud: &Alicloud, context: &Context, object: &Object) -> Result<Option<Json>> {
        let addon = handle(cloud, context, &object.id)?;
        // The version has seldom changed, so both can be asked for at once.
        let stored_version = object.values["version"].text();
        let guess = async { Some(catalogue_entry(addon, Some(stored_version?)).await) };
        let rollout = rollout_call(addon).briefly();
        let (found, guess, rollout) = tokio::join!(addon.describe(), guess, rollout.json());
        let Some(mut found) = found? else { return Ok(None) };
        let version = text(&found["version"]).or(stored_version);
        let entry = match guess.filter(|_| version == stored_version) {
            Some(entry) => entry?,
            None => catalogue_entry(addon, version).await?,
        };
        add_offer(&mut found, addon, &entry);
        put(&mut found, "cluster_id", addon.cluster_id());
        let settings = own_settings(&found["config"], object);
        put(&mut found, "config", settings);
        // It only serves a warning.
        if let Ok(rollouts) = tolerated(rollout)? {
            put(&mut found, "rollout", rollouts[addon.name()]["tasks"].clone());
        }
        Ok(Some(found))
    }

    async fn update(&self, cloud: &Alicloud, context: &Context, addon: &Object, change: &Change<'_>) -> Result<()> {
        converge(handle(cloud, context, &addon.id)?, change).await
    }

    async fn delete(&self, cloud: &Alicloud, context: &Context, object: &Object) -> Result<()> {
        let addon = handle(cloud, context, &object.id)?;
        let Some(found) = addon.describe().await? else { return Ok(()) };
        let entry = catalogue_entry(addon, text(&found["version"])).await?;
        if let Some(reason) = reason_to_stay(addon.name(), &entry) {
            context.warn(
                format!("The add-on {:?} stays installed", addon.name()),
                format!("{reason} It has only left state."),
            );
            return Ok(());
        }
        let cleans_up = object.values["cleanup_cloud_resources"].as_bool();
        let mut body = json!([{"name": addon.name(), "cleanup_cloud_resources": cleans_up}]);
        prune(&mut body, Json::is_null);
        addon
            .delete(
                addon.cluster_call("UnInstallClusterAddons", Method::POST, &["components", "uninstall"]).body(&body),
            )
            .await
    }

    /// A create adopts its namesake, and so duplicates nothing.
    async fn namesakes(&self, _: &Alicloud, _: &Context, _: &Value) -> Result<Vec<Id>> {
        Ok(Vec::new())
    }

    fn review(&self, plan: &mut Review<'_>) {
        if plan.is_replacement() {
            warn_of_removal(plan);
        }
    }

    fn review_destroy(&self, plan: &mut Review<'_>) {
        warn_of_removal(plan);
    }

    fn ailments(&self, addon: &Json) -> Vec<String> {
        let failure = rollout_failure(&addon["rollout"]).map(|reasons| format!("Its last change failed: {reasons}"));
        unwell_state(addon).into_iter().chain(failure).collect()
    }

    async fn list(&self, cloud: &Alicloud, context: &Context, _: Option<&str>) -> Result<Vec<Id>> {
        let mut all = Vec::new();
        for cluster in ids(&cloud.managed_clusters(context, None).await?, "cluster_id") {
            let path = ["clusters", cluster.as_str(), "addon_instances"];
            let reply = cloud.cs(context, "ListClusterAddonInstances", Method::GET, &path).json().await?;
            all.extend(ids(items(&reply["addons"]), "name").iter().map(|name| Id::new(format!("{cluster}:{name}"))));
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn settings() -> impl Strategy<Value = Json> {
        let nest = |inner| prop::collection::btree_map("[a-c]", inner, 0..3).prop_map(Json::from_iter);
        (0..3).prop_map(Json::from).prop_recursive(3, 12, 3, nest)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn keys_that_the_service_adds_are_no_difference(own in settings(), added in settings()) {
            let (own, mut live) = (json!({"own": own}), json!({"own": own, "default": added}));
            prop_assert_eq!(&narrowed(&live, &own), &own);
            put(&mut live, "own", "changed");
            prop_assert_ne!(narrowed(&live, &own), own);
        }
    }
}
