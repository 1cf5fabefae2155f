//! What the simulated region offers.

use serde_json::{Value as Json, json};

use super::api::{self, invalid, required_parameter};
use super::images;
use crate::exchange::{Reply, Request};
use crate::world::World;

pub const VERSIONS: [&str; 4] = ["v1.30.10", "v1.31.1", "v1.32.1", "v1.33.1"];
pub const AVAILABILITY_DOMAINS: [&str; 3] = ["Exmp:US-ASHBURN-AD-1", "Exmp:US-ASHBURN-AD-2", "Exmp:US-ASHBURN-AD-3"];
pub const SHAPES: [&str; 6] = [
    "VM.GPU.A10.1",
    "VM.Standard.A1.Flex",
    "VM.Standard.E4.Flex",
    "VM.Standard.E5.Flex",
    "VM.Standard2.1",
    "VM.Standard3.Flex",
];

pub fn availability_domains(request: &Request) -> Result<Reply, Reply> {
    let compartment = required_parameter(request, "compartmentId")?;
    let domain = |(name, number)| json!({"name": name, "id": format!("ocid1.availabilitydomain.oc1..example{number}"), "compartmentId": compartment});
    Ok(Reply::json(200, &AVAILABILITY_DOMAINS.iter().zip(1..).map(domain).collect()))
}

/// The minor and patch numbers. Any well-formed version is accepted, so that configurations need no edit.
pub fn version(text: &str) -> Result<(u32, u32), Reply> {
    let numbers = text.strip_prefix("v1.").and_then(|rest| rest.split_once('.'));
    let numbers = numbers.and_then(|(minor, patch)| minor.parse().ok().zip(patch.parse().ok()));
    numbers.ok_or_else(|| invalid(format!("Invalid kubernetesVersion {text:?}: expected one such as {}.", VERSIONS[3])))
}

pub fn upgrades_from(current: &str) -> Json {
    let current = version(current).unwrap_or_default();
    VERSIONS
        .into_iter()
        .filter(|next| version(next).is_ok_and(|next| next > current && next.0 <= current.0 + 1))
        .collect()
}

pub fn fault_domains(request: &Request) -> Result<Reply, Reply> {
    let (compartment, domain) =
        (required_parameter(request, "compartmentId")?, required_parameter(request, "availabilityDomain")?);
    let fault_domain = |number| {
        json!({
            "name": format!("FAULT-DOMAIN-{number}"),
            "id": format!("ocid1.faultdomain.oc1..example{number}"),
            "compartmentId": compartment,
            "availabilityDomain": domain,
        })
    };
    Ok(Reply::json(200, &(1..=3).map(fault_domain).collect()))
}

/// The versions on offer for `all`, or for a cluster, which bounds them by its own.
fn versions_for(world: &World<'_>, scope: &str) -> Result<Vec<&'static str>, Reply> {
    if scope == "all" {
        return Ok(VERSIONS.into());
    }
    let limit = version(api::text(&api::find_live(world, api::CLUSTER, scope)?, "kubernetesVersion"))?;
    Ok(VERSIONS.into_iter().filter(|offered| version(offered).is_ok_and(|offered| offered <= limit)).collect())
}

pub fn cluster_options(world: &World<'_>, scope: &str) -> Result<Reply, Reply> {
    let networks = json!([{"cniType": "OCI_VCN_IP_NATIVE"}, {"cniType": "FLANNEL_OVERLAY"}]);
    Ok(Reply::json(
        200,
        &json!({"kubernetesVersions": versions_for(world, scope)?, "clusterPodNetworkOptions": networks}),
    ))
}

pub fn node_pool_options(world: &World<'_>, request: &Request, scope: &str) -> Result<Reply, Reply> {
    let versions = versions_for(world, scope)?;
    let options = json!({
        "kubernetesVersions": versions,
        "shapes": SHAPES,
        "images": [images::LEGACY],
        "sources": images::sources(request, &versions),
    });
    Ok(Reply::json(200, &options))
}

pub fn pod_shapes(world: &World<'_>, request: &Request) -> Result<Reply, Reply> {
    required_parameter(request, "compartmentId")?;
    let shapes = [("Pod.Standard.A1.Flex", "Ampere Altra", 6), ("Pod.Standard.E4.Flex", "AMD EPYC 7J13", 16)];
    let wanted = shapes.into_iter().filter(|(name, ..)| api::admits(request, "name", &json!(name)));
    api::page(world, request, wanted, |(name, processor, memory)| {
        json!({
            "name": name,
            "processorDescription": processor,
            "ocpuOptions": [{"min": 1, "max": 64}],
            "memoryOptions": [{
                "minInGBs": 1, "maxInGBs": 512, "defaultPerOcpuInGBs": memory, "minPerOcpuInGBs": 1, "maxPerOcpuInGBs": 64,
            }],
            "networkBandwidthOptions": [{"minInGbps": 1, "maxInGbps": 40, "defaultPerOcpuInGbps": 1}],
        })
    })
}

pub fn services(world: &World<'_>, request: &Request) -> Result<Reply, Reply> {
    let services = ["All IAD Services In Oracle Services Network", "OCI IAD Object Storage"];
    let labels = ["all-iad-services-in-oracle-services-network", "oci-iad-objectstorage"];
    api::page(
        world,
        request,
        services.into_iter().zip(labels).zip(1..),
        |((name, label), number)| json!({"id": format!("ocid1.service.oc1.iad.example{number}"), "name": name, "description": name, "cidrBlock": label}),
    )
}

/// Networks are not simulated, so every well-formed id is that of a private regional subnet.
pub fn subnet(id: &str) -> Result<Reply, Reply> {
    let parts: Vec<_> = id.split('.').collect();
    let ["ocid1", "subnet", _, _, label] = parts[..] else { return Err(api::missing()) };
    let subnet = json!({
        "id": id,
        "compartmentId": "ocid1.compartment.oc1..sandbox",
        "vcnId": "ocid1.vcn.oc1.iad.sandbox",
        "displayName": label,
        "dnsLabel": label,
        "subnetDomainName": format!("{label}.sandbox.oraclevcn.com"),
        "cidrBlock": "10.0.0.0/16",
        "ipv4CidrBlocks": ["10.0.0.0/16"],
        "ipv6CidrBlock": "2001:db8::/64",
        "ipv6CidrBlocks": ["2001:db8::/64"],
        "ipv6VirtualRouterIp": "fe80::1",
        "virtualRouterIp": "10.0.0.1",
        "virtualRouterMac": "00:00:5E:00:53:01",
        "routeTableId": "ocid1.routetable.oc1.iad.sandbox",
        "dhcpOptionsId": "ocid1.dhcpoptions.oc1.iad.sandbox",
        "securityListIds": ["ocid1.securitylist.oc1.iad.sandbox"],
        "prohibitInternetIngress": true,
        "prohibitPublicIpOnVnic": true,
        "freeformTags": {},
        "definedTags": {},
        "lifecycleState": "AVAILABLE",
        "timeCreated": "2025-01-01T00:00:00.120Z",
    });
    Ok(Reply::json(200, &subnet))
}
