//! Clusters.

use serde_json::{Value as Json, json};

use super::api::Field::{Flag, ListOf, Object, Ocid, OneOf, Text};
use super::api::{self, CLUSTER, DEFINED_TAGS, FREEFORM_TAGS, Field, Fields, OCIDS, ensure, text};
use super::auth::USER;
use super::catalogue;
use super::work_requests::{self, Action, Job};
use crate::exchange::{Reply, Request};
use crate::world::World;

pub const CNI_TYPE: (&str, Field) = ("cniType!", OneOf(&["FLANNEL_OVERLAY", "OCI_VCN_IP_NATIVE"]));

const TOKEN_AUTHENTICATION: Fields = &[
    ("isOpenIdConnectAuthEnabled!", Flag),
    ("issuerUrl", Text),
    ("clientId", Text),
    ("caCertificate", Text),
    ("usernameClaim", Text),
    ("usernamePrefix", Text),
    ("groupsClaim", Text),
    ("groupsPrefix", Text),
    ("signingAlgorithms", ListOf(&Text)),
    ("requiredClaims", ListOf(&Object(&[("key", Text), ("value", Text)]))),
    ("configurationFile", Text),
];
const ADMISSION: (&str, Field) = ("admissionControllerOptions", Object(&[("isPodSecurityPolicyEnabled", Flag)]));
const VOLUMES: (&str, Field) = ("persistentVolumeConfig", Object(&[FREEFORM_TAGS, DEFINED_TAGS]));
const BALANCERS: (&str, Field) = ("serviceLbConfig", Object(&[FREEFORM_TAGS, DEFINED_TAGS, ("backendNsgIds", OCIDS)]));
const OIDC: (&str, Field) = ("openIdConnectTokenAuthenticationConfig", Object(TOKEN_AUTHENTICATION));
const DISCOVERY: (&str, Field) = ("openIdConnectDiscovery", Object(&[("isOpenIdConnectDiscoveryEnabled", Flag)]));
const ENDPOINT: Fields =
    &[("subnetId!", Ocid), ("nsgIds", OCIDS), ("isPublicIpEnabled", Flag), api::SECURITY_ATTRIBUTES];

const SHARED: Fields = &[
    ("type", OneOf(&["BASIC_CLUSTER", "ENHANCED_CLUSTER"])),
    ("imagePolicyConfig", Object(&[("isPolicyEnabled", Flag), ("keyDetails", ListOf(&Object(&[("kmsKeyId", Ocid)])))])),
    FREEFORM_TAGS,
    DEFINED_TAGS,
];
const CREATE: Fields = &[
    ("name!", Text),
    ("compartmentId!", Ocid),
    ("vcnId!", Ocid),
    ("kubernetesVersion!", Text),
    ("kmsKeyId", Ocid),
    ("endpointConfig", Object(ENDPOINT)),
    ("clusterPodNetworkOptions", ListOf(&Object(&[CNI_TYPE]))),
    (
        "options",
        Object(&[
            ("serviceLbSubnetIds", OCIDS),
            ("ipFamilies", ListOf(&OneOf(&["IPv4", "IPv6"]))),
            ("kubernetesNetworkConfig", Object(&[("podsCidr", Text), ("servicesCidr", Text)])),
            ("addOns", Object(&[("isKubernetesDashboardEnabled", Flag), ("isTillerEnabled", Flag)])),
            ADMISSION,
            VOLUMES,
            BALANCERS,
            OIDC,
            DISCOVERY,
        ]),
    ),
];
const UPDATE: Fields = &[
    ("name", Text),
    ("kubernetesVersion", Text),
    ("options", Object(&[ADMISSION, VOLUMES, BALANCERS, OIDC, DISCOVERY])),
];

pub fn create(world: &mut World<'_>, request: &Request) -> Result<Reply, Reply> {
    let mut cluster = api::body(request, &[CREATE, SHARED])?;
    catalogue::version(text(&cluster, "kubernetesVersion"))?;
    cluster["id"] = api::new_id(world, CLUSTER).into();
    cluster["metadata"] = json!({"timeCreated": world.now.to_string(), "createdByUserId": USER});
    api::add_default_tags(world, &mut cluster);
    complete(&mut cluster);
    Ok(work_requests::begin(world, Action::Create, CLUSTER, cluster, Json::Null))
}

/// Fills in defaults, and whatever follows from the other fields.
fn complete(cluster: &mut Json) {
    let untagged = json!({"freeformTags": {}, "definedTags": {}});
    api::fill(cluster, &untagged);
    let defaults = json!({
        "type": "BASIC_CLUSTER",
        "systemTags": {},
        "clusterPodNetworkOptions": [{"cniType": "FLANNEL_OVERLAY"}],
        "imagePolicyConfig": {"isPolicyEnabled": false, "keyDetails": []},
        "options": {
            "serviceLbSubnetIds": [],
            "ipFamilies": ["IPv4"],
            "kubernetesNetworkConfig": {"podsCidr": "10.244.0.0/16", "servicesCidr": "10.96.0.0/16"},
            "addOns": {"isKubernetesDashboardEnabled": false, "isTillerEnabled": false},
            "admissionControllerOptions": {"isPodSecurityPolicyEnabled": false},
            "persistentVolumeConfig": untagged,
            "serviceLbConfig": {"freeformTags": {}, "definedTags": {}, "backendNsgIds": []},
        },
    });
    api::fill(cluster, &defaults);
    cluster["availableKubernetesUpgrades"] = catalogue::upgrades_from(text(cluster, "kubernetesVersion"));
    cluster["endpoints"] = if cluster["endpointConfig"].is_object() {
        api::fill(&mut cluster["endpointConfig"], &json!({"nsgIds": [], "isPublicIpEnabled": false}));
        let public = (cluster["endpointConfig"]["isPublicIpEnabled"] == true).then_some("192.0.2.10:6443");
        json!({"privateEndpoint": "10.0.0.3:6443", "publicEndpoint": public})
    } else {
        json!({"kubernetes": "cluster.example.test:6443"})
    };
    let is_discoverable = cluster["options"]["openIdConnectDiscovery"]["isOpenIdConnectDiscoveryEnabled"] == true;
    let key = text(cluster, "id").rsplit('.').next().filter(|_| is_discoverable).map(str::to_owned);
    let document = key.as_ref().map(|key| format!("https://oidc.example.test/{key}/.well-known/openid-configuration"));
    api::overlay(cluster, &json!({"openIdConnectDiscoveryKey": key, "openIdConnectDiscoveryEndpoint": document}), &[]);
}

pub fn get(world: &World<'_>, request: &Request, id: &str) -> Result<Reply, Reply> {
    let cluster = api::find(world, CLUSTER, id)?;
    let mut shown = cluster.clone();
    if request.parameter("shouldIncludeOidcConfigFile") != Some("true")
        && let Some(file) = shown.pointer_mut("/options/openIdConnectTokenAuthenticationConfig/configurationFile")
    {
        file.take();
    }
    Ok(api::with_etag(&cluster, &shown))
}

pub fn update(world: &mut World<'_>, request: &Request, id: &str) -> Result<Reply, Reply> {
    let changes = api::body(request, &[UPDATE, SHARED])?;
    let cluster = api::find_idle(world, request, CLUSTER, id)?;
    if let Some(wanted) = changes["kubernetesVersion"].as_str() {
        let current = catalogue::version(text(&cluster, "kubernetesVersion"))?;
        ensure(catalogue::version(wanted)? >= current, "A cluster cannot be downgraded.")?;
    }
    ensure(
        cluster["type"] != "ENHANCED_CLUSTER" || changes["type"] != "BASIC_CLUSTER",
        "An enhanced cluster cannot become basic.",
    )?;
    Ok(work_requests::begin(world, Action::Update, CLUSTER, cluster, changes))
}

pub fn update_endpoint(world: &mut World<'_>, request: &Request, id: &str) -> Result<Reply, Reply> {
    let endpoint = api::body(request, &[&ENDPOINT[1..]])?;
    let cluster = api::find_idle(world, request, CLUSTER, id)?;
    ensure(cluster["endpointConfig"].is_object(), "The cluster has not been migrated to its VCN.")?;
    Ok(work_requests::begin(world, Action::Update, CLUSTER, cluster, json!({"endpointConfig": endpoint})))
}

pub fn migrate(world: &mut World<'_>, request: &Request, id: &str) -> Result<Reply, Reply> {
    let details = api::body(request, &[&[("endpointConfig!", Object(ENDPOINT)), ("decommissionDelayDuration", Text)]])?;
    let cluster = api::find_idle(world, request, CLUSTER, id)?;
    ensure(!cluster["endpointConfig"].is_object(), "The cluster is in its VCN already.")?;
    Ok(work_requests::begin(
        world,
        Action::Update,
        CLUSTER,
        cluster,
        json!({"endpointConfig": details["endpointConfig"]}),
    ))
}

pub fn finish(world: &mut World<'_>, job: &Job) -> Result<(), String> {
    let mut cluster = world.get(CLUSTER, &job.id).unwrap_or_default();
    let (did, done) = [("created", "Created"), ("updated", "Updated"), ("deleted", "Deleted")][job.action.index()];
    let history = json!({
        format!("{did}ByUserId"): USER,
        format!("{did}ByWorkRequestId"): job.work_request,
        format!("time{done}"): world.now.to_string(),
    });
    api::overlay(&mut cluster, &json!({"metadata": history, "lifecycleState": "ACTIVE"}), &["metadata"]);
    if job.action == Action::Delete {
        for kind in [api::NODE_POOL, api::VIRTUAL_NODE_POOL, api::ADDON, api::WORKLOAD_MAPPING] {
            let parts: Vec<_> = world.list(kind).filter(|part| part["clusterId"] == job.id).cloned().collect();
            parts.into_iter().for_each(|part| work_requests::bury(world, kind, part));
        }
        work_requests::bury(world, CLUSTER, cluster);
    } else {
        api::overlay(&mut cluster, &job.changes, &["options", "endpointConfig"]);
        complete(&mut cluster);
        world.put(CLUSTER, &job.id, cluster);
    }
    Ok(())
}
