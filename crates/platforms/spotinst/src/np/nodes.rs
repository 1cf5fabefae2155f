//! The settings of nodes, which a group has at its top and a cluster has in its template.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value, json};

use crate::arguments::*;

const RESERVED_AKS_LABELS: &str = "agentpool cluster mode role scalesetpriority storageprofile storagetier instance-sku \
    node-image-version subnet vnet ppg encrypted-set accelerator fips_enabled os-sku";

fn is_free_label(key: &str) -> bool {
    let reserved = match key.split_once('/') {
        Some(("kubernetes.io", _)) => "arch os hostname",
        Some(("node.kubernetes.io", _)) => "instance-type",
        Some(("topology.kubernetes.io", _)) => "region zone",
        Some(("kubernetes.azure.com", _)) => RESERVED_AKS_LABELS,
        _ => return true,
    };
    !reserved.split(' ').any(|name| key.rsplit('/').next() == Some(name))
}

/// Puts back the sections that Spot may leave out of a reply once they are empty, so that what was in them reads as
/// cleared. `nodePoolProperties` is not among them: the vendor's provider relies on it, so its absence tells nothing.
pub fn restore_sections(settings: &mut Json) {
    let Json::Object(settings) = settings else { return };
    for name in ["autoScale", "nodeCountLimits", "strategy", "vmSizes"] {
        if settings.get(name).is_none_or(Json::is_null) {
            settings.insert(name.into(), json!({}));
        }
    }
}

pub fn availability_zones() -> Attribute {
    texts("availability_zones", "The zones in which nodes may run. `\"0\"` means no particular zone.").unordered()
}

pub fn public_ip() -> Attribute {
    flag("enable_node_public_ip", "Whether each node gets a public address.")
        .wire("nodePoolProperties.enableNodePublicIP")
}

/// `or_default` says what omitting a setting with a documented default means. A group may inherit another value from the
/// template, which has nothing above it.
pub fn attributes(or_default: fn(Value) -> Omitted) -> Vec<Attribute> {
    let map_count = optional("vm_max_map_count", Integer, Update, "The most memory map areas of a process.");
    let sysctls = block("sysctls", "Kernel settings.", [amount(map_count, 65530.0, 262_144.0)]).single_in_practice();
    let disk_size = number("os_disk_size_gb", "The size of the system disk. Spot's default is 128.")
        .omitted(or_default(128.into()));
    let draining = optional("draining_timeout", Integer, Update, "Seconds that a node is given to drain.")
        .omitted(Omitted::Inherits(300.into()));
    vec![
        number("max_pods_per_node", "The most pods on one node. Spot's default is 110.")
            .check(between(0, 250))
            .omitted(or_default(110.into()))
            .wire("nodePoolProperties.maxPodsPerNode"),
        amount(disk_size, 32.0, 1023.0).wire("nodePoolProperties.osDiskSizeGB"),
        text("os_disk_type", "`Managed`, or Spot's default `Ephemeral`.")
            .check(known(&["Managed", "Ephemeral"]))
            .omitted(or_default("Ephemeral".into()))
            .wire("nodePoolProperties.osDiskType"),
        optional("os_type", Text, FIXED, "`Windows`, or the default `Linux`.")
            .check(known(&["Linux", "Windows"]))
            .blank("")
            .omitted(Omitted::Means("Linux".into()))
            .wire("nodePoolProperties.osType"),
        text("os_sku", "The operating system, which must suit `os_type`. Spot's default is `Ubuntu`.")
            .check(known(&["Ubuntu", "AzureLinux", "CBLMariner", "Windows2019", "Windows2022"]))
            .omitted(or_default("Ubuntu".into()))
            .wire("nodePoolProperties.osSKU"),
        text("kubernetes_version", "The version of the nodes. Without it they follow the control plane.")
            .wire("nodePoolProperties.kubernetesVersion"),
        texts("pod_subnet_ids", "The Azure subnets of the pods.").wire("nodePoolProperties.podSubnetIDs"),
        texts("vnet_subnet_ids", "The Azure subnets of the nodes.").wire("nodePoolProperties.vnetSubnetIDs"),
        block("linux_os_config", "Settings of Linux nodes.", [sysctls])
            .single_in_practice()
            .wire("nodePoolProperties.linuxOSConfig"),
        number("min_count", "The fewest nodes.")
            .check(at_least(0))
            .omitted(or_default(0.into()))
            .wire("nodeCountLimits.minCount"),
        number("max_count", "The most nodes. Spot's default is 1000.")
            .check(at_least(0))
            .omitted(or_default(1000.into()))
            .wire("nodeCountLimits.maxCount"),
        spot_percentage().omitted(Omitted::Inherits(100.into())).wire("strategy.spotPercentage"),
        fallback_to_ondemand().omitted(Omitted::Inherits(true.into())).wire("strategy.fallbackToOd"),
        amount(draining, 300.0, 3600.0).wire("strategy.drainingTimeout"),
        flag("should_utilize_commitments", "Whether unused reservations and savings plans are used before spot VMs.")
            .default(false)
            .wire("strategy.shouldUtilizeCommitments"),
        auto_headroom_percentage().wire("autoScale.autoHeadroomPercentage"),
        headrooms(
            "headrooms",
            |name, description| number(name, description).omitted(Omitted::Means(0.into())),
            number("num_of_units", "How many units are kept.").omitted(Omitted::Means(0.into())),
        )
        .wire("autoScale.headrooms"),
        optional("tags", map(Text), Update, "Azure tags of the nodes.").blank_as_zero().check(at_most_entries(20)),
        optional("labels", map(Text), Update, "Kubernetes labels of the nodes.")
            .blank_as_zero()
            .check(each_key("hold no key that Kubernetes or AKS sets itself", is_free_label)),
        taints("taints"),
        filters(),
    ]
}

fn filters() -> Attribute {
    let fraction = |name, description| optional(name, Number, Update, description).blank(-1);
    let choices =
        |name, description| optional(name, set(Text), Update, description).dropping_empty_items().blank_as_zero();
    let members = [
        number("min_vcpu", "The fewest vCPUs.").check(at_least(2)).wire("minVCpu"),
        number("max_vcpu", "The most vCPUs.").check(at_least(2)).wire("maxVCpu"),
        fraction("min_memory_gib", "The least memory.").check(at_least(4)).wire("minMemoryGiB"),
        fraction("max_memory_gib", "The most memory.").check(at_least(0)).wire("maxMemoryGiB"),
        fraction("min_gpu", "The fewest GPUs.").check(between(0, 8)),
        fraction("max_gpu", "The most GPUs.").check(between(0, 8)),
        number("min_nics", "The fewest network interfaces.").check(between(1, 16)).wire("minNICs"),
        number("min_disk", "The fewest data disks that can be attached.").check(between(1, 64)),
        text("accelerated_networking", "`Enabled` or `Disabled`.").check(known(&["Enabled", "Disabled"])),
        text("disk_performance", "`Standard` or `Premium`.").check(known(&["Standard", "Premium"])),
        choices("architectures", "Processor architectures, such as `X86_64` and `ARM64`.")
            .check(known(&["X86_64", "INTEL64", "AMD64", "ARM64"]))
            .ignoring_case(),
        choices("series", "VM series to choose from, such as `D v3`."),
        choices("exclude_series", "VM series to leave out."),
        choices("vm_types", "VM families, such as `generalPurpose`.").check(known(&[
            "generalPurpose",
            "memoryOptimized",
            "computeOptimized",
            "highPerformanceCompute",
            "storageOptimized",
            "GPU",
        ])),
        choices("gpu_types", "GPU models, such as `nvidia-tesla-t4`.").check(known(&[
            "nvidia-tesla-v100",
            "nvidia-tesla-a100",
            "nvidia-tesla-k80",
            "nvidia-tesla-m60",
            "nvidia-tesla-p100",
            "nvidia-tesla-p40",
            "nvidia-tesla-t4",
            "nvidia-tesla-h100",
            "nvidia-a10",
            "amd-radeon-instinct-mi25",
        ])),
    ];
    block("filters", "What a VM size must have for Ocean to choose it.", members).single().wire("vmSizes.filters")
}
