//! The arguments from the time when a cluster had workers of its own. Old state still holds them.

use flotilla_engine::schema::*;

const DESCRIPTION: &str = "No longer in use.";
const ADVICE: &str = "Workers are set up with alicloud_cs_kubernetes_node_pool, add-ons with addons, and access with \
    alicloud_cs_cluster_credential.";

/// Whatever state holds for it is no difference.
fn retire(attribute: Attribute) -> Attribute {
    attribute.removed(ADVICE).moot_when(|_| true)
}

fn several(shape: Shape, names: &'static str) -> Vec<Attribute> {
    names.split_whitespace().map(|name| setting(name, shape.clone(), DESCRIPTION)).collect()
}

pub fn attributes() -> Vec<Attribute> {
    let once_computed = [
        several(Text, "availability_zone node_port_range platform worker_instance_charge_type worker_period_unit"),
        several(Integer, "worker_auto_renew_period worker_disk_size worker_period"),
        several(Bool, "install_cloud_monitor"),
    ];
    let disk = "auto_snapshot_policy_id category device encrypted kms_key_id name performance_level size snapshot_id";
    let node = ["id", "name", "private_ip"].map(|name| computed(name, Text, DESCRIPTION));
    let all = [
        several(Text, "cluster_network_type cpu_policy image_id key_name kms_encrypted_password kube_config"),
        several(Text, "node_name_mode os_type user_data worker_data_disk_category worker_disk_category"),
        several(Text, "worker_disk_performance_level worker_disk_snapshot_policy_id worker_instance_type"),
        several(Bool, "enable_ssh exclude_autoscaler_nodes force_update worker_auto_renew"),
        several(Integer, "worker_data_disk_size worker_number"),
        several(list(Text), "rds_instances worker_instance_types"),
        several(list(Integer), "worker_numbers"),
        several(map(Text), "kms_encryption_context runtime"),
        once_computed.concat().into_iter().map(Attribute::computed).collect(),
        vec![
            setting("password", Text, DESCRIPTION).sensitive(),
            block(
                "log_config",
                DESCRIPTION,
                [setting("project", Text, DESCRIPTION), setting("type", Text, DESCRIPTION).required()],
            )
            .single(),
            block("taints", DESCRIPTION, several(Text, "effect key value")),
            block("worker_data_disks", DESCRIPTION, several(Text, disk)),
            block("worker_nodes", DESCRIPTION, node),
        ],
    ];
    all.concat().into_iter().map(retire).collect()
}
