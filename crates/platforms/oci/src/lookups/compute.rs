//! The images, subnets and services of Oracle's core API, which configurations look up for their clusters.

use flotilla_engine::schema::*;

use super::Source;
use super::source::{argument, compartment, text};
use crate::endpoints::{COMPUTE, NETWORK};
use crate::formats::time;
use crate::tags::{defined_tags, freeform_tags};

pub fn all() -> Vec<Source> {
    vec![images(), subnet(), services()]
}

fn flag(name: &'static str, description: &'static str) -> Attribute {
    computed(name, Bool, description)
}

/// What an image and a subnet both have.
fn standard_results() -> Vec<Attribute> {
    vec![
        text("compartment_id", "The compartment that holds it."),
        text("display_name", "Its name."),
        text("state", "Its lifecycle state, such as `AVAILABLE`.").wire("lifecycleState"),
        time("time_created", "When it was created."),
        freeform_tags("Its free-form tags.").into_result(),
        defined_tags("Its defined tags.").into_result(),
    ]
}

fn images() -> Source {
    Source::new("oci_core_images", "images", "The platform images, and a compartment's own.", "images")
        .at(COMPUTE)
        .with([
            compartment("The compartment whose own images are listed too."),
            argument("display_name", "Lists only images with this name."),
            argument("operating_system", "Lists only images of this system, such as `Oracle Linux`."),
            argument("operating_system_version", "Lists only images of this version, such as `8`."),
            argument("shape", "Lists only images that run on this shape."),
            argument("state", "Lists only images in this lifecycle state."),
            argument("sort_by", "`TIMECREATED` or `DISPLAYNAME`.").check(one_of(&["TIMECREATED", "DISPLAYNAME"])),
            argument("sort_order", "`ASC` or `DESC`.").check(one_of(&["ASC", "DESC"])),
        ])
        .renaming(&[("state", "lifecycleState")])
        .giving_list("images", [image(), standard_results()].concat())
}

fn image() -> Vec<Attribute> {
    const ONLY_FOR_IMPORTS: &str = "Always empty: it is an argument of an image's creation, which no reply holds.";
    let agent = objects([
        flag("is_management_supported", "Whether the agent can run management plugins."),
        flag("is_monitoring_supported", "Whether the agent can gather metrics."),
    ]);
    let launch = objects([
        text("boot_volume_type", "How the boot volume is attached."),
        text("firmware", "`BIOS` or `UEFI_64`."),
        text("network_type", "How the network card is emulated."),
        text("remote_data_volume_type", "How other volumes are attached."),
        flag("is_consistent_volume_naming_enabled", "Whether volumes keep their device names."),
        flag("is_pv_encryption_in_transit_enabled", "Whether traffic to volumes is encrypted."),
    ]);
    let source = [
        "bucket_name",
        "namespace_name",
        "object_name",
        "operating_system",
        "operating_system_version",
        "source_image_type",
        "source_type",
        "source_uri",
    ];
    vec![
        text("id", "The image's id."),
        text("operating_system", "Its operating system."),
        text("operating_system_version", "The version of that."),
        text("base_image_id", "The image that it was made from."),
        text("billable_size_in_gbs", "The size that is charged for."),
        text("size_in_mbs", "The size of its boot volume.").wire("sizeInMBs"),
        text("launch_mode", "How instances are launched from it."),
        text("listing_type", "Whether it is a community image."),
        flag("create_image_allowed", "Whether images may be made from its instances."),
        computed("agent_features", agent, "What Oracle's agent can do on it.").single(),
        computed("launch_options", launch, "The details of its launch mode.").single(),
        text("instance_id", ONLY_FOR_IMPORTS),
        computed("image_source_details", objects(source.map(|name| text(name, ONLY_FOR_IMPORTS))), ONLY_FOR_IMPORTS),
    ]
}

fn subnet() -> Source {
    let results = vec![
        text("vcn_id", "Its network."),
        text("availability_domain", "Its availability domain. A regional subnet has none."),
        text("cidr_block", "Its first IPv4 range."),
        computed("ipv4cidr_blocks", list(Text), "Its IPv4 ranges.").wire("ipv4CidrBlocks"),
        text("ipv6cidr_block", "Its first IPv6 prefix.").wire("ipv6CidrBlock"),
        computed("ipv6cidr_blocks", list(Text), "Its IPv6 prefixes.").wire("ipv6CidrBlocks"),
        text("ipv6virtual_router_ip", "The IPv6 address of its router.").wire("ipv6VirtualRouterIp"),
        text("virtual_router_ip", "The IPv4 address of its router."),
        text("virtual_router_mac", "The MAC address of its router."),
        text("dhcp_options_id", "Its DHCP options."),
        text("route_table_id", "Its route table."),
        computed("security_list_ids", list(Text), "Its security lists."),
        text("dns_label", "Its part of its hosts' names."),
        text("subnet_domain_name", "Its whole domain name."),
        flag("prohibit_internet_ingress", "Whether traffic from the internet is refused."),
        flag("prohibit_public_ip_on_vnic", "Whether it is a private subnet."),
    ];
    Source::new("oci_core_subnet", "subnet", "One subnet.", "subnets/{subnet_id}")
        .at(NETWORK)
        .with([argument("subnet_id", "The subnet's id.").required()])
        .giving_object([results, standard_results()].concat())
}

fn services() -> Source {
    Source::new("oci_core_services", "services", "The services that a service gateway can reach.", "services")
        .at(NETWORK)
        .giving_list(
            "services",
            [
                text("id", "The service's id."),
                text("name", "Its name."),
                text("description", "What it covers."),
                text("cidr_block", "The label that route and security rules take in place of a range."),
            ],
        )
}
