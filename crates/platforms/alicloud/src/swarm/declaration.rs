//! The attributes of a Swarm cluster.

use flotilla_engine::Value;
use flotilla_engine::schema::*;

use crate::naming;

pub const DEFAULT_DISK_CATEGORY: &str = "cloud_efficiency";
const DISK_CATEGORIES: &[&str] =
    &["cloud", "cloud_efficiency", "cloud_ssd", "cloud_essd", "ephemeral_ssd", "local_disk", "all"];

fn has_no_nodes(cluster: &Value) -> bool {
    cluster["node_number"].as_i64() == Some(0)
}

fn is_cidr(block: &Value) -> bool {
    block.as_str().is_some_and(|block| block.parse::<ipnet::IpNet>().is_ok())
}

pub fn attributes() -> Vec<Attribute> {
    let alphabet = matching(
        r"^[a-zA-Z0-9\x{4E00}-\x{9FA5}][a-zA-Z0-9\x{4E00}-\x{9FA5}-]*$",
        "hold only letters, digits, Chinese characters and hyphens, and not start with a hyphen",
    );
    let node = [
        computed("id", Text, "The ECS instance's id."),
        computed("name", Text, "The node's name."),
        computed("private_ip", Text, "The node's address in the VPC."),
        computed("eip", Text, "The node's elastic IP address, if it has one."),
        computed("status", Text, "The node's status, according to the master."),
    ];
    vec![
        naming::name().check(alphabet.clone().as_warning()),
        naming::name_prefix().check(alphabet.as_warning()),
        optional("node_number", Integer, Update, "The number of nodes. It can only grow.")
            .default(1)
            .check(between(0, 50))
            .wire("size"),
        setting("size", Integer, "It has no effect.").deprecated("It has no effect. Set node_number instead."),
        required("cidr_block", Text, Replace, "The containers' network, which must not overlap the vSwitch's.")
            .check(rule("be a CIDR block such as 10.0.0.0/16", is_cidr))
            .sent_to("subnet_cidr")
            .never_read(),
        // State lacks it after the import of a cluster that has no nodes to ask.
        required("instance_type", Text, ReplaceOnceSet, "The nodes' ECS instance type.")
            .check(matching(r"^ecs\.", "start with ecs.")),
        required("vswitch_id", Text, Replace, "The nodes' vSwitch."),
        required("password", Text, Replace, "The password of the nodes' root user.").sensitive().never_read(),
        optional("disk_size", Integer, Update, "GiB of each node's data disk. A change replaces a cluster with nodes.")
            .default(20)
            .check(between(20, 32768))
            .moot_when(has_no_nodes)
            .wire("data_disk_size"),
        optional("disk_category", Text, Update, "The data disks' category. A change replaces a cluster with nodes.")
            .default(DEFAULT_DISK_CATEGORY)
            .check(one_of(DISK_CATEGORIES))
            .moot_when(has_no_nodes)
            .wire("data_disk_category"),
        optional("image_id", Text, Replace, "The nodes' ECS image.").sent_to("ecs_image_id").never_read(),
        optional(
            "release_eip",
            Bool,
            Ignored("The platform acts on it only while it creates the cluster."),
            "Whether the nodes' elastic IP addresses are released once the cluster is up.",
        )
        .default(false)
        .sent_to("release_eip_flag")
        .never_read(),
        optional("need_slb", Bool, Replace, "Whether the cluster gets a load balancer.").default(true).never_read(),
        setting("is_outdated", Bool, "Looks for `instance_type` among the types that are not I/O optimized."),
        computed("vpc_id", Text, "The vSwitch's VPC."),
        computed("slb_id", Text, "The cluster's load balancer.").read_from("external_loadbalancer_id"),
        computed("security_group_id", Text, "The nodes' security group."),
        computed("agent_version", Text, "The version of the agent on the nodes."),
        computed("nodes", objects(node), "The nodes, in the master's order.").follows(&["node_number"]),
    ]
}
