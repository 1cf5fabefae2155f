//! One document for a cluster, from the six calls that know its parts.

use flotilla_engine::documents::{items, put, text};
use flotilla_engine::net::{Method, Url};
use flotilla_engine::{ClusterAccess, Error, Json, Result, Value, json, write_private};

use super::CLUSTER_TYPE;
use crate::client::tolerated;
use crate::cluster_credential::{access, certificate_authority, kubeconfig_call};
use crate::documents::embedded;
use crate::handle::{Handle, has_failed, state};
use crate::network;

/// The arguments that name a file, each with the part of the credential that goes into it.
const KEY_FILES: [(&str, &str); 3] =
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
    unfold(&mut found, stored);
    if has_failed(&found) || matches!(state(&found), "initial" | "deleting") {
        return Ok(Some(found));
    }
    let gateway = match gateway {
        None => gateway_of(text(&found["vpc_id"]).map(str::to_owned)).await,
        asked => asked,
    };
    let log = log?;
    put(&mut found, "controlplane_log_components", items(&log["components"]));
    put(&mut found, "controlplane_log_ttl", log["log_ttl"].clone());
    put(&mut found, "controlplane_log_project", log["log_project"].clone());
    put(&mut found, "audit_log_config", audit?);

    let balancer = resources.map(|resources| {
        let is_balancer =
            |entry: &&Json| matches!(text(&entry["resource_type"]), Some("SLB" | "ALIYUN::SLB::LoadBalancer"));
        json!(
            items(&resources)
                .iter()
                .find(is_balancer)
                .and_then(|entry| text(&entry["instance_id"]))
                .unwrap_or_default()
        )
    });
    let extras = [
        ("slb_id", balancer),
        ("nat_gateway_id", gateway.unwrap_or(Ok(String::new())).map(Json::from)),
        ("certificate_authority", credential.map(|access| hand_over(cluster, &access, stored))),
    ];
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

fn skips_credential(stored: &Value) -> bool {
    stored["skip_set_certificate_authority"].as_bool() == Some(true)
}

/// Writes the key files, and gives what state is to hold of the credential.
fn hand_over(cluster: Handle<'_>, access: &ClusterAccess, stored: &Value) -> Json {
    let parts = certificate_authority(access);
    for (argument, part) in KEY_FILES {
        let Some((file, contents)) = stored[argument].text().zip(text(&parts[part])) else { continue };
        // An error would taint a new cluster for the sake of a file.
        if let Err(error) = write_private(&cluster.cloud.environment.path(file), contents.as_bytes()) {
            cluster.context.warn(format!("The file of {argument} was not written"), error.message());
        }
    }
    if skips_credential(stored) { certificate_authority(&ClusterAccess::default()) } else { parts }
}

/// Opens the documents inside strings, and puts what has several possible places into one.
fn unfold(cluster: &mut Json, stored: &Value) {
    let (meta, urls) = (embedded(&cluster["meta_data"]), embedded(&cluster["master_url"]));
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
    let names = if meta["ExtraCertSAN"].is_array() { &meta["ExtraCertSAN"] } else { &cluster["extra_sans"] };
    // Only a reply that has its metadata can say by silence that there are no names, or that RRSA is off.
    let is_told = |part: &Json| meta.is_object() || !part.is_null();
    let names = is_told(names).then(|| items(names).iter().filter_map(text).collect::<Vec<_>>().join(","));
    put(cluster, "custom_san", names);

    let rrsa = if meta["RRSAConfig"].is_object() { &meta["RRSAConfig"] } else { &cluster["rrsa_config"] };
    let is_on = rrsa["enabled"] == true;
    let detail = |field: &str| text(&rrsa[field]).filter(|_| is_on).unwrap_or_default();
    let rrsa = is_told(rrsa).then(|| {
        json!({
            "enabled": is_on,
            "rrsa_oidc_issuer_url": detail("issuer").split(',').next(),
            "ram_oidc_provider_name": detail("oidc_name"),
            "ram_oidc_provider_arn": detail("oidc_arn"),
        })
    });
    put(cluster, "rrsa", rrsa);
    put(cluster, "meta_data", meta);
    add_addresses(cluster, &urls);
    keep_own_balancers(cluster, stored);
}

fn add_addresses(cluster: &mut Json, urls: &Json) {
    let [public, private] =
        ["api_server_endpoint", "intranet_api_server_endpoint"].map(|key| text(&urls[key]).unwrap_or_default());
    let host = |url: &str| Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
    let [id, region] = ["cluster_id", "region_id"].map(|field| text(&cluster[field]).unwrap_or_default());
    let mut connections = json!({
        "api_server_internet": public,
        "api_server_intranet": private,
        "service_domain": format!("*.{id}.{region}.alicontainer.com"),
    });
    host(public).into_iter().for_each(|host| put(&mut connections, "master_public_ip", host));
    put(cluster, "connections", connections);
    put(cluster, "slb_internet", host(public).unwrap_or_default());
    put(cluster, "slb_intranet", host(private).unwrap_or_default());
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
