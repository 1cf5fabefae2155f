//! What is checked before a Swarm cluster is ordered.

use std::collections::BTreeSet;

use flotilla_engine::documents::{items, text};
use flotilla_engine::{Context, Error, Json, Result, Value};
use ipnet::IpNet;

use crate::client::Alicloud;
use crate::endpoints::Service;
use crate::network;

const MOST_ALTERNATIVES: usize = 20;

/// Gives the id of the vSwitch's VPC.
pub async fn check(cloud: &Alicloud, context: &Context, wanted: &Value) -> Result<Json> {
    let argument = |name: &str| wanted[name].as_str().unwrap_or_default();
    let stock = cloud
        .rpc(context, Service::Ecs, "DescribeAvailableResource")
        .query("DestinationResource", "InstanceType")
        .query("IoOptimized", if wanted["is_outdated"].as_bool() == Some(true) { "none" } else { "optimized" });
    let (vswitch, stock, ()) = tokio::try_join!(
        network::vswitch(cloud, context, argument("vswitch_id")),
        stock.json(),
        check_image(cloud, context, wanted["image_id"].text()),
    )?;
    check_overlap(argument("cidr_block"), text(&vswitch["CidrBlock"]).unwrap_or_default())?;
    check_stock(&stock, text(&vswitch["ZoneId"]), argument("instance_type"))?;
    Ok(vswitch["VpcId"].clone())
}

async fn check_image(cloud: &Alicloud, context: &Context, image: Option<&str>) -> Result<()> {
    let Some(image) = image else { return Ok(()) };
    let call = cloud.rpc(context, Service::Ecs, "DescribeImages").query("ImageId", image);
    let call = call.query("Status", "Creating,Waiting,Available,UnAvailable,CreateFailed");
    if call.list("/Images/Image").await?.is_empty() {
        let error = Error::new(format!("There is no image {image} in {}.", cloud.region()));
        return Err(error.advise("Correct image_id, or remove it."));
    }
    Ok(())
}

fn check_overlap(containers: &str, vswitch: &str) -> Result<()> {
    match (containers.parse::<IpNet>(), vswitch.parse::<IpNet>()) {
        (Ok(a), Ok(b)) if a.contains(&b) || b.contains(&a) => {
            let error = Error::new(format!("cidr_block {containers} overlaps the vSwitch's network {vswitch}."));
            Err(error.advise("Choose a block outside it, such as one within 172.20.0.0/16 or 192.168.0.0/16."))
        }
        _ => Ok(()),
    }
}

fn check_stock(stock: &Json, zone: Option<&str>, instance_type: &str) -> Result<()> {
    let in_stock = |entry: &&Json| entry["Status"] != "SoldOut";
    let zones = items(&stock["AvailableZones"]["AvailableZone"]).iter().filter(in_stock);
    let offered: BTreeSet<_> = zones
        .filter(|entry| zone.is_none_or(|zone| entry["ZoneId"] == zone))
        .flat_map(|entry| items(&entry["AvailableResources"]["AvailableResource"]))
        .filter(|resource| resource["Type"] == "InstanceType")
        .flat_map(|resource| items(&resource["SupportedResources"]["SupportedResource"]))
        .filter(in_stock)
        .filter_map(|offer| text(&offer["Value"]))
        .collect();
    if offered.contains(instance_type) {
        return Ok(());
    }
    let alternatives = offered.into_iter().take(MOST_ALTERNATIVES).collect::<Vec<_>>().join(", ");
    let error = Error::new(format!("{instance_type} is not to be had in {}.", zone.unwrap_or("this region")));
    Err(error.advise(match alternatives.as_str() {
        "" => "No instance type is. Choose a vSwitch in another zone.".to_owned(),
        _ => format!("Choose another instance_type, such as {alternatives}."),
    }))
}
