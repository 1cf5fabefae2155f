//! A Swarm cluster's nodes: the master's list, joined with what ECS knows of them.

use std::time::Duration;

use flotilla_engine::documents::{items, put, text};
use flotilla_engine::net::{Endpoint, Http, HttpOptions, Method, Repeat, Request, Trust, all_pages};
use flotilla_engine::{Error, Json, Result, Secret, Setting, Value, json};

use crate::client::{brief_policy, tolerated};
use crate::endpoints::Service;
use crate::handle::{Handle, has_failed, state};
use crate::transport::accepted;

const MASTER_PATIENCE: Duration = Duration::from_secs(5);
/// The most ids that ECS takes in one call.
const BATCH: usize = 100;

pub async fn certificates(swarm: Handle<'_>) -> Result<Json> {
    swarm.call("DescribeClusterCerts", Method::GET, &["certs"]).briefly().json().await
}

/// Adds to a cluster's description what only its nodes can tell. If they cannot be asked, state keeps what it has.
/// `early` holds the [`certificates`], if they have been asked for already.
pub async fn add_to(cluster: &mut Json, swarm: Handle<'_>, early: Option<Result<Json>>, stored: &Value) -> Result<()> {
    // After a growth, state has places for nodes of which nothing is known yet.
    let known = stored["nodes"].items().iter().filter(|node| node["id"].text().is_some());
    put(cluster, "nodes", known.map(Value::to_json).collect::<Json>());
    if cluster["size"] == 0 {
        put(cluster, "nodes", json!([]));
        // The vendor's spelling of "no disks".
        put(cluster, "data_disk_size", 0);
        put(cluster, "data_disk_category", "");
    } else if !has_failed(cluster)
        && state(cluster) != "initial"
        && let Err(error) = tolerated(survey(cluster, swarm, early, stored).await)?
    {
        let summary = format!("The nodes of Swarm cluster {} could not be read", swarm.name());
        swarm.context.warn(summary, format!("{}\nState keeps what it knew of them.", error.message()));
    }
    Ok(())
}

async fn survey(cluster: &mut Json, swarm: Handle<'_>, early: Option<Result<Json>>, stored: &Value) -> Result<()> {
    let certificates = &if let Some(early) = early { early } else { certificates(swarm).await }?;
    let hosts = ask_master(swarm, text(&cluster["master_url"]).unwrap_or_default(), certificates).await?;
    let ids: Vec<_> = hosts.iter().filter_map(|host| text(&host["InstanceId"])).collect();
    if ids.len() < hosts.len() {
        return Err(Error::new("The master lists a node without its instance."));
    }
    // Disks are attached and grown behind the cluster's back, so they are read only if state has none.
    let lacks_disk = stored["disk_size"].as_i64().is_none_or(|size| size == 0);
    let (instances, disk) =
        tokio::try_join!(instances(swarm, &ids), first_data_disk(swarm, ids.last().filter(|_| lacks_disk).copied()))?;
    let instance = |id: &Json| instances.iter().find(|instance| instance["InstanceId"] == *id).unwrap_or(&Json::Null);
    let node = |host: &Json| {
        json!({
            "id": host["InstanceId"],
            "name": host["Name"],
            "private_ip": host["IP"],
            "status": host["Status"],
            "eip": instance(&host["InstanceId"])["EipAddress"]["IpAddress"],
        })
    };
    put(cluster, "nodes", hosts.iter().map(node).collect::<Json>());
    let types: Vec<_> = hosts.iter().filter_map(|host| text(&instance(&host["InstanceId"])["InstanceType"])).collect();
    // One resized or added machine is no reason to rebuild the cluster.
    let instance_type = stored["instance_type"].text().filter(|stored| types.contains(stored));
    put(cluster, "instance_type", instance_type.or(types.last().copied()));
    put(cluster, "data_disk_size", disk["Size"].clone());
    put(cluster, "data_disk_category", disk["Category"].clone());
    Ok(())
}

/// Each side proves itself with a certificate from the cluster's own authority.
async fn ask_master(swarm: Handle<'_>, master_url: &str, certificates: &Json) -> Result<Vec<Json>> {
    let pem = |name| text(&certificates[name]).ok_or_else(|| Error::new("The platform gave no certificates for it."));
    let key = Secret::new(pem("key")?);
    let options = HttpOptions {
        trust: Trust::Only(pem("ca")?.to_owned()),
        identity: Some(Secret::new(format!("{}\n{}", pem("cert")?, key.expose()))),
        connect_timeout: MASTER_PATIENCE,
        request_timeout: Some(MASTER_PATIENCE * 2),
        ..HttpOptions::default()
    };
    let mut url = Endpoint::parse(&Setting::new(master_url, "the cluster's master_url"))?.url(&["hosts"], &[])?;
    if url.scheme() != "https" {
        return Err(Error::new(format!("The master at {master_url} does not use TLS, so it cannot be verified.")));
    }
    url.set_path(&format!("{}/", url.path()));
    let http = Http::new(&swarm.cloud.environment, options);
    let attempt = || async {
        let headers = vec![("accept", "application/json".to_owned())];
        let request = Request { method: Method::GET, url: url.clone(), headers, body: Vec::new() };
        let response = accepted(http.exchange(request).await?)?;
        response.json()?.as_array().cloned().ok_or_else(|| response.garbled("is not a list"))
    };
    brief_policy().run(swarm.context, Repeat::Harmless, attempt).await
}

async fn instances(swarm: Handle<'_>, ids: &[&str]) -> Result<Vec<Json>> {
    let mut all = Vec::new();
    for batch in ids.chunks(BATCH) {
        let call = swarm.cloud.rpc(swarm.context, Service::Ecs, "DescribeInstances").briefly();
        let call = &call.query("InstanceIds", json!(batch)).query("MaxResults", BATCH);
        let page = |token| async move {
            let reply = call.clone().query_if("NextToken", token).json().await?;
            Ok((items(&reply["Instances"]["Instance"]).to_vec(), text(&reply["NextToken"]).map(str::to_owned)))
        };
        all.extend(all_pages(page).await?);
    }
    Ok(all)
}

/// The disk that the node was born with, or null.
async fn first_data_disk(swarm: Handle<'_>, instance: Option<&str>) -> Result<Json> {
    let Some(instance) = instance else { return Ok(Json::Null) };
    let call = swarm.cloud.rpc(swarm.context, Service::Ecs, "DescribeDisks").briefly().query("InstanceId", instance);
    let disks = call.query("DiskType", "data").query("MaxResults", BATCH).list("/Disks/Disk").await?;
    Ok(disks
        .iter()
        .min_by_key(|disk| (text(&disk["CreationTime"]), text(&disk["Device"])))
        .cloned()
        .unwrap_or_default())
}
