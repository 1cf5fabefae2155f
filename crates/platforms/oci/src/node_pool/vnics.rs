//! The network interfaces of a pool's nodes.

use flotilla_engine::schema::*;

use crate::formats::{clearable, upper_case};
use crate::tags::{defined_tags, freeform_tags, security_attributes};

fn chosen(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, Update, description).computed()
}

pub fn attributes() -> [Attribute; 3] {
    [
        upper_case(chosen(
            "network_launch_type",
            Text,
            "How VNICs are attached: `PARAVIRTUALIZED`, `VFIO` or `E1000`.",
        )),
        block(
            "primary_vnic",
            "The first VNIC of new nodes.",
            [security_attributes("Zero Trust Packet Routing attributes of the VNIC.")],
        )
        .single()
        .computed(),
        block(
            "secondary_vnics",
            "A further VNIC of new nodes.",
            [
                chosen("display_name", Text, "The attachment's name."),
                chosen("nic_index", Integer, "The physical network card to use."),
                block("create_vnic_details", "The VNIC itself.", details()).single().required(),
            ],
        )
        .absent(Absent::Cleared),
    ]
}

fn details() -> Vec<Attribute> {
    vec![
        required("subnet_id", Text, Update, "The VNIC's subnet."),
        chosen("display_name", Text, "The VNIC's name."),
        clearable("application_resources", list(Text), "The application resources by which pods ask for this VNIC."),
        chosen("assign_ipv6ip", Bool, "Whether it gets an IPv6 address.").wire("assignIpv6Ip"),
        chosen("assign_public_ip", Bool, "Whether it gets a public address."),
        chosen("ip_count", Integer, "How many addresses it has for pods."),
        clearable("nsg_ids", set(Text), "Its network security groups."),
        chosen("skip_source_dest_check", Bool, "Whether it may forward traffic."),
        block(
            "ipv6address_ipv6subnet_cidr_pair_details",
            "Where an IPv6 address comes from.",
            [
                chosen("ipv6address", Text, "The address.").wire("ipv6Address"),
                chosen("ipv6subnet_cidr", Text, "The subnet's prefix to take it from.").wire("ipv6SubnetCidr"),
            ],
        )
        .computed()
        .wire("ipv6AddressIpv6SubnetCidrPairDetails"),
        freeform_tags("Free-form tags of the VNIC."),
        defined_tags("Defined tags of the VNIC."),
        security_attributes("Zero Trust Packet Routing attributes of the VNIC."),
    ]
}
