//! The attributes of a node pool.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flotilla_engine::schema::*;
use flotilla_engine::{Blocks, Json, Value};

use super::node_config::{self, bool_as_text};
use crate::{blanks, tags};

const IMAGE_TYPES: &[&str] = &[
    "AliyunLinux",
    "AliyunLinux3",
    "AliyunLinux3Arm64",
    "AliyunLinux3ContainerOptimized",
    "AliyunLinux4",
    "AliyunLinux4Arm64",
    "AliyunLinux4ContainerOptimized",
    "AliyunLinux4ContainerOptimizedArm64",
    "AliyunLinux4Security",
    "AliyunLinuxSecurity",
    "AliyunLinuxUEFI",
    "CentOS",
    "ContainerOS",
    "Custom",
    "Ubuntu",
    "Windows",
    "WindowsCore",
];
const SYSTEM_DISKS: &[&str] =
    &["cloud", "cloud_auto", "cloud_efficiency", "cloud_essd", "cloud_essd_entry", "cloud_ssd"];
const DATA_DISKS: &[&str] = &[
    "all",
    "cloud",
    "cloud_auto",
    "cloud_efficiency",
    "cloud_essd",
    "cloud_essd_entry",
    "cloud_essd_xc0",
    "cloud_essd_xc1",
    "cloud_ssd",
    "elastic_ephemeral_disk_premium",
    "elastic_ephemeral_disk_standard",
    "ephemeral_ssd",
    "local_disk",
];
const INTERNET_CHARGES: &[&str] = &["PayByBandwidth", "PayByTraffic"];

/// The vendor leaves these null when they are not reported, so that `"0"` can be a value.
const NUMBERS_AS_TEXT: &[&str] =
    &["desired_size", "on_demand_base_capacity", "on_demand_percentage_above_base_capacity"];
/// Every pool has these, so a reply that lacks one is incomplete.
const ALWAYS_THERE: &[&str] = &["vswitch_ids", "system_disk_size", "install_cloud_monitor"];

/// An argument that has its own name within `scaling_group`.
macro_rules! in_group {
    ($name:literal, $shape:expr, $effect:expr, $description:literal) => {
        optional($name, $shape, $effect, $description).wire(concat!("scaling_group.", $name))
    };
}

/// An argument that has its own name within `kubernetes_config`.
macro_rules! in_kubernetes {
    ($name:literal, $shape:expr, $effect:expr, $description:literal) => {
        optional($name, $shape, $effect, $description).wire(concat!("kubernetes_config.", $name))
    };
}

pub fn attributes() -> Vec<Attribute> {
    let all = [general(), size(), machines(), billing(), system_disk(), access(), kubernetes(), upkeep()].concat();
    blanks::as_zeros(&all, NUMBERS_AS_TEXT).into_iter().map(cleared_if_only_users_set_it).collect()
}

/// The service may leave out a setting that has been emptied, and the vendor's provider reads it so.
fn cleared_if_only_users_set_it(attribute: Attribute) -> Attribute {
    let is_untold = attribute.is_computed() || ALWAYS_THERE.contains(&attribute.name);
    if is_untold { attribute } else { attribute.absent(Absent::Cleared) }
}

/// Modules write 0 for "not set", which the service refuses.
pub fn if_positive(number: &Value) -> Json {
    number.as_f64().filter(|number| *number > 0.0).map_or(Json::Null, |_| number.to_json())
}

fn positive(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, Update, description).check(at_least(0)).encoded(if_positive)
}

fn is_autoscaled(pool: &Value) -> bool {
    pool.at("scaling_config.enable").as_bool() == Some(true)
}

fn is_auto_upgraded(pool: &Value) -> bool {
    pool.at("management.enable").as_bool() != Some(false) && pool.at("management.auto_upgrade").as_bool() == Some(true)
}

fn general() -> Vec<Attribute> {
    let name = |name, twin, description| {
        optional(name, Text, Update, description).computed().wire("nodepool_info.name").follows(twin)
    };
    let fixed = Refuse("The platform ties a pool to a Lingjun group only when it creates the pool.");
    let lingjun_group = [
        optional("cluster_id", Text, fixed, "The Lingjun cluster."),
        optional("group_id", Text, fixed, "The group in it."),
    ];
    let switch = |name, description, member: Attribute| block(name, description, [member]).single().computed();
    vec![
        required("cluster_id", Text, Replace, "The cluster's id.").not_in_body(),
        name("node_pool_name", &["name"], "The pool's name, unique in its cluster.").absent(Absent::Incomplete),
        name("name", &["node_pool_name"], "The older name of `node_pool_name`.").deprecated("Use node_pool_name."),
        optional("resource_group_id", Text, Update, "The resource group.")
            .computed()
            .wire("nodepool_info.resource_group_id"),
        optional("type", Text, Replace, "`ess` or `lingjun`.")
            .computed()
            .omitted(Omitted::Means("ess".into()))
            .wire("nodepool_info.type"),
        switch("auto_mode", "Auto Mode.", optional("enabled", Bool, Replace, "Whether it is on.").wire("enable")),
        switch("tee_config", "Confidential computing.", optional("tee_enable", Bool, Replace, "Whether it is on.")),
        block("eflo_node_group", "The Lingjun group that the pool stands for.", lingjun_group).single().computed(),
        tags::attribute("The tags of the pool's ECS instances.").wire("scaling_group.tags"),
        setting("force_delete", Bool, "Whether a pool that has nodes may be deleted; true by default.")
            .omitted(Omitted::Means(true.into())),
        computed("node_pool_id", Text, "The pool's own id.").read_from("nodepool_info.nodepool_id"),
        computed("scaling_group_id", Text, "The scaling group behind it.").read_from("scaling_group.scaling_group_id"),
        computed("vpc_id", Text, "No longer in use.").local(),
        block("rollout_policy", "No longer in use.", [setting("max_unavailable", Integer, "No longer in use.")])
            .single()
            .removed("Use rolling_policy.")
            .moot_when(|_| true),
    ]
}

fn size() -> Vec<Attribute> {
    let autoscaling = [
        optional("enable", Bool, Update, "Whether the autoscaler sizes the pool.").default(true),
        optional("type", Text, Update, "The kind of load.")
            .omitted(Omitted::Kept)
            .check(one_of(&["cpu", "gpu", "gpushare", "spot"])),
        optional("min_size", Integer, Update, "The fewest nodes.").check(between(0, 1000)).wire("min_instances"),
        optional("max_size", Integer, Update, "The most nodes.").check(between(0, 2000)).wire("max_instances"),
        optional("is_bond_eip", Bool, Update, "Whether each node gets an elastic IP address."),
        positive("eip_bandwidth", Integer, "Mbit/s of that address.").omitted(Omitted::Kept).check(between(0, 500)),
        optional("eip_internet_charge_type", Text, Update, "How that address is billed.")
            .omitted(Omitted::Kept)
            .check(one_of(INTERNET_CHARGES)),
    ];
    vec![
        in_group!("desired_size", Text, Update, "The number of nodes. Without it, the size is left alone.")
            .moves_by_itself(is_autoscaled)
            .omitted(Omitted::Kept)
            .integer_as_text()
            .check(at_least(0))
            .conflicts_with(&["instances", "node_count"]),
        optional("node_count", Integer, Update, "The number of nodes, by the older way of sizing.")
            .computed()
            .check(at_least(0))
            .conflicts_with(&["instances"])
            .sent_to("count")
            .read_from("status.total_nodes")
            .follows(&["instances"])
            .deprecated("Use desired_size."),
        block("scaling_config", "Autoscaling. Removing the block turns it off.", autoscaling)
            .single()
            .computed()
            .omitted(Omitted::Unmanaged)
            .conflicts_with(&["instances", "node_count"])
            .wire("auto_scaling")
            .updated(Blocks::WholeWithRemovals),
        in_group!("scaling_policy", Text, Update, "Whether the autoscaler releases idle nodes or stops them.")
            .computed()
            .check(one_of(&["release", "recycle"]))
            .moot_when(|pool| {
                pool["scaling_config"].items().is_empty() || pool.at("scaling_config.enable").as_bool() == Some(false)
            }),
        optional(
            "instances",
            list(Text),
            Update,
            "ECS instances to attach. One that is dropped is drained, not released.",
        )
        .items(0, 100)
        .unordered()
        .local(),
        setting("format_disk", Bool, "Whether an attached instance's last data disk is formatted for containers.")
            .computed(),
        setting("keep_instance_name", Bool, "Whether an attached instance keeps its name; true by default.")
            .computed()
            .omitted(Omitted::Means(true.into())),
    ]
}

fn machines() -> Vec<Attribute> {
    let choice = |name, description| optional(name, list(Text), Update, description);
    let pattern = [
        required("instance_family_level", Text, Update, "`EntryLevel`, `EnterpriseLevel` or `CreditEntryLevel`."),
        positive("cores", Integer, "The number of vCPUs."),
        positive("min_cpu_cores", Integer, "The fewest vCPUs."),
        positive("max_cpu_cores", Integer, "The most vCPUs."),
        positive("memory", Number, "GiB of memory."),
        positive("min_memory_size", Number, "The least memory, in GiB."),
        positive("max_memory_size", Number, "The most memory, in GiB."),
        choice("cpu_architectures", "`X86` or `ARM`."),
        choice("instance_categories", "The categories to choose from."),
        choice("instance_type_families", "The families to choose from."),
        choice("excluded_instance_types", "Types never to choose."),
    ];
    let private_pool = [
        optional("private_pool_options_id", Text, Update, "The private pool's id.").wire("id"),
        optional("private_pool_options_match_criteria", Text, Update, "`Open`, `Target` or `None`.")
            .wire("match_criteria"),
    ];
    let tokens = optional("http_tokens", Text, Replace, "Whether it needs a token.")
        .omitted(Omitted::Means("optional".into()))
        .check(one_of(&["optional", "required"]));
    vec![
        in_group!("vswitch_ids", list(Text), Update, "The nodes' vSwitches."),
        in_group!("instance_types", list(Text), Update, "ECS instance types, in order of preference."),
        block("instance_patterns", "Instance types, chosen by their properties.", pattern)
            .wire("scaling_group.instance_patterns"),
        in_group!("image_id", Text, Update, "The image of new nodes.")
            .moves_by_itself(is_auto_upgraded)
            .computed()
            .follows(&["image_type", "platform"]),
        in_group!("image_type", Text, Update, "The operating system of new nodes.")
            .computed()
            .check(one_of(IMAGE_TYPES))
            .follows(&["image_id", "platform"]),
        in_group!("platform", Text, Update, "The older way to choose the operating system.")
            .computed()
            .check(one_of(&["CentOS", "AliyunLinux", "Windows", "WindowsCore"]))
            .deprecated("Use image_type."),
        in_group!("multi_az_policy", Text, Update, "How nodes are spread over zones.").computed().check(one_of(&[
            "PRIORITY",
            "COST_OPTIMIZED",
            "BALANCE",
        ])),
        optional("deployment_set_id", Text, Replace, "The nodes' deployment set.")
            .wire("scaling_group.deploymentset_id"),
        block("private_pool_options", "Reserved capacity to draw on.", private_pool)
            .single()
            .wire("scaling_group.private_pool_options")
            .updated(Blocks::WholeWithRemovals),
        block("instance_metadata_options", "The nodes' metadata service.", [tokens])
            .single()
            .computed()
            .wire("scaling_group.instance_metadata_options"),
        in_group!("rds_instances", list(Text), Update, "RDS instances that admit the nodes.").unordered(),
        data_disks(),
    ]
}

fn data_disks() -> Attribute {
    fn can_burst(disk: &Value) -> bool {
        disk["category"].text() == Some("cloud_auto")
    }
    let plain = |name, description| optional(name, Text, Update, description);
    let members = [
        plain("category", "The disk's category.").check(one_of(DATA_DISKS)),
        optional("size", Integer, Update, "Its size in GiB.").check(between(40, 32767)),
        plain("name", "Its name.").computed().wire("disk_name"),
        plain("performance_level", "The level of an ESSD, such as `PL1`."),
        positive("provisioned_iops", Integer, "The IOPS provisioned for a `cloud_auto` disk."),
        optional("bursting_enabled", Bool, Update, "Whether a `cloud_auto` disk may burst.")
            .moot_when(|disk| !can_burst(disk)),
        plain("encrypted", "Whether it is encrypted: `true` or `false`.").omitted(Omitted::Means("false".into())),
        plain("kms_key_id", "The key with which it is encrypted."),
        plain("snapshot_id", "The snapshot that it starts from."),
        plain("auto_snapshot_policy_id", "The policy by which snapshots are taken."),
        plain("device", "Its device, such as `/dev/xvdb`."),
        bool_as_text(plain("auto_format", "Whether it is formatted and mounted: `true` or `false`."))
            .omitted(Omitted::Means("false".into())),
        plain("file_system", "`ext4` or `xfs`."),
        plain("mount_target", "Where it is mounted."),
    ];
    let bursts_rightly = rule("set bursting_enabled only for the category cloud_auto", |disks| {
        disks.items().iter().all(|disk| can_burst(disk) || disk["bursting_enabled"].as_bool() != Some(true))
    });
    block("data_disks", "The data disks of new nodes.", members)
        .check(bursts_rightly.of_whole())
        .wire("scaling_group.data_disks")
}

fn billing() -> Vec<Attribute> {
    let prepaid =
        |argument: Attribute| argument.moot_when(|pool| pool["instance_charge_type"].text() == Some("PostPaid"));
    let months = || rule("be 0, 1, 2, 3, 6 or 12", |months| matches!(months.as_i64(), Some(0..=3 | 6 | 12)));
    let price_limit = [
        optional("instance_type", Text, Update, "The instance type."),
        optional("price_limit", Text, Update, "The highest price for an hour.").same_when(|a, b| {
            let price = |value: &Value| value.as_str()?.parse::<f64>().ok();
            price(a).is_some() && price(a) == price(b)
        }),
    ];
    vec![
        in_group!("instance_charge_type", Text, Update, "`PostPaid`, or `PrePaid` for a subscription.")
            .computed()
            .check(one_of(&["PrePaid", "PostPaid"])),
        prepaid(in_group!("period", Integer, Update, "The length of a subscription.").check(months())),
        prepaid(in_group!("period_unit", Text, Update, "The unit of `period`.").check(one_of(&["Month"]))),
        prepaid(in_group!("auto_renew", Bool, Update, "Whether a subscription is renewed.")),
        prepaid(in_group!("auto_renew_period", Integer, Update, "The months of each renewal.").check(months())),
        in_group!("internet_charge_type", Text, Update, "How a public address is billed.")
            .check(one_of(INTERNET_CHARGES)),
        in_group!("internet_max_bandwidth_out", Integer, Update, "Mbit/s of a public address; 0 for none.")
            .check(between(0, 100)),
        in_group!("spot_strategy", Text, Update, "`NoSpot`, `SpotWithPriceLimit` or `SpotAsPriceGo`.").computed(),
        block("spot_price_limit", "The highest price for a type of spot instance.", price_limit)
            .wire("scaling_group.spot_price_limit"),
        in_group!("spot_instance_pools", Integer, Update, "Over how many types spot instances are spread.")
            .check(between(0, 10)),
        in_group!("spot_instance_remedy", Bool, Update, "Whether a spot instance is replaced before it is reclaimed."),
        in_group!(
            "compensate_with_on_demand",
            Bool,
            Update,
            "Whether on-demand instances make up for a lack of spot ones."
        ),
        in_group!("on_demand_base_capacity", Text, Update, "The fewest on-demand instances.")
            .omitted(Omitted::Kept)
            .integer_as_text(),
        in_group!("on_demand_percentage_above_base_capacity", Text, Update, "Their share of the rest.")
            .omitted(Omitted::Kept)
            .integer_as_text(),
    ]
}

fn system_disk() -> Vec<Attribute> {
    vec![
        in_group!("system_disk_category", Text, Update, "The system disk's category.")
            .computed()
            .check(one_of(SYSTEM_DISKS))
            .follows(&["system_disk_categories"]),
        in_group!("system_disk_categories", list(Text), Update, "Categories, in order of preference.")
            .computed()
            .follows(&["system_disk_category"]),
        in_group!("system_disk_size", Integer, Update, "The system disk's size in GiB.")
            .omitted(Omitted::Kept)
            .encoded(if_positive),
        in_group!("system_disk_performance_level", Text, Update, "The level of an ESSD, such as `PL1`.")
            .omitted(Omitted::Kept)
            .moot_when(|pool| pool["system_disk_category"].text().is_some_and(|category| category != "cloud_essd")),
        in_group!("system_disk_provisioned_iops", Integer, Update, "The IOPS provisioned for a `cloud_auto` disk."),
        in_group!("system_disk_bursting_enabled", Bool, Update, "Whether a `cloud_auto` disk may burst."),
        in_group!("system_disk_encrypted", Bool, Update, "Whether the system disk is encrypted."),
        in_group!("system_disk_encrypt_algorithm", Text, Update, "How it is encrypted.").check(one_of(&["aes-256"])),
        optional("system_disk_kms_key", Text, Update, "The key with which it is encrypted.")
            .wire("scaling_group.system_disk_kms_key_id"),
        in_group!("system_disk_snapshot_policy_id", Text, Update, "The policy by which snapshots of it are taken."),
    ]
}

fn access() -> Vec<Attribute> {
    vec![
        optional("key_name", Text, Update, "The key pair for logging in to nodes.")
            .conflicts_with(&["password", "kms_encrypted_password"])
            .wire("scaling_group.key_pair"),
        optional("password", Text, Update, "The password for logging in to nodes.")
            .sensitive()
            .conflicts_with(&["kms_encrypted_password"])
            .sent_to("scaling_group.login_password")
            .never_read(),
        optional("kms_encrypted_password", Text, Update, "That password, encrypted with KMS.").sensitive().local(),
        optional("kms_encryption_context", map(Text), Update, "The context with which it was encrypted.")
            .moot_when(|pool| {
                pool["kms_encrypted_password"].text().is_none() && !pool["kms_encrypted_password"].is_unknown()
            })
            .local(),
        in_group!("login_as_non_root", Bool, Replace, "Whether the user to log in as is `ecs-user`."),
        in_group!("ram_role_name", Text, Replace, "The nodes' RAM role.").computed(),
        // Up to 1.251.0 the vendor has a list, and replaces the pool if the order is not the one that was written.
        in_group!("security_group_ids", list(Text), Replace, "The nodes' security groups.").computed().unordered(),
        in_group!("security_group_id", Text, Replace, "The nodes' one security group.")
            .computed()
            .deprecated("Use security_group_ids."),
        in_group!("security_hardening_os", Bool, Replace, "Whether the operating system is hardened."),
        in_group!("soc_enabled", Bool, Replace, "Whether it is hardened by the Multi-Level Protection Scheme."),
        in_group!("cis_enabled", Bool, Replace, "Whether it is hardened by the CIS benchmark.")
            .deprecated("Use security_hardening_os."),
    ]
}

/// Text that is base64 already is sent as it is, as the vendor does.
fn in_base64(script: &Value) -> Json {
    let script = script.as_str().unwrap_or_default();
    let is_encoded = BASE64_STANDARD.decode(script.replace(['\r', '\n'], "")).is_ok();
    if is_encoded { script.into() } else { BASE64_STANDARD.encode(script).into() }
}

fn kubernetes() -> Vec<Attribute> {
    let pair = || vec![required("key", Text, Update, "The key."), optional("value", Text, Update, "The value.")];
    let effect = optional("effect", Text, Update, "`NoSchedule`, the default, `NoExecute` or `PreferNoSchedule`.")
        .omitted(Omitted::Means("NoSchedule".into()));
    vec![
        block("labels", "The labels of new nodes.", pair()).unordered().wire("kubernetes_config.labels"),
        block("taints", "The taints of new nodes.", [pair(), vec![effect]].concat())
            .unordered()
            .wire("kubernetes_config.taints"),
        setting("update_nodes", Bool, "Whether a change of labels or taints also reaches the existing nodes."),
        in_kubernetes!("cpu_policy", Text, Update, "The CPU manager's policy.")
            .computed()
            .check(one_of(&["static", "none"])),
        in_kubernetes!("node_name_mode", Text, Replace, "How nodes are named.")
            .computed()
            .omitted(Omitted::Means("nodeip".into())),
        optional("runtime_name", Text, Update, "The container runtime.").computed().wire("kubernetes_config.runtime"),
        in_kubernetes!("runtime_version", Text, Update, "Its version.")
            .moves_by_itself(is_auto_upgraded)
            .computed()
            .follows(&["runtime_name"]),
        in_kubernetes!("unschedulable", Bool, Update, "Whether new nodes start cordoned."),
        optional("install_cloud_monitor", Bool, Update, "Whether nodes run the CloudMonitor agent.")
            .default(true)
            .wire("kubernetes_config.cms_enabled"),
        in_kubernetes!("pre_user_data", Text, Update, "A script, in base64, to run before a node joins."),
        in_kubernetes!("user_data", Text, Update, "A script, plain or in base64, to run after a node has joined.")
            .encoded(in_base64)
            .same_when(|a, b| in_base64(a) == in_base64(b)),
        node_config::kubelet(),
        node_config::containerd(),
    ]
}

fn upkeep() -> Vec<Attribute> {
    let switch = |name, description| optional(name, Bool, Update, description).computed();
    let duty = |name, description| switch(name, description).omitted(Omitted::Unmanaged);
    let policy = |name, description, members: Vec<Attribute>| block(name, description, members).single().computed();
    let surge =
        |name, wire, description| optional(name, Integer, Update, description).wire(wire).deprecated("Remove it.");
    let restart = || switch("restart_node", "Whether a node may be restarted for it.");
    let severity = optional("vul_level", Text, Update, "The severities to fix, joined with commas.").computed();
    let management = [
        optional("enable", Bool, Update, "Whether the platform looks after the nodes.").default(true),
        duty("auto_repair", "Whether it repairs nodes."),
        policy("auto_repair_policy", "How it repairs them.", vec![restart()]),
        duty("auto_upgrade", "Whether it upgrades nodes."),
        policy(
            "auto_upgrade_policy",
            "What it upgrades.",
            vec![switch("auto_upgrade_kubelet", "Whether the kubelet is.")],
        ),
        duty("auto_vul_fix", "Whether it fixes vulnerabilities."),
        policy("auto_vul_fix_policy", "How it fixes them.", vec![restart(), severity]),
        positive("max_unavailable", Integer, "The most nodes that are out of service at once.")
            .omitted(Omitted::Kept)
            .check(between(0, 1000))
            .wire("upgrade_config.max_unavailable"),
        surge("surge", "upgrade_config.surge", "Extra nodes during an upgrade."),
        surge("surge_percentage", "upgrade_config.surge_percentage", "Extra nodes during an upgrade, in per cent."),
    ];
    let upgrade = [
        optional("kubernetes_version", Text, Update, "The kubelet's version."),
        optional("image_id", Text, Update, "The image, which must be the pool's `image_id`."),
        optional("runtime", Text, Update, "The runtime, which must be the pool's `runtime_name`.").wire("runtime_type"),
        optional("runtime_version", Text, Update, "Its version, which must be the pool's `runtime_version`."),
        optional("use_replace", Bool, Update, "Whether system disks are replaced."),
    ];
    let rolling = [
        setting("max_parallelism", Integer, "The most nodes that are changed at once."),
        setting("batch_interval", Text, "Minutes between batches of an upgrade.").check(integer_text()),
        setting("pause_policy", Text, "`FirstBatch`, `EveryBatch` or `NotPause`."),
        setting("node_names", list(Text), "The nodes to upgrade; all by default."),
    ];
    vec![
        block(
            "management",
            "What the platform does for the nodes by itself. Removing the block turns it off.",
            management,
        )
        .single()
        .computed()
        .omitted(Omitted::Unmanaged)
        .updated(Blocks::WholeWithRemovals),
        block("upgrade_policy", "What the existing nodes are to run. A change upgrades them.", upgrade)
            .single()
            .local(),
        block("rolling_policy", "How a change rolls through the existing nodes.", rolling).single().local(),
    ]
}
