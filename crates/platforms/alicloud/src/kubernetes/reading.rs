//! One document for a cluster, from the six calls that know its parts.

use flotilla_engine::documents::{put, text};
use flotilla_engine::net::{Method, Url};
use flotilla_engine::{ClusterAccess, Error, Json, Result, Value, json, write_private};

use super::CLUSTER_TYPE;
use crate::client::tolerated;
use crate::cluster_credential::{access, certificate_authority, kubeconfig_call};
use crate::documents::embedded;
use crate::handle::{Handle, has_failed, state};
use crate::network;

/// The arguments that name a file, each with the part of the credential that goes into it.
pub const KEY_FILES: [(&str, &str); 3] =
    [("client_cert", "client_cert"), ("client_key", "client_key"), ("cluster_ca_cert", "cluster_cert")];

pub async fn read(cluster: Handle<'_>, stored: &Value) -> Result<Option<Json>> {
    let get = |action, part| cluster.call(action, Method::GET, &[part]);
    let resources = get("DescribeClusterResources", "resources").briefly();
    let (log, audit) = (get("CheckControlPlaneLogEnable", "controlplanelog"), get("GetClusterAuditProject", "audit"));
    let gateway_of =
        |vpc: Option<String>| async move { Some(network::nat_gateway(cluster.cloud, cluster.context, &vpc?).await) };
    let credential = async {
        let is_needed = !skips_credential(stored) || KEY_FILES.iter().any(|(file, _)| stored[*file].text().is_some());
        if is_needed {
            access(&kubeconfig_call(cluster, false).briefly().json().await?)
        } else {
            Ok(ClusterAccess::default())
        }
    };
    let (found, resources, gateway, credential, log, audit) = tokio::join!(
        cluster.describe(),
        resources.json(),
        gateway_of(stored["vpc_id"].text().map(str::to_owned)),
        credential,
        log.json(),
        audit.json(),
    );
    let Some(mut found) = found? else { return Ok(None) };
    if let Some(kind) = text(&found["cluster_type"]).filter(|kind| *kind != CLUSTER_TYPE) {
        return Err(Error::new(format!("{} is a cluster of the type {kind}, not {CLUSTER_TYPE}.", cluster.name())));
    }
    unfold(&mut found, cluster, stored);
    if has_failed(&found) || matches!(state(&found), "initial" | "deleting") {
        return Ok(Some(found));
    }
    let gateway = match gateway {
        None => gateway_of(text(&found["vpc_id"]).map(str::to_owned)).await,
        asked => asked,
    };
    let extras = [
        ("control_plane_log", log.map(unless_empty)),
        ("audit_log_config", audit.map(unless_empty)),
        ("slb_id", resources.map(|resources| first_balancer(&resources))),
        ("nat_gateway_id", gateway.unwrap_or(Ok(Json::Null))),
        ("certificate_authority", credential.map(|access| hand_over(cluster, &access, stored))),
    ];
    // A cluster that is out of order may refuse these calls, and must still be possible to destroy.
    for (name, extra) in extras {
        match tolerated(extra)? {
            Ok(value) => put(&mut found, name, value),
            Err(error) => {
                let summary = format!("{name} of cluster {} could not be read", cluster.name());
                cluster.context.warn(summary, format!("{}\nState keeps its earlier value.", error.message()));
            }
        }
    }
    Ok(Some(found))
}

/// An object with nothing in it does not say that anything was cleared.
fn unless_empty(reply: Json) -> Json {
    let tells_nothing = reply.as_object().is_none_or(|fields| fields.values().all(Json::is_null));
    if tells_nothing { Json::Null } else { reply }
}

/// Its id: `""` if there is none, and null if the list does not say.
fn first_balancer(resources: &Json) -> Json {
    let Some(resources) = resources.as_array() else { return Json::Null };
    for resource in resources {
        match text(&resource["resource_type"]) {
            Some("SLB" | "ALIYUN::SLB::LoadBalancer") => return text(&resource["instance_id"]).into(),
            Some(_) => {}
            None => return Json::Null,
        }
    }
    "".into()
}

pub fn missing_file_note(argument: &str) -> String {
    format!("lacks_{argument}")
}

fn skips_credential(stored: &Value) -> bool {
    stored["skip_set_certificate_authority"].as_bool() == Some(true)
}

/// Provides the key files, and gives what state is to hold of the credential.
fn hand_over(cluster: Handle<'_>, access: &ClusterAccess, stored: &Value) -> Json {
    let parts = certificate_authority(access);
    for (argument, part) in KEY_FILES {
        let Some((file, contents)) = stored[argument].text().zip(text(&parts[part])) else { continue };
        let (context, path) = (cluster.context, cluster.cloud.environment.path(file));
        // An error would taint a new cluster for the sake of a file.
        if context.writes_files()
            && let Err(error) = write_private(&path, contents.as_bytes())
        {
            context.warn(format!("The file of {argument} was not written"), error.message());
        }
        context.set_note(&missing_file_note(argument), (!path.is_file()).then_some(true).into());
    }
    if skips_credential(stored) { certificate_authority(&ClusterAccess::default()) } else { parts }
}

/// Opens the documents inside strings, and puts what has several possible places into one.
fn unfold(cluster: &mut Json, handle: Handle<'_>, stored: &Value) {
    let mut meta = unless_empty(embedded(&cluster["meta_data"]));
    let older_places = [
        ("container_cidr", cluster["parameters"]["ContainerCIDR"].clone()),
        ("service_cidr", cluster["parameters"]["ServiceCIDR"].clone()),
        ("proxy_mode", cluster["parameters"]["ProxyMode"].clone()),
        ("profile", Json::Null),
        ("ip_stack", Json::Null),
        ("node_cidr_mask", meta["Capabilities"]["NodeCIDRMask"].clone()),
        ("cluster_domain", Json::Null),
    ];
    for (field, older) in older_places {
        if cluster[field].is_null() || cluster[field] == "" {
            put(cluster, field, Some(older).filter(|older| older != ""));
        }
    }
    if !meta["ExtraCertSAN"].is_array() && cluster["extra_sans"].is_array() {
        put(&mut meta, "ExtraCertSAN", cluster["extra_sans"].clone());
    }
    let rrsa = if meta["RRSAConfig"].is_object() { &meta["RRSAConfig"] } else { &cluster["rrsa_config"] };
    let rrsa = rrsa_metadata(rrsa, stored);
    put(cluster, "rrsa", rrsa);
    put(cluster, "meta_data", meta);
    add_addresses(cluster, handle);
    keep_own_balancers(cluster, stored);
}

fn rrsa_metadata(rrsa: &Json, stored: &Value) -> Json {
    let is_on = match rrsa["enabled"].as_bool() {
        Some(is_on) => is_on,
        // It cannot be turned off, so silence leaves it as it was.
        None if stored["enable_rrsa"].as_bool() == Some(true) => return Json::Null,
        None => false,
    };
    let detail = |field: &str| if is_on { text(&rrsa[field]) } else { Some("") };
    json!({
        "enabled": is_on,
        "rrsa_oidc_issuer_url": detail("issuer").and_then(|issuers| issuers.split(',').next()),
        "ram_oidc_provider_name": detail("oidc_name"),
        "ram_oidc_provider_arn": detail("oidc_arn"),
    })
}

fn add_addresses(cluster: &mut Json, handle: Handle<'_>) {
    let urls = embedded(&cluster["master_url"]);
    // Every cluster has a private address. Only beside it does the lack of a public one mean that there is none.
    let Some(private) = text(&urls["intranet_api_server_endpoint"]) else { return };
    let public = text(&urls["api_server_endpoint"]).unwrap_or_default();
    let host = |url: &str| Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
    let region = text(&cluster["region_id"]).unwrap_or(handle.cloud.region());
    let mut connections = json!({
        "api_server_internet": public,
        "api_server_intranet": private,
        "service_domain": format!("*.{}.{region}.alicontainer.com", handle.name()),
    });
    if let Some(host) = host(public) {
        put(&mut connections, "master_public_ip", host);
    }
    put(cluster, "connections", connections);
    put(cluster, "slb_internet_enabled", !public.is_empty());
    put(cluster, "slb_internet", host(public).unwrap_or_default());
    put(cluster, "slb_intranet", host(private));
}

/// The service lists every endpoint's load balancer, and a configuration may speak of just one.
fn keep_own_balancers(cluster: &mut Json, stored: &Value) {
    let own = stored.at("control_plane_endpoints_config.load_balancers_config").items();
    let Some(Json::Array(all)) = cluster.pointer_mut("/control_plane_endpoints_config/load_balancers_config") else {
        return;
    };
    let partner = |own: &Value| {
        let field = if own["endpoint_type"].text().is_some() { "endpoint_type" } else { "load_balancer_id" };
        all.iter().find(|listed| listed[field].as_str() == own[field].text()).cloned()
    };
    if let Some(partners) = own.iter().map(partner).collect::<Option<Vec<_>>>().filter(|found| !found.is_empty()) {
        *all = partners;
    }
}
