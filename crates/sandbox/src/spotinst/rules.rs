//! What the API document requires of objects, and the defaults that it lists.

use serde_json::{Value as Json, json};

use super::envelope::Refusal;
use super::objects::Kind;

const TEMPLATE: &str = "/virtualNodeGroupTemplate";
const LAUNCH: &str = "/virtualNodeGroupTemplate/launchSpecification";

#[derive(Clone, Copy)]
pub enum Rule {
    Required,
    Range(f64, f64),
    OneOf(&'static [&'static str]),
    MostEntries(usize),
    /// An object that has `timeWindows` if it is enabled.
    Hours,
}

use Rule::{Hours, MostEntries, OneOf, Range, Required};

/// Each with its JSON pointer.
pub type Rules = &'static [(&'static str, Rule)];

const NP_CLUSTER: Rules = &[
    ("/controllerClusterId", Required),
    ("/aks/clusterName", Required),
    ("/aks/region", Required),
    ("/aks/resourceGroupName", Required),
    ("/aks/infrastructureResourceGroupName", Required),
    ("/virtualNodeGroupTemplate/availabilityZones", Required),
    ("/autoScaler/down/maxScaleDownPercentage", Range(1.0, 100.0)),
    ("/autoScaler/headroom/automatic/percentage", Range(0.0, 200.0)),
    ("/health/gracePeriod", Range(60.0, f64::INFINITY)),
    ("/health/healthCheckUnhealthyDurationBeforeReplacement", Range(120.0, 3600.0)),
    ("/scheduling/shutdownHours", Hours),
    ("/scheduling/suspensionHours", Hours),
];

const NP_NODES: Rules = &[
    ("/nodePoolProperties/maxPodsPerNode", Range(0.0, 250.0)),
    ("/nodePoolProperties/osDiskSizeGB", Range(32.0, 1023.0)),
    ("/nodePoolProperties/osDiskType", OneOf(&["Managed", "Ephemeral"])),
    ("/nodePoolProperties/osType", OneOf(&["Linux", "Windows"])),
    ("/nodePoolProperties/osSKU", OneOf(&["Ubuntu", "AzureLinux", "CBLMariner", "Windows2019", "Windows2022"])),
    ("/nodePoolProperties/linuxOSConfig/sysctls/vmMaxMapCount", Range(65530.0, 262_144.0)),
    ("/nodeCountLimits/minCount", Range(0.0, f64::INFINITY)),
    ("/nodeCountLimits/maxCount", Range(0.0, f64::INFINITY)),
    ("/strategy/spotPercentage", Range(0.0, 100.0)),
    ("/strategy/drainingTimeout", Range(300.0, 3600.0)),
    ("/autoScale/autoHeadroomPercentage", Range(0.0, 200.0)),
    ("/tags", MostEntries(20)),
    ("/vmSizes/filters/minVCpu", Range(2.0, f64::INFINITY)),
    ("/vmSizes/filters/maxVCpu", Range(2.0, f64::INFINITY)),
    ("/vmSizes/filters/minMemoryGiB", Range(4.0, f64::INFINITY)),
    ("/vmSizes/filters/minGpu", Range(0.0, 8.0)),
    ("/vmSizes/filters/maxGpu", Range(0.0, 8.0)),
    ("/vmSizes/filters/minNICs", Range(1.0, 16.0)),
    ("/vmSizes/filters/minDisk", Range(1.0, 64.0)),
    ("/vmSizes/filters/acceleratedNetworking", OneOf(&["Enabled", "Disabled"])),
    ("/vmSizes/filters/diskPerformance", OneOf(&["Standard", "Premium"])),
    ("/scheduling/shutdownHours", Hours),
];

const V1_CLUSTER: Rules = &[
    ("/controllerClusterId", Required),
    ("/aks/name", Required),
    ("/aks/resourceGroupName", Required),
    ("/autoScaler/down/maxScaleDownPercentage", Range(0.1, 100.0)),
    ("/autoScaler/headroom/automatic/percentage", Range(0.0, 100.0)),
    ("/strategy/spotPercentage", Range(0.0, 100.0)),
];

const V1_CLUSTER_LAUNCH: Rules = &[
    ("/resourceGroupName", Required),
    ("/image", Required),
    ("/network", Required),
    ("/login", Required),
    ("/loadBalancersConfig", Required),
    ("/extensions", Required),
];

const V1_LAUNCH: Rules = &[
    ("/maxPods", Range(10.0, 250.0)),
    ("/osDisk/sizeGB", Range(1.0, 1023.0)),
    ("/osDisk/type", OneOf(&["Standard_LRS", "Premium_LRS", "StandardSSD_LRS"])),
    ("/tags", MostEntries(10)),
];

const V1_GROUP: Rules = &[
    ("/resourceLimits/maxInstanceCount", Range(0.0, f64::INFINITY)),
    ("/autoScale/autoHeadroomPercentage", Range(0.0, 200.0)),
    ("/autoScale/headrooms", MostEntries(30)),
];

const CREATE_ONLY: [&str; 7] = [
    "/id",
    "/aks",
    "/controllerClusterId",
    "/oceanId",
    "/nodePoolProperties/osType",
    "/virtualNodeGroupTemplate/nodePoolProperties/osType",
    "/virtualNodeGroupTemplate/launchSpecification/resourceGroupName",
];

impl Rule {
    fn flaw(self, value: &Json) -> Option<String> {
        let entries = value.as_array().map(Vec::len).or(value.as_object().map(|map| map.len())).unwrap_or(0);
        match self {
            Required => (value.is_null() || value == "").then(|| "is required".into()),
            _ if value.is_null() => None,
            Range(min, max) => value
                .as_f64()
                .is_none_or(|number| !(min..=max).contains(&number))
                .then(|| format!("must be from {min} to {max}")),
            OneOf(choices) => {
                choices.iter().all(|choice| value != choice).then(|| format!("must be one of {}", choices.join(", ")))
            }
            MostEntries(most) => (entries > most).then(|| format!("must have at most {most} entries")),
            Hours => {
                (value["isEnabled"] == true && value["timeWindows"][0].is_null()).then(|| "needs timeWindows".into())
            }
        }
    }
}

pub fn enforce(object: &Json, prefix: &str, rules: Rules) -> Result<(), Refusal> {
    rules.iter().try_for_each(|(pointer, rule)| {
        let pointer = format!("{prefix}{pointer}");
        rule.flaw(object.pointer(&pointer).unwrap_or(&Json::Null))
            .map_or(Ok(()), |flaw| Err(Refusal::invalid(&pointer, &flaw)))
    })
}

pub fn check(kind: Kind, object: &Json) -> Result<(), Refusal> {
    let parts: &[(&str, Rules)] = match (kind.is_v1, kind.is_group) {
        (false, false) => &[("", NP_CLUSTER), (TEMPLATE, NP_NODES)],
        (false, true) => &[("", NP_NODES)],
        (true, false) => &[("", V1_CLUSTER), (LAUNCH, V1_CLUSTER_LAUNCH), (LAUNCH, V1_LAUNCH)],
        (true, true) => &[("", V1_GROUP), ("/launchSpecification", V1_LAUNCH)],
    };
    enforce(object, "", &[("/name", Required)])?;
    parts.iter().try_for_each(|(prefix, rules)| enforce(object, prefix, rules))
}

pub fn check_update(change: &Json) -> Result<(), Refusal> {
    let fixed = CREATE_ONLY.iter().find(|pointer| change.pointer(pointer).is_some());
    fixed.map_or(Ok(()), |pointer| Err(Refusal::invalid(pointer, "cannot be updated")))
}

/// What a service that fills in its defaults shows underneath this object.
pub fn defaults(kind: Kind, object: &Json) -> Json {
    let nodes = json!({
        "nodeCountLimits": {"minCount": 0, "maxCount": 1000},
        "nodePoolProperties": {
            "maxPodsPerNode": 110, "enableNodePublicIP": false, "osDiskSizeGB": 128, "osDiskType": "Ephemeral",
            "osType": "Linux", "osSKU": "Ubuntu",
        },
    });
    match (kind.is_v1, kind.is_group) {
        (false, false) => {
            let mut health = json!({"gracePeriod": 120});
            if object["health"].is_object() {
                health["healthCheckUnhealthyDurationBeforeReplacement"] = 180.into();
            }
            json!({"virtualNodeGroupTemplate": nodes, "health": health})
        }
        (false, true) => nodes,
        (true, false) => json!({
            "autoScaler": {"isEnabled": true},
            "strategy": {"spotPercentage": 100, "fallbackToOd": true},
            "health": {"gracePeriod": 600},
            "virtualNodeGroupTemplate": {"launchSpecification": {"maxPods": 110}},
        }),
        (true, true) => json!({"autoScale": {}, "launchSpecification": {"osDisk": {}}, "resourceLimits": {}}),
    }
}
