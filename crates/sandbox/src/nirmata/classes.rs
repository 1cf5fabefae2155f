//! The classes that the sandbox knows, and how they nest.

pub struct Class {
    pub service: &'static str,
    pub name: &'static str,
    /// The parent's class, and the relation in which the parent holds this one.
    pub place: Option<(&'static str, &'static str)>,
    /// The fields that a write may set, besides `labels`, separated by spaces.
    pub fields: &'static str,
}

const fn root(service: &'static str, name: &'static str, fields: &'static str) -> Class {
    Class { service, name, place: None, fields }
}

const fn child(parent: &Class, relation: &'static str, name: &'static str, fields: &'static str) -> Class {
    Class { service: parent.service, name, place: Some((parent.name, relation)), fields }
}

pub const CLUSTER: Class = root("Cluster", "KubernetesCluster", "name mode typeSelector credentialsSelector");
pub const ADD_ONS: Class = child(&CLUSTER, "addOns", "ClusterAddOns", "");
pub const ADD_ON: Class =
    child(&ADD_ONS, "addOns", "ClusterAddOn", "name catalog application channel namespace environment type");
const ACCESS_LIST: Class = child(&CLUSTER, "accessControlList", "AccessControlList", "ownerType ownerName ownerId");
pub const CLUSTER_TYPE: Class = root("Cluster", "ClusterType", "name description");
const SPEC: Class = child(&CLUSTER_TYPE, "spec", "ClusterSpec", "clusterMode cloud version systemMetadata");
const SPEC_ADD_ONS: Class = child(&SPEC, "addons", "AddOns", "dns");
pub const ADD_ON_SPEC: Class =
    child(&SPEC_ADD_ONS, "other", "AddOnSpec", "name addOnSelector catalog channel namespace sequenceNumber");
const VAULT: Class =
    child(&SPEC, "vault", "VaultKubernetesAuthSpec", "name path addOnName shouldDeleteAuthPath credentials");
const IAM: Class = child(&SPEC, "iam", "IAMSpec", "enableIAMAuthentication enableIAMAuthorization");
const ROLE: Class = child(&IAM, "clusterRoles", "ClusterRole", "name");
const CLOUD: Class = child(&SPEC, "cloudConfigSpec", "CloudConfigSpec", "");
pub const CATALOG: Class = root("Catalog", "Catalogs", "name description");
pub const APPLICATION: Class = child(&CATALOG, "applications", "Application", "name namespace upstreamType");
pub const VERSION: Class = child(&APPLICATION, "versions", "Version", "name version");
pub const CHANNEL: Class = child(&APPLICATION, "channels", "Channel", "name");
pub const GIT_UPSTREAM: Class =
    child(&APPLICATION, "gitUpstream", "GitUpstream", "name repository branch directoryList includeList gitCredential");

/// What is made outside the sandbox's scope. Any name that is asked for exists.
pub const EXTERNAL: [Class; 5] = [
    root("Cluster", "VaultCredentials", "name"),
    root("Catalog", "ChartRepository", "name"),
    root("Environments", "GitCredential", "name"),
    root("Users", "User", "name email"),
    root("Users", "Team", "name"),
];

const INTERNAL: &[Class] = &[
    CLUSTER,
    ADD_ONS,
    ADD_ON,
    child(
        &CLUSTER,
        "config",
        "ClusterConfig",
        "cloudProvider version endpoint nodeCount systemMetadata overrideValues",
    ),
    child(&CLUSTER, "nodePools", "NodePool", "name typeSelector nodeCount enableAutoScaling minCount maxCount"),
    ACCESS_LIST,
    child(&ACCESS_LIST, "accessControls", "AccessControl", "entityType entityName entityId permission"),
    CLUSTER_TYPE,
    SPEC,
    SPEC_ADD_ONS,
    ADD_ON_SPEC,
    VAULT,
    child(&VAULT, "roles", "VaultRole", "name serviceAccountName namespace policies"),
    IAM,
    ROLE,
    child(&ROLE, "rules", "PolicyRule", "apiGroups resources verbs"),
    CLOUD,
    child(&CLOUD, "nodePoolTypes", "NodePoolType", "name"),
    CATALOG,
    APPLICATION,
    VERSION,
    CHANNEL,
    GIT_UPSTREAM,
    child(&APPLICATION, "helmConfig", "HelmConfig", "chartName chartVersion appVersion valueFileContent chartRepo"),
    child(&APPLICATION, "kustomizeConfig", "KustomizeConfig", "overlayFile"),
    child(&APPLICATION, "patchConfig", "PatchConfig", "overlayFile"),
];

fn all() -> impl Iterator<Item = &'static Class> {
    INTERNAL.iter().chain(&EXTERNAL)
}

/// Clients mix case and add a plural `s`. The exact name comes first, since some classes end in `s` themselves.
pub fn named(spelling: &str) -> Option<&'static Class> {
    let find = |name: &str| all().find(|class| class.name.eq_ignore_ascii_case(name));
    find(spelling).or_else(|| find(spelling.strip_suffix('s')?))
}

impl Class {
    pub fn is(&self, other: &Class) -> bool {
        self.name == other.name
    }

    /// Each relation with the class of its members.
    pub fn relations(&self) -> impl Iterator<Item = (&'static str, &'static Class)> {
        all().filter_map(|class| class.place.filter(|(parent, _)| *parent == self.name).map(|(_, name)| (name, class)))
    }

    pub fn writable(&self) -> impl Iterator<Item = &'static str> {
        self.fields.split_whitespace().chain(["labels"])
    }

    /// Whether users make and destroy these one by one. Everything else is a part of one of them.
    pub fn stands_alone(&self) -> bool {
        [CLUSTER, ADD_ON, CLUSTER_TYPE, CATALOG, APPLICATION].iter().any(|class| self.is(class))
    }
}
