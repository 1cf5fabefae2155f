//! ECS and VPC. Any well-formed vSwitch or image exists, unless its id holds the word `missing`.

use serde_json::{Value as Json, json};

use super::api::{Answer, Parameters, SWARM, error, invalid, require, text};
use crate::documents::items;
use crate::world::World;

pub const VPC: &str = "vpc-sandbox";
const FAMILIES: [&str; 6] = ["c6", "g6", "g7", "n4", "r6", "sn1ne"];
const SIZES: [&str; 4] = ["small", "large", "xlarge", "2xlarge"];
const SOLD_OUT: &str = "ecs.gn7.xlarge";

pub fn check_vswitch(id: &str) -> Answer<()> {
    if id.starts_with("vsw-") && !id.contains("missing") {
        return Ok(());
    }
    Err(error(404, "InvalidVswitchID.NotFound", &format!("There is no vSwitch {id:?}.")))
}

fn zone(parameters: &Parameters) -> String {
    format!("{}-a", parameters.get("RegionId").unwrap_or("cn-beijing"))
}

pub fn vswitch(parameters: &Parameters) -> Answer<Json> {
    let id = parameters.required("VSwitchId")?;
    check_vswitch(id)?;
    Ok(
        json!({"VSwitchId": id, "VpcId": VPC, "CidrBlock": "10.1.1.0/24", "ZoneId": zone(parameters), "Status": "Available"}),
    )
}

pub fn nat_gateways(parameters: &Parameters) -> Answer<Json> {
    // The one VPC has its gateway from the start, so that no cluster changes what another reports.
    let is_known = parameters.required("VpcId")? == VPC;
    Ok(json!({"NatGateways": {"NatGateway": Vec::from_iter(is_known.then(|| json!({"NatGatewayId": "ngw-sandbox"})))}}))
}

pub fn stock(parameters: &Parameters) -> Answer<Json> {
    require(parameters.required("DestinationResource")? == "InstanceType", "The sandbox lists only instance types.")?;
    let offer = |name: String, status| json!({"Value": name, "Status": status});
    let offers: Vec<_> = if parameters.get("IoOptimized") == Some("none") {
        vec![offer("ecs.s2.large".into(), "Available")]
    } else {
        let current =
            FAMILIES.iter().flat_map(|family| SIZES.map(|size| offer(format!("ecs.{family}.{size}"), "Available")));
        current.chain([offer(SOLD_OUT.into(), "SoldOut")]).collect()
    };
    let resource = json!({"Type": "InstanceType", "SupportedResources": {"SupportedResource": offers}});
    let zone = json!({"ZoneId": zone(parameters), "Status": "Available", "AvailableResources": {"AvailableResource": [resource]}});
    Ok(json!({"AvailableZones": {"AvailableZone": [zone]}}))
}

pub fn images(parameters: &Parameters) -> Json {
    let found = parameters.get("ImageId").filter(|id| !id.contains("missing")).map(|id| json!({"ImageId": id}));
    json!({"Images": {"Image": Vec::from_iter(found)}})
}

/// The instances that still exist under the Swarm clusters' nodes.
fn machines<'a>(world: &'a World<'_>) -> impl Iterator<Item = &'a Json> {
    world.list(SWARM).flat_map(|cluster| items(&cluster["_nodes"])).filter(|node| node["is_released"] != true)
}

fn page(all: Vec<Json>, parameters: &Parameters, [outer, inner]: [&str; 2]) -> Answer<Json> {
    let number = |name, default: usize| parameters.get(name).map_or(Ok(default), str::parse).map_err(|_| invalid(name));
    let (start, size) = (number("NextToken", 0)?, number("MaxResults", 10)?.clamp(10, 100));
    let next = Some(start.saturating_add(size)).filter(|end| *end < all.len()).map(|end| end.to_string());
    let found: Vec<_> = all.iter().skip(start).take(size).collect();
    Ok(json!({outer: {inner: found}, "NextToken": next.unwrap_or_default(), "TotalCount": all.len()}))
}

pub fn instances(world: &World<'_>, parameters: &Parameters) -> Answer<Json> {
    let ids: Vec<String> = serde_json::from_str(parameters.get("InstanceIds").unwrap_or("[]"))
        .map_err(|_| invalid("InstanceIds must be a JSON array."))?;
    require(ids.len() <= 100, "InstanceIds holds at most 100 ids.")?;
    let wanted = machines(world).filter(|node| ids.is_empty() || ids.iter().any(|id| id == text(&node["id"])));
    let describe = |node: &Json| json!({"InstanceId": node["id"], "InstanceType": node["type"], "EipAddress": {"IpAddress": node["eip"]}});
    let mut all: Vec<_> = wanted.map(describe).collect();
    // Newest first, whatever the order of the ids.
    all.reverse();
    page(all, parameters, ["Instances", "Instance"])
}

pub fn disks(world: &World<'_>, parameters: &Parameters) -> Answer<Json> {
    let wanted = machines(world).filter(|node| parameters.get("InstanceId").is_none_or(|id| node["id"] == id));
    page(wanted.flat_map(|node| items(&node["disks"])).cloned().collect(), parameters, ["Disks", "Disk"])
}
