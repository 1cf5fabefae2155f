//! Keeping what came from the AKS cluster, which the configuration need not mention and partly cannot.

use flotilla_engine::documents::items;
use flotilla_engine::{Change, Error, Json, Object, Result, Review, Secret, Value};

use super::{custom_data, extensions};

pub const EXTENSIONS: &str = "/virtualNodeGroupTemplate/launchSpecification/extensions";
const INTERFACES: &str = "/virtualNodeGroupTemplate/launchSpecification/network/networkInterfaces";

/// The arguments that keep the AKS cluster's values until they are written. State can hold those values all the same,
/// since an import and the vendor's provider read them.
const UNTRACKED: [&str; 5] = ["max_pods", "os_disk", "vm_sizes", "tag", "managed_service_identity"];

/// Lets state forget such a value where the configuration omits it and no edit has removed it.
pub fn review(plan: &mut Review<'_>) {
    for name in UNTRACKED {
        let is_omitted = plan.config[name].is_null() || plan.config[name] == Value::List(Vec::new());
        if is_omitted && plan.touches(name) && !plan.is_edited(name) {
            plan.only_store(name);
            let detail = "The cluster keeps its value, which may be the AKS cluster's own. To clear it, write it, \
                apply, and then remove it.";
            plan.warn(name, format!("Omitting {name} does not clear it"), detail);
        }
    }
}

/// Whether [`review`] has kept this argument's change from being sent.
pub fn is_only_forgotten(change: &Change<'_>, name: &str) -> bool {
    UNTRACKED.contains(&name) && !change.is_configured(name) && !change.is_edited(name)
}

pub fn list<'a>(cluster: &'a Json, pointer: &str) -> &'a [Json] {
    cluster.pointer(pointer).map_or(&[], items)
}

/// Whether a request replaces a list whose items hold more than the arguments say.
pub fn replaces_lists(request: &Json) -> bool {
    [EXTENSIONS, INTERFACES].iter().any(|pointer| request.pointer(pointer).is_some())
}

/// Fails if the cluster's reply lacks a list that the request replaces. Every cluster has both, and what is in them
/// could not be put back.
pub fn ensure_lists_are_told(request: &Json, current: &Json) -> Result<()> {
    for pointer in [EXTENSIONS, INTERFACES] {
        if request.pointer(pointer).is_some() && !current.pointer(pointer).is_some_and(Json::is_array) {
            let message =
                format!("Spot's reply lacks {pointer}, so the update would drop what the AKS cluster has there.");
            return Err(Error::new(message).advise("Nothing was sent. Apply again."));
        }
    }
    Ok(())
}

/// Completes those lists in a request from the cluster as it is. `dropped` names the extensions that are to go.
pub fn complete_lists(request: &mut Json, current: &Json, dropped: &[String]) {
    if let Some(sent) = request.pointer_mut(EXTENSIONS) {
        *sent = extensions::merge(list(current, EXTENSIONS), list(sent, ""), dropped);
    }
    let present = list(current, INTERFACES);
    let names_primary = list(request, INTERFACES).iter().any(|interface| interface["isPrimary"] == true);
    for interface in request.pointer_mut(INTERFACES).and_then(Json::as_array_mut).into_iter().flatten() {
        // There is one primary interface, so no other may inherit that role from one on its subnet.
        if let Some(members) = interface.as_object_mut().filter(|_| names_primary) {
            members.entry("isPrimary").or_insert(false.into());
        }
        let on_subnet = present.iter().filter(|old| old["subnetName"] == interface["subnetName"]);
        let on_subnet = on_subnet.min_by_key(|old| old["isPrimary"] != interface["isPrimary"]);
        let is_primary = interface["isPrimary"] == true || interface["subnetName"].is_null();
        let Some(old) = on_subnet.or(present.iter().find(|old| is_primary && old["isPrimary"] == true)) else {
            continue;
        };
        let mut whole = old.clone();
        whole.as_object_mut().map(|members| members.remove("additionalIpConfigurations"));
        json_patch::merge(&mut whole, interface);
        *interface = whole;
    }
}

/// Takes from a reply the extensions that the state leaves to the AKS cluster, so that no plan removes them. An import
/// sees them all.
pub fn hide_unmanaged(reply: &mut Json, cluster: &Object) {
    let stored = &cluster.values["extension"];
    if let Some(Json::Array(reported)) =
        reply.pointer_mut(EXTENSIONS).filter(|_| !cluster.is_import && !stored.is_null())
    {
        let names = extensions::names(stored);
        reported.retain(|extension| names.contains(&extensions::wire_name(extension)));
    }
}

/// Keeps the cluster's custom data and protected settings out of logs and errors, which can quote a request.
pub fn withhold_secrets(cluster: &Json) {
    fn withhold(json: &Json) {
        json.as_str().map(Secret::new);
        json.as_array()
            .into_iter()
            .flatten()
            .chain(json.as_object().into_iter().flat_map(|map| map.values()))
            .for_each(withhold);
    }
    custom_data::withhold(&(&cluster["virtualNodeGroupTemplate"]["launchSpecification"]["customData"]).into());
    list(cluster, EXTENSIONS).iter().for_each(|extension| withhold(&extension["protectedSettings"]));
}
