//! Node pools.

use jiff::SignedDuration;
use serde_json::{Value as Json, json};

use super::api::Field::{Count, Decimal, Flag, ListOf, MapOf, Object, Ocid, OcidOrNone, OneOf, Text};
use super::api::{
    self, CLUSTER, DEFINED_TAGS, FREEFORM_TAGS, Fields, NODE_POOL, OCIDS, PAIRS, SECURITY_ATTRIBUTES, ensure, error,
    invalid, text,
};
use super::catalogue::{self, AVAILABILITY_DOMAINS};
use super::clusters::CNI_TYPE;
use super::work_requests::{self, Action, Job};
use super::{images, nodes};
use crate::documents::items;
use crate::exchange::{Reply, Request};
use crate::world::{Mishap, World};

const MOST_NODES: u64 = 5000;

const PREEMPTION: Fields = &[("type!", OneOf(&["TERMINATE"])), ("isPreserveBootVolume", Flag)];
const PLACEMENT: Fields = &[
    ("availabilityDomain!", Text),
    ("subnetId!", Ocid),
    // The vendor's provider sends `""` for each place without a reservation whenever it repeats a pool's places.
    ("capacityReservationId", OcidOrNone),
    ("hostGroupId", Ocid),
    ("faultDomains", ListOf(&Text)),
    ("preemptibleNodeConfig", Object(&[("preemptionAction!", Object(PREEMPTION))])),
];
const NODE_CONFIG: Fields = &[
    ("size", Count),
    ("placementConfigs", ListOf(&Object(PLACEMENT))),
    ("nsgIds", OCIDS),
    ("kmsKeyId", Ocid),
    ("computeClusterId", Ocid),
    ("isPvEncryptionInTransitEnabled", Flag),
    (
        "nodePoolPodNetworkOptionDetails",
        Object(&[CNI_TYPE, ("maxPodsPerNode", Count), ("podNsgIds", OCIDS), ("podSubnetIds", OCIDS)]),
    ),
    FREEFORM_TAGS,
    DEFINED_TAGS,
];
const VNIC: Fields = &[
    ("subnetId!", Ocid),
    ("displayName", Text),
    ("applicationResources", ListOf(&Text)),
    ("assignIpv6Ip", Flag),
    ("assignPublicIp", Flag),
    ("ipCount", Count),
    ("ipv6AddressIpv6SubnetCidrPairDetails", ListOf(&Object(&[("ipv6Address", Text), ("ipv6SubnetCidr", Text)]))),
    ("nsgIds", OCIDS),
    ("skipSourceDestCheck", Flag),
    FREEFORM_TAGS,
    DEFINED_TAGS,
    SECURITY_ATTRIBUTES,
];
const EVICTION: Fields = &[
    ("evictionGraceDuration", Text),
    ("isForceDeleteAfterGraceDuration", Flag),
    ("isForceActionAfterGraceDuration", Flag),
];
const CYCLING: Fields = &[
    ("isNodeCyclingEnabled", Flag),
    ("maximumSurge", Text),
    ("maximumUnavailable", Text),
    ("cycleModes", ListOf(&OneOf(&["BOOT_VOLUME_REPLACE", "INSTANCE_REPLACE"]))),
];
const CREATE: Fields =
    &[("compartmentId!", Ocid), ("clusterId!", Ocid), ("name!", Text), ("nodeShape!", Text), ("nodeImageName", Text)];
const UPDATE: Fields = &[
    ("name", Text),
    ("kubernetesVersion", Text),
    ("nodeShape", Text),
    ("nodeShapeConfig", Object(&[("ocpus", Decimal), ("memoryInGBs", Decimal)])),
    (
        "nodeSourceDetails",
        Object(&[("sourceType!", OneOf(&["IMAGE"])), ("imageId!", Ocid), ("bootVolumeSizeInGBs", Count)]),
    ),
    ("nodeMetadata", MapOf(&Text)),
    ("sshPublicKey", Text),
    ("initialNodeLabels", PAIRS),
    ("networkLaunchType", OneOf(&["PARAVIRTUALIZED", "VFIO", "E1000"])),
    ("primaryVnic", Object(&[SECURITY_ATTRIBUTES])),
    (
        "secondaryVnics",
        ListOf(&Object(&[("createVnicDetails!", Object(VNIC)), ("displayName", Text), ("nicIndex", Count)])),
    ),
    ("quantityPerSubnet", Count),
    ("subnetIds", OCIDS),
    ("nodeConfigDetails", Object(NODE_CONFIG)),
    ("nodeEvictionNodePoolSettings", Object(EVICTION)),
    ("nodePoolCyclingDetails", Object(CYCLING)),
    FREEFORM_TAGS,
    DEFINED_TAGS,
];

pub fn create(world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
    let changes = api::body(request, &[CREATE, UPDATE])?;
    let cluster = api::find_usable_cluster(world, text(&changes, "clusterId"))?;
    let (by_subnets, config) = (changes["subnetIds"].is_array(), &changes["nodeConfigDetails"]);
    ensure(by_subnets != config.is_object(), "Exactly one of subnetIds and nodeConfigDetails is required.")?;
    let is_placed = config["size"].is_u64() && !items(&config["placementConfigs"]).is_empty();
    ensure(by_subnets || is_placed, "nodeConfigDetails needs size and placementConfigs.")?;

    let cni_type = &cluster["clusterPodNetworkOptions"][0]["cniType"];
    let mut pool = json!({
        "id": api::new_id(world, NODE_POOL),
        "kubernetesVersion": cluster["kubernetesVersion"],
        "quantityPerSubnet": u8::from(by_subnets),
        "nodeConfigDetails": {"nodePoolPodNetworkOptionDetails": {"cniType": cni_type}},
        "nodes": [],
    });
    apply(&mut pool, &changes, &cluster)?;
    api::add_default_tags(world, &mut pool);
    Ok(work_requests::begin(world, Action::Create, NODE_POOL, pool, Json::Null))
}

pub fn update(world: &mut World<'_>, request: &Request, id: &str) -> Result<Reply, Reply> {
    let changes = api::body(request, &[UPDATE])?;
    let pool = api::find_idle(world, request, NODE_POOL, id)?;
    let by_subnets = changes["subnetIds"].is_array() || changes["quantityPerSubnet"].is_u64();
    let by_config = changes["nodeConfigDetails"].is_object();
    ensure(changes["nodeConfigDetails"]["computeClusterId"].is_null(), "computeClusterId cannot be updated.")?;
    ensure(!(by_subnets && by_config), "At most one of subnetIds and nodeConfigDetails may be given.")?;
    let is_sized_by_subnets = pool["quantityPerSubnet"].as_u64().is_some_and(|quantity| quantity > 0);
    ensure(!(by_config && is_sized_by_subnets), "Set quantityPerSubnet to 0 before using nodeConfigDetails.")?;
    let is_sized_by_config = !is_sized_by_subnets && pool["nodeConfigDetails"]["size"] != 0;
    ensure(!(by_subnets && is_sized_by_config), "Set nodeConfigDetails.size to 0 before using quantityPerSubnet.")?;
    if is_cycling(&changes) && changes["nodeConfigDetails"]["placementConfigs"].is_array() {
        return Err(error(409, "Conflict", "Node cycling and a change of placement cannot go in one request."));
    }
    let cluster = world.get(CLUSTER, text(&pool, "clusterId")).unwrap_or_default();
    apply(&mut pool.clone(), &changes, &cluster)?;
    Ok(work_requests::begin(world, Action::Update, NODE_POOL, pool, changes))
}

fn is_cycling(changes: &Json) -> bool {
    changes["nodePoolCyclingDetails"]["isNodeCyclingEnabled"] == true
}

/// Lays a request over a pool, checks the result, and fills in both ways of stating the size and the image.
fn apply(pool: &mut Json, changes: &Json, cluster: &Json) -> Result<(), Reply> {
    api::overlay(pool, changes, &["nodeConfigDetails"]);
    if let Some((wanted, limit)) = changes["kubernetesVersion"].as_str().zip(cluster["kubernetesVersion"].as_str()) {
        ensure(
            catalogue::version(wanted)? <= catalogue::version(limit)?,
            "Nodes cannot be newer than the control plane.",
        )?;
    }
    if text(pool, "nodeShape").ends_with(".Flex") {
        api::fill(&mut pool["nodeShapeConfig"], &json!({"ocpus": 1, "memoryInGBs": 16}));
    } else if changes["nodeShape"].is_string() && changes["nodeShapeConfig"].is_null() {
        pool["nodeShapeConfig"] = Json::Null;
    }
    apply_image(pool, changes)?;
    apply_sizing(pool, changes)?;

    let defaults = json!({
        "freeformTags": {}, "definedTags": {}, "systemTags": {}, "nodeMetadata": {}, "initialNodeLabels": [],
        "nodeConfigDetails": {"nsgIds": [], "isPvEncryptionInTransitEnabled": false, "freeformTags": {}, "definedTags": {}},
        "nodeEvictionNodePoolSettings": {
            "evictionGraceDuration": "PT60M", "isForceDeleteAfterGraceDuration": false, "isForceActionAfterGraceDuration": false,
        },
    });
    api::fill(pool, &defaults);
    if pool["nodePoolCyclingDetails"].is_object() {
        api::fill(&mut pool["nodePoolCyclingDetails"], &json!({"maximumSurge": "1", "maximumUnavailable": "0"}));
    }
    let grace = &mut pool["nodeEvictionNodePoolSettings"]["evictionGraceDuration"];
    let parsed =
        grace.as_str().filter(|text| text.starts_with('P')).and_then(|text| text.parse::<SignedDuration>().ok());
    let parsed = parsed.filter(|grace| (0..=3600).contains(&grace.as_secs()));
    // The service respells durations: PT60M comes back as PT1H.
    *grace = parsed.ok_or_else(|| invalid("evictionGraceDuration must be from PT0M to PT60M."))?.to_string().into();
    Ok(())
}

fn apply_image(pool: &mut Json, changes: &Json) -> Result<(), Reply> {
    let source = &changes["nodeSourceDetails"];
    ensure(source["bootVolumeSizeInGBs"].as_u64().is_none_or(|size| size >= 50), "A boot volume has at least 50 GB.")?;
    let wanted = source["imageId"].as_str().or(changes["nodeImageName"].as_str());
    let wanted = wanted.or(pool["nodeImageId"].is_null().then_some(images::DEFAULT));
    if let Some((id, name)) = wanted.filter(|wanted| pool["nodeImageId"] != *wanted).map(images::resolve) {
        api::fill(&mut pool["nodeSourceDetails"], &json!({"sourceType": "IMAGE", "imageId": id}));
        let source = json!({"sourceType": "IMAGE", "imageId": id, "sourceName": name});
        api::overlay(pool, &json!({"nodeImageId": id, "nodeImageName": name, "nodeSource": source}), &[]);
    }
    Ok(())
}

fn apply_sizing(pool: &mut Json, changes: &Json) -> Result<(), Reply> {
    if changes["subnetIds"].is_array() || changes["quantityPerSubnet"].is_u64() {
        let mut subnets = items(&pool["subnetIds"]).to_vec();
        subnets.sort_by_key(Json::to_string);
        let place = |(subnet, domain)| json!({"availabilityDomain": domain, "subnetId": subnet});
        let placements: Json = subnets.iter().zip(AVAILABILITY_DOMAINS.iter().cycle()).map(place).collect();
        let size = pool["quantityPerSubnet"].as_u64().unwrap_or(0).saturating_mul(subnets.len() as u64);
        api::overlay(
            pool,
            &json!({"nodeConfigDetails": {"size": size, "placementConfigs": placements}}),
            &["nodeConfigDetails"],
        );
    } else if changes["nodeConfigDetails"]["placementConfigs"].is_array() {
        let placements = items(&pool["nodeConfigDetails"]["placementConfigs"]);
        let subnets: std::collections::BTreeSet<_> =
            placements.iter().map(|place| text(place, "subnetId").to_owned()).collect();
        pool["subnetIds"] = subnets.into_iter().collect();
    }
    let size = pool["nodeConfigDetails"]["size"].as_u64().unwrap_or(0);
    ensure(size <= MOST_NODES, "The sandbox's pools have at most 5000 nodes.")?;
    ensure(size == 0 || !items(&pool["nodeConfigDetails"]["placementConfigs"]).is_empty(), "The nodes need a place.")
}

pub fn finish(world: &mut World<'_>, job: &Job) -> Result<(), String> {
    let mut pool = world.get(NODE_POOL, &job.id).unwrap_or_default();
    if job.action == Action::Delete {
        pool["nodes"] = json!([]);
        work_requests::bury(world, NODE_POOL, pool);
        return Ok(());
    }
    // The request was checked when it came in, so this fails only after an edit through the control API.
    let applied = apply(&mut pool, &job.changes, &Json::Null).map_err(|_| "The pool is no longer valid.".to_owned());
    let launched = nodes::reconcile(world, &mut pool, is_cycling(&job.changes), job.mishap == Some(Mishap::NoCapacity));
    pool["lifecycleState"] = if launched.is_ok() { "ACTIVE" } else { "NEEDS_ATTENTION" }.into();
    pool["lifecycleDetails"] = launched.clone().err().into();
    world.put(NODE_POOL, &job.id, pool);
    applied.and(launched)
}
