//! The settings of the kubelet and of containerd. Most are strings in a configuration, so that `""` can mean unset.

use flotilla_engine::schema::*;
use flotilla_engine::{Blocks, Value};

pub const KUBELET: &str = "node_config.kubelet_configuration";
pub const CONTAINERD: &str = "node_config.containerd_config";

fn field(name: &'static str, wire: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, Update, description).wire(wire)
}

fn number(name: &'static str, wire: &'static str, description: &'static str) -> Attribute {
    field(name, wire, Text, description).integer_as_text()
}

fn switch(name: &'static str, wire: &'static str, description: &'static str) -> Attribute {
    bool_as_text(field(name, wire, Text, description))
}

/// A string in the configuration and a boolean on the wire.
pub fn bool_as_text(attribute: Attribute) -> Attribute {
    fn parse(value: &Value) -> Option<bool> {
        value.as_str()?.to_ascii_lowercase().parse().ok()
    }
    attribute.check(one_of_any_case(&["true", "false"])).ignoring_case().encoded(|value| parse(value).into())
}

pub fn kubelet() -> Attribute {
    let reservation = [
        field("numa_node", "numaNode", Integer, "The NUMA node's number."),
        field("limits", "limits", map(Text), "What is reserved on it."),
    ];
    let tracing = [
        field("endpoint", "endpoint", Text, "The collector's address."),
        number("sampling_rate_per_million", "samplingRatePerMillion", "How many spans in a million are kept."),
    ];
    let members = [
        number("max_pods", "maxPods", "The most pods on a node."),
        number("pod_pids_limit", "podPidsLimit", "The most processes in a pod."),
        number("read_only_port", "readOnlyPort", "The port that serves without authentication."),
        number("event_burst", "eventBurst", "The largest burst of events."),
        number("event_record_qps", "eventRecordQPS", "The most events a second."),
        number("registry_burst", "registryBurst", "The largest burst of image pulls."),
        number("registry_pull_qps", "registryPullQPS", "The most image pulls a second."),
        number("kube_api_burst", "kubeAPIBurst", "The largest burst of requests to the API server."),
        number("kube_api_qps", "kubeAPIQPS", "The most requests a second to the API server."),
        number("container_log_max_files", "containerLogMaxFiles", "The most log files of a container."),
        number("container_log_max_workers", "containerLogMaxWorkers", "How many logs are rotated at once."),
        number(
            "image_gc_high_threshold_percent",
            "imageGCHighThresholdPercent",
            "The disk use at which images are removed.",
        ),
        number(
            "image_gc_low_threshold_percent",
            "imageGCLowThresholdPercent",
            "The disk use down to which they are removed.",
        ),
        switch("serialize_image_pulls", "serializeImagePulls", "Whether images are pulled one at a time."),
        switch("cpu_cfs_quota", "cpuCFSQuota", "Whether CPU limits are enforced."),
        field("cpu_cfs_quota_period", "cpuCFSQuotaPeriod", Text, "The period over which they are enforced."),
        field("cpu_manager_policy", "cpuManagerPolicy", Text, "`none` or `static`."),
        field("memory_manager_policy", "memoryManagerPolicy", Text, "`None` or `Static`."),
        field("topology_manager_policy", "topologyManagerPolicy", Text, "How pods are aligned with NUMA nodes."),
        field("container_log_max_size", "containerLogMaxSize", Text, "The size at which a log is rotated."),
        field("container_log_monitor_interval", "containerLogMonitorInterval", Text, "How often logs are measured."),
        field("system_reserved", "systemReserved", map(Text), "Resources kept for the operating system."),
        field("kube_reserved", "kubeReserved", map(Text), "Resources kept for Kubernetes itself."),
        field("eviction_hard", "evictionHard", map(Text), "Thresholds at which pods are evicted at once."),
        field("eviction_soft", "evictionSoft", map(Text), "Thresholds at which pods are evicted after a grace period."),
        field("eviction_soft_grace_period", "evictionSoftGracePeriod", map(Text), "Those grace periods."),
        field("feature_gates", "featureGates", map(Bool), "Features to turn on or off."),
        field(
            "allowed_unsafe_sysctls",
            "allowedUnsafeSysctls",
            list(Text),
            "Unsafe kernel settings that pods may set.",
        ),
        field("cluster_dns", "clusterDNS", list(Text), "The addresses of the cluster's DNS servers."),
        field(
            "server_tls_bootstrap",
            "serverTLSBootstrap",
            Bool,
            "Whether the kubelet asks the cluster for its certificate.",
        ),
        block("reserved_memory", "Memory kept back on each NUMA node.", reservation).wire("reservedMemory"),
        block("tracing", "Tracing of the kubelet.", tracing).single(),
    ];
    block("kubelet_configuration", "The kubelet's settings. A change restarts it on each node.", members)
        .single()
        .wire(KUBELET)
        .updated(Blocks::WholeWithRemovals)
}

pub fn containerd() -> Attribute {
    let limit = |name, wire, least: u32, description| {
        number(name, wire, description).check(between(least, 9_007_199_254_740_991.0))
    };
    let registries =
        |name, wire, description| field(name, wire, list(Text), description).check(matching(".", "not be empty"));
    let members = [
        field("max_concurrent_downloads", "maxConcurrentDownloads", Integer, "How many layers are downloaded at once.")
            .check(between(1, 20))
            .encoded(super::declaration::if_positive),
        limit("limit_core", "limitCore", 0, "The largest core dump."),
        limit("limit_no_file", "limitNoFile", 1024, "The most open files."),
        limit("limit_mem_lock", "limitMemLock", 65536, "The most locked memory."),
        switch(
            "ignore_image_defined_volume",
            "ignoreImageDefinedVolume",
            "Whether volumes that images declare are ignored.",
        ),
        registries("registry_mirrors", "registryMirrors", "Mirrors, each as `registry=URL`."),
        registries("insecure_registries", "insecureRegistries", "Registries whose certificates are not checked."),
    ];
    block("containerd_config", "The settings of containerd.", members)
        .single()
        .wire(CONTAINERD)
        .updated(Blocks::WholeWithRemovals)
}
