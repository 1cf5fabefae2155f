//! Virtual node pools.

use serde_json::{Value as Json, json};

use super::api::Field::{Count, Flag, ListOf, Object, Ocid, Text};
use super::api::{self, DEFINED_TAGS, FREEFORM_TAGS, Field, Fields, OCIDS, PAIRS, VIRTUAL_NODE_POOL, text};
use super::work_requests::{self, Action, Job};
use crate::exchange::{Reply, Request};
use crate::world::World;

const PLACEMENTS: Field =
    ListOf(&Object(&[("availabilityDomain!", Text), ("faultDomain!", ListOf(&Text)), ("subnetId!", Ocid)]));
const PODS: Field = Object(&[("shape!", Text), ("subnetId!", Ocid), ("nsgIds", OCIDS)]);
const CYCLING: Fields = &[("isVirtualNodeCyclingEnabled", Flag), ("maximumSurge", Text), ("maximumUnavailable", Text)];
const CREATE: Fields = &[
    ("compartmentId!", Ocid),
    ("clusterId!", Ocid),
    ("displayName!", Text),
    ("size!", Count),
    ("placementConfigurations!", PLACEMENTS),
    ("podConfiguration!", PODS),
];
const UPDATE: Fields = &[
    ("displayName", Text),
    ("size", Count),
    ("placementConfigurations", PLACEMENTS),
    ("podConfiguration", PODS),
    ("initialVirtualNodeLabels", PAIRS),
    ("taints", ListOf(&Object(&[("key!", Text), ("value", Text), ("effect", Text)]))),
    ("nsgIds", OCIDS),
    ("virtualNodeTags", Object(&[FREEFORM_TAGS, DEFINED_TAGS])),
    ("virtualNodePoolCyclingDetails", Object(CYCLING)),
    FREEFORM_TAGS,
    DEFINED_TAGS,
];

pub fn create(world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
    let mut pool = api::body(request, &[CREATE, UPDATE])?;
    let cluster = api::find_usable_cluster(world, text(&pool, "clusterId"))?;
    let defaults = json!({
        "id": api::new_id(world, VIRTUAL_NODE_POOL),
        "kubernetesVersion": cluster["kubernetesVersion"],
        "timeCreated": world.now.to_string(),
        "nsgIds": [], "taints": [], "initialVirtualNodeLabels": [],
        "freeformTags": {}, "definedTags": {}, "systemTags": {"orcl-containerengine": {"Cluster": cluster["id"]}},
    });
    api::fill(&mut pool, &defaults);
    api::add_default_tags(world, &mut pool);
    Ok(work_requests::begin(world, Action::Create, VIRTUAL_NODE_POOL, pool, Json::Null))
}

pub fn update(world: &mut World<'_>, request: &Request, id: &str) -> Result<Reply, Reply> {
    let changes = api::body(request, &[UPDATE])?;
    let pool = api::find_idle(world, request, VIRTUAL_NODE_POOL, id)?;
    Ok(work_requests::begin(world, Action::Update, VIRTUAL_NODE_POOL, pool, changes))
}

pub fn finish(world: &mut World<'_>, job: &Job) -> Result<(), String> {
    let now = world.now.to_string();
    work_requests::finish_plainly(world, job, |pool| pool["timeUpdated"] = now.into())
}
