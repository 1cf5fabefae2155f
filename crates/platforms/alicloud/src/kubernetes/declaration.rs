//! The attributes of a managed cluster.

use flotilla_engine::documents::text;
use flotilla_engine::schema::*;
use flotilla_engine::{Blocks, Json, Value};

use super::removed;
use crate::{blanks, naming, tags};

pub const BASIC_SPEC: &str = "ack.standard";
const SPECS: &[&str] = &[BASIC_SPEC, "ack.pro.small", "ack.pro.xlarge", "ack.pro.2xlarge", "ack.pro.4xlarge"];
const BALANCER_SPECS: &[&str] =
    &["slb.s1.small", "slb.s2.small", "slb.s2.medium", "slb.s3.small", "slb.s3.medium", "slb.s3.large"];
const ENDPOINT_CHANGES: &[&str] = &["control_plane_endpoints_config.load_balancers_config"];
const AT_CREATION: Effect = Ignored("The platform takes it only when it creates a cluster.");

pub fn attributes() -> Vec<Attribute> {
    let all = [general(), network(), security(), operations(), provider_only(), results(), removed::attributes()];
    blanks::as_zeros(&all.concat(), &["encryption_provider_key", "control_plane_log_components"])
}

/// Sent by a create, and never reported.
fn initial(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, AT_CREATION, description).never_read()
}

/// The platform chooses it unless it is given.
fn chosen(name: &'static str, shape: Shape, effect: Effect, description: &'static str) -> Attribute {
    optional(name, shape, effect, description).computed()
}

pub fn comma_separated(value: &Value) -> Vec<&str> {
    value.as_str().unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
}

fn same_items(a: &Value, b: &Value) -> bool {
    let (a, b) = (comma_separated(a), comma_separated(b));
    a.iter().all(|item| b.contains(item)) && b.iter().all(|item| a.contains(item))
}

fn general() -> Vec<Attribute> {
    let by_addon_resource = Ignored("It only installs add-ons with a new cluster. Use alicloud_cs_kubernetes_addon.");
    let addon = [
        optional("name", Text, by_addon_resource, "The add-on's name."),
        optional("config", Text, by_addon_resource, "Its settings, in JSON.").blank_as_zero(),
        optional("version", Text, by_addon_resource, "Its version.").blank_as_zero(),
        optional("disabled", Bool, by_addon_resource, "Leaves out an add-on that is installed by default.")
            .default(false),
    ];
    vec![
        naming::name(),
        naming::name_prefix(),
        chosen("profile", Text, ReplaceOnceSet, "`Default`, `Edge`, `Serverless` or `Acs`.")
            .omitted(Omitted::Means("Default".into())),
        chosen("version", Text, Update, "The Kubernetes version. A change upgrades the cluster.")
            .moves_by_itself(|cluster| {
                cluster.at("operation_policy.cluster_auto_upgrade.enabled").as_bool() == Some(true)
            })
            .sent_to("kubernetes_version")
            .read_from("current_version"),
        chosen("cluster_spec", Text, Update, "The edition. There is no way back from a Pro edition to `ack.standard`.")
            .check(one_of(SPECS)),
        chosen("resource_group_id", Text, Update, "The resource group."),
        chosen("timezone", Text, Update, "The time zone, such as `Asia/Shanghai`."),
        tags::attribute("The cluster's tags."),
        block("addons", "Add-ons to install with the cluster.", addon).never_read(),
        block(
            "auto_mode",
            "Auto Mode, in which the platform manages the nodes.",
            [optional("enabled", Bool, Replace, "Whether it is on.").wire("enable")],
        )
        .single()
        .computed(),
    ]
}

fn network() -> Vec<Attribute> {
    let vswitch = || matching("^vsw-[a-z0-9]*$", "be a vSwitch's id, such as vsw-abc123");
    let balancer = [
        chosen("load_balancer_id", Text, Update, "The load balancer's id."),
        chosen("endpoint_type", Text, Update, "`private` or `public`."),
        computed("endpoint", Text, "The address that it serves."),
    ];
    let dns = [
        chosen("bind_vpcs", list(Text), Update, "The VPCs in which the name resolves.")
            .omitted(Omitted::Unmanaged)
            .unordered(),
        chosen("enabled", Bool, Update, "Whether the API server has an internal name.").omitted(Omitted::Nothing),
    ];
    let endpoints = [
        block("load_balancers_config", "The load balancers in front of the API server.", balancer).computed(),
        block("internal_dns_config", "The API server's internal name.", dns).single().computed(),
    ];
    vec![
        chosen("vswitch_ids", list(Text), Update, "The control plane's vSwitches.")
            .items(1, 5)
            .check(vswitch())
            .unordered(),
        initial("worker_vswitch_ids", list(Text), "The older name of `vswitch_ids`, which cannot be changed.")
            .check(vswitch())
            .sent_to("vswitch_ids")
            .deprecated("Use vswitch_ids."),
        initial("zone_ids", list(Text), "Zones in which the platform makes a VPC and vSwitches.").items(1, 5),
        initial("pod_vswitch_ids", list(Text), "The pods' vSwitches, for the `terway-eniip` add-on.").check(vswitch()),
        chosen("pod_cidr", Text, ReplaceOnceSet, "The pods' network, for the `flannel` add-on.").wire("container_cidr"),
        chosen("service_cidr", Text, ReplaceOnceSet, "The services' network."),
        // Those with a default are unset only where an import could not learn them.
        optional("node_cidr_mask", Integer, ReplaceOnceSet, "The prefix length of each node's share of `pod_cidr`.")
            .default(24)
            .blank(0)
            .check(between(24, 28))
            .encoded(|mask| mask.as_i64().map(|mask| mask.to_string()).into()),
        optional("proxy_mode", Text, ReplaceOnceSet, "The mode of kube-proxy.")
            .default("ipvs")
            .check(one_of(&["iptables", "ipvs", "nftables"])),
        chosen("ip_stack", Text, ReplaceOnceSet, "`ipv4` or `dual`.")
            .omitted(Omitted::Means("ipv4".into()))
            .check(one_of(&["ipv4", "dual"])),
        optional("cluster_domain", Text, ReplaceOnceSet, "The cluster's DNS domain.").default("cluster.local"),
        initial("new_nat_gateway", Bool, "Whether the VPC gets a NAT gateway.").default(true).sent_to("snat_entry"),
        optional("slb_internet_enabled", Bool, AT_CREATION, "Whether the API server gets a public address.")
            .default(true)
            .sent_to("endpoint_public_access"),
        initial("load_balancer_spec", Text, "The size of the API server's load balancer.")
            .computed()
            .check(one_of(BALANCER_SPECS))
            .deprecated("Load balancers are now billed by use. Remove it."),
        block("control_plane_endpoints_config", "How the API server is reached.", endpoints)
            .single()
            .computed()
            .updated(Blocks::WholeWithRemovals),
    ]
}

fn security() -> Vec<Attribute> {
    fn joined(audiences: &Value) -> Json {
        audiences.items().iter().filter_map(Value::text).collect::<Vec<_>>().join(",").into()
    }
    fn with_commas(names: &Json) -> Option<Json> {
        Some(names.as_array()?.iter().filter_map(text).collect::<Vec<_>>().join(",").into())
    }
    vec![
        chosen("security_group_id", Text, Update, "The control plane's security group."),
        initial("is_enterprise_security_group", Bool, "Whether the platform makes an advanced security group.")
            .computed()
            .conflicts_with(&["security_group_id"]),
        chosen("deletion_protection", Bool, Update, "Whether the platform refuses to delete the cluster."),
        optional("service_account_issuer", Text, Replace, "The issuer of service account tokens.").never_read(),
        optional("api_audiences", list(Text), Replace, "The audiences of those tokens.").encoded(joined).never_read(),
        optional("custom_san", Text, Update, "Further names in the API server's certificate, joined with commas.")
            .same_when(same_items)
            .read_from("meta_data.ExtraCertSAN")
            .decoded(with_commas)
            .absent(Absent::Cleared),
        initial("user_ca", Text, "The path of a certificate authority of your own, or its PEM text.").not_in_body(),
        optional(
            "enable_rrsa",
            Bool,
            Update,
            "Whether service accounts can assume RAM roles. It cannot be turned off.",
        )
        .read_from("rrsa.enabled"),
        optional("encryption_provider_key", Text, Update, "The KMS key with which secrets are encrypted.")
            .moot_when(|cluster| cluster["disable_encryption"].as_bool() == Some(true))
            .read_from("meta_data.Capabilities.EncryptionKMSKeyId"),
        chosen("disable_encryption", Bool, Update, "Turns the encryption of secrets off.")
            .not_in_body()
            .read_from("meta_data.Capabilities.DisableEncryption")
            .follows(&["encryption_provider_key"])
            .ends_as(false),
    ]
}

fn operations() -> Vec<Attribute> {
    fn instant(value: &Value) -> Option<jiff::Timestamp> {
        value.as_str()?.parse().ok()
    }
    let window = [
        chosen("enable", Bool, Update, "Whether there is a window."),
        chosen("maintenance_time", Text, Update, "When it begins, in RFC 3339.")
            .same_when(|a, b| instant(a).is_some() && instant(a) == instant(b)),
        chosen("duration", Text, Update, "How long it lasts, such as `3h`."),
        chosen("weekly_period", Text, Update, "Names of days, joined with commas.").same_when(same_items),
    ];
    let auto_upgrade = [
        optional("enabled", Bool, Update, "Whether the platform upgrades the cluster."),
        optional("channel", Text, Update, "`patch`, `stable` or `rapid`."),
    ];
    let audit = [
        chosen("enabled", Bool, Update, "Whether it is kept.").omitted(Omitted::Nothing).read_from("audit_enabled"),
        chosen("sls_project_name", Text, Update, "The Log Service project."),
    ];
    vec![
        block("maintenance_window", "When the platform may do maintenance.", window)
            .single()
            .computed()
            .omitted(Omitted::Unmanaged)
            .updated(Blocks::WholeWithRemovals),
        block(
            "operation_policy",
            "What the platform does by itself.",
            [block("cluster_auto_upgrade", "Automatic upgrades.", auto_upgrade).single()],
        )
        .single()
        .computed()
        .omitted(Omitted::Unmanaged)
        .updated(Blocks::WholeWithRemovals),
        optional("control_plane_log_components", list(Text), Update, "The components whose logs are collected.")
            .unordered()
            .sent_to("controlplane_log_components")
            .read_from("control_plane_log.components")
            .absent(Absent::Cleared),
        chosen("control_plane_log_ttl", Text, Update, "Days for which those logs are kept; 30 by default.")
            .check(integer_text())
            .sent_to("controlplane_log_ttl")
            .read_from("control_plane_log.log_ttl"),
        chosen("control_plane_log_project", Text, Update, "The Log Service project for those logs.")
            .sent_to("controlplane_log_project")
            .read_from("control_plane_log.log_project"),
        block("audit_log_config", "The API server's audit log.", audit).single().computed(),
    ]
}

fn provider_only() -> Vec<Attribute> {
    let key_file = |name, description| {
        setting(name, Text, description)
            .deprecated("Use alicloud_cs_cluster_credential, best as an ephemeral resource.")
    };
    let delete_option = [
        setting("resource_type", Text, "The kind of resource.").check(one_of(&[
            "SLB",
            "ALB",
            "SLS_Data",
            "SLS_ControlPlane",
            "PrivateZone",
        ])),
        setting("delete_mode", Text, "`delete` or `retain`.").check(one_of(&["delete", "retain"])),
    ];
    vec![
        block(
            "upgrade_policy",
            "How a change of `version` is carried out.",
            [setting("control_plane_only", Bool, "Leaves the nodes as they are.")],
        )
        .single()
        .local(),
        setting("retain_resources", list(Text), "The ids of resources that outlive the cluster."),
        block("delete_options", "What becomes of the cluster's resources when it is deleted.", delete_option).local(),
        key_file("client_cert", "A private file to write the client certificate to, in base64."),
        key_file("client_key", "A private file to write the client key to, in base64."),
        key_file("cluster_ca_cert", "A private file to write the cluster's certificate to, in base64."),
        setting("skip_set_certificate_authority", Bool, "Keeps the certificates and the key out of state."),
    ]
}

fn results() -> Vec<Attribute> {
    let rrsa = [
        computed("enabled", Bool, "Whether it is on."),
        computed("rrsa_oidc_issuer_url", Text, "The issuer of the tokens."),
        computed("ram_oidc_provider_name", Text, "The name of the RAM identity provider."),
        computed("ram_oidc_provider_arn", Text, "The ARN of the RAM identity provider."),
    ];
    vec![
        computed("vpc_id", Text, "The cluster's VPC."),
        computed("worker_ram_role_name", Text, "The nodes' RAM role."),
        computed("connections", map(Text), "The API server's URLs and public address, and the services' domain.")
            .follows(ENDPOINT_CHANGES),
        computed("slb_internet", Text, "The API server's public address.").blank_as_zero().follows(ENDPOINT_CHANGES),
        computed("slb_intranet", Text, "The API server's address in the VPC.")
            .blank_as_zero()
            .follows(ENDPOINT_CHANGES),
        computed("slb_id", Text, "The API server's load balancer.").blank_as_zero().follows(ENDPOINT_CHANGES),
        computed("nat_gateway_id", Text, "The VPC's first NAT gateway.").blank_as_zero(),
        computed("rrsa_metadata", objects(rrsa), "What RAM roles for service accounts need.")
            .read_from("rrsa")
            .follows(&["enable_rrsa"]),
        computed("certificate_authority", map(Text), "`cluster_cert`, `client_cert` and `client_key`, in base64.")
            .sensitive()
            .deprecated("Use alicloud_cs_cluster_credential."),
    ]
}
