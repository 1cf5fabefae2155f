//! The attributes of `spotinst_ocean_aks` and of its groups.

use flotilla_engine::Blocks;
use flotilla_engine::schema::*;

use super::custom_data;
use crate::arguments::*;

pub fn cluster() -> Vec<Attribute> {
    let aks = |name, wire, description| required(name, Text, FIXED, description).ignoring_case().wire(wire);
    let once = Ignored("It names the upload from which the cluster was first imported, and has no use afterwards.");
    let grace = optional(
        "grace_period",
        Integer,
        Update,
        "Seconds after its launch before a node is checked. Spot's default is 600.",
    );
    let strategy = [
        spot_percentage().omitted(Omitted::Means(100.into())),
        fallback_to_ondemand().default(true).wire("fallbackToOd"),
    ];
    let sizes = texts("whitelist", "The sizes to choose from, such as `standard_ds2_v2`.");
    let mut attributes = vec![
        required("name", Text, Update, "The Ocean cluster's name."),
        required(
            "acd_identifier",
            Text,
            once,
            "The name under which the connector job uploads the AKS cluster's details.",
        )
        .local(),
        optional(
            "controller_cluster_id",
            Text,
            FIXED,
            "The unique name with which the Ocean controller in the cluster reports.",
        )
        .computed(),
        aks("aks_name", "aks.name", "The AKS cluster."),
        aks("aks_resource_group_name", "aks.resourceGroupName", "The AKS cluster's resource group."),
        v1_autoscaler(),
        block("strategy", "The mix of spot and regular VMs.", strategy).single_in_practice(),
        block(
            "health",
            "Health checks of the nodes.",
            [amount(grace, 1.0, f64::INFINITY).omitted(Omitted::Means(600.into()))],
        )
        .single()
        .computed(),
        zones().computed().under("virtualNodeGroupTemplate"),
        block("vm_sizes", "The VM sizes of the nodes.", [sizes])
            .single_in_practice()
            .omitted(Omitted::Unmanaged)
            .under("virtualNodeGroupTemplate"),
    ];
    attributes.extend(launch().map(|attribute| attribute.under("virtualNodeGroupTemplate.launchSpecification")));
    attributes
}

fn zones() -> Attribute {
    texts("zones", "The zones in which nodes may run.").unordered()
}

fn max_pods() -> Attribute {
    optional("max_pods", Integer, Update, "The most pods on one node.")
        .blank(0)
        .check(between(10, 250))
        .encoded(crate::arguments::encode_amount)
}

fn tags() -> Attribute {
    let members = [text("key", "The tag's name.").wire("tagKey"), text("value", "The tag's value.").wire("tagValue")];
    block("tag", "An Azure tag of the nodes.", members).as_set().check(at_most_entries(10)).wire("tags")
}

fn os_disk(more: Option<Attribute>) -> Attribute {
    let size = required("size_gb", Integer, Update, "The disk's size.").check(between(1, 1023)).wire("sizeGB");
    let kind = text("type", "`Standard_LRS`, `StandardSSD_LRS` or `Premium_LRS`.").check(known(&[
        "Standard_LRS",
        "StandardSSD_LRS",
        "Premium_LRS",
    ]));
    block("os_disk", "The system disk of the nodes.", Vec::from_iter([size, kind].into_iter().chain(more))).single()
}

/// Text that keeps the AKS cluster's value unless it is given.
fn imported(name: &'static str, description: &'static str) -> Attribute {
    text(name, description).computed()
}

fn v1_autoscaler() -> Attribute {
    let limit = |name, description| amount(optional(name, Integer, Update, description), 1.0, f64::INFINITY);
    let scale_down = optional("max_scale_down_percentage", Number, Update, "The share of nodes that may go at once.");
    let percentage =
        optional("percentage", Integer, Update, "Its size, as a percentage of what the workloads request.");
    autoscaler(
        [
            limit("max_vcpu", "The most vCPUs in all.").wire("maxVCpu"),
            limit("max_memory_gib", "The most memory in all.").computed(),
        ],
        amount(scale_down, 0.1, 100.0).computed(),
        [
            flag("is_enabled", "Whether automatic headroom is kept.").computed(),
            percentage.check(between(0, 100)).computed(),
        ],
        vec![autoscale_is_enabled().computed()],
    )
}

fn launch() -> [Attribute; 12] {
    let marketplace = [
        imported("publisher", "The image's publisher."),
        imported("offer", "The image's offer."),
        imported("sku", "The image's SKU."),
        imported("version", "The image's version, or `latest`."),
    ];
    let marketplace =
        block("marketplace", "An image from the Azure Marketplace.", marketplace).single_in_practice().computed();
    let identity = [
        required("name", Text, Update, "The identity's name."),
        required("resource_group_name", Text, Update, "The identity's resource group."),
    ];
    let extension = [
        imported("name", "The extension's name, by which it is matched with those of the AKS cluster.").ignoring_case(),
        imported("type", "The extension's type.").ignoring_case(),
        imported("publisher", "The extension's publisher.").ignoring_case(),
        imported("api_version", "The version of its handler."),
        flag("minor_version_auto_upgrade", "Whether newer minor versions are taken.").computed(),
    ];
    let balancer = [
        imported("name", "The load balancer's name."),
        imported("type", "`loadBalancer`.").check(known(&["loadBalancer"])),
        imported("resource_group_name", "The load balancer's resource group."),
        imported("load_balancer_sku", "`Standard` or `Basic`.").check(known(&["Standard", "Basic"])),
        texts("backend_pool_names", "The backend pools that nodes join.").computed(),
    ];
    [
        required("ssh_public_key", Text, Update, "The key that may log in to the nodes.")
            .wire("login.sshPublicKey")
            .absent(Absent::Untold),
        imported("user_name", "The administrator's name on the nodes.").wire("login.userName"),
        optional("resource_group_name", Text, FIXED, "The resource group of the nodes.").computed().ignoring_case(),
        custom_data::attribute(),
        max_pods().omitted(Omitted::Unmanaged),
        tags().omitted(Omitted::Unmanaged),
        os_disk(None).omitted(Omitted::Unmanaged),
        block("managed_service_identity", "A managed identity of the nodes.", identity)
            .as_set()
            .wire("managedServiceIdentities")
            .omitted(Omitted::Unmanaged),
        block("image", "The image of the nodes.", [marketplace]).single_in_practice().computed(),
        block("extension", "A VM extension, besides those of the AKS cluster.", extension)
            .as_set()
            .computed()
            .wire("extensions"),
        block("load_balancer", "A load balancer, in place of those of the AKS cluster.", balancer)
            .as_set()
            .computed()
            .wire("loadBalancersConfig.loadBalancers"),
        network(),
    ]
}

fn network() -> Attribute {
    let security_group = [
        imported("name", "The security group's name."),
        imported("resource_group_name", "The security group's resource group."),
    ];
    let address = [
        imported("name", "The configuration's name."),
        imported("private_ip_version", "`IPv6`, or the default `IPv4`.")
            .check(known(&["IPv4", "IPv6"]))
            .wire("privateIpAddressVersion"),
    ];
    let interface = [
        imported("subnet_name", "The interface's subnet."),
        flag("is_primary", "Whether it is the primary interface, of which there must be one.").computed(),
        flag("assign_public_ip", "Whether it gets a public address.").computed(),
        block("security_group", "The interface's network security group.", security_group).single().computed(),
        block("additional_ip_config", "A further private address.", address)
            .as_set()
            .wire("additionalIpConfigurations"),
    ];
    let members = [
        imported("virtual_network_name", "The virtual network."),
        imported("resource_group_name", "The virtual network's resource group."),
        block("network_interface", "A network interface, in place of those of the AKS cluster.", interface)
            .as_set()
            .computed()
            .wire("networkInterfaces"),
    ];
    // Interfaces hold settings that have no argument, so they are sent only when they change.
    block("network", "The network of the nodes.", members).single().computed().updated(Blocks::ChangedMembers)
}

pub fn group() -> Vec<Attribute> {
    let label = [required("key", Text, Update, "The label's key."), text("value", "The label's value.")];
    let limit = optional("max_instance_count", Integer, Update, "The most nodes. 0 means no limit.");
    let count = required("num_of_units", Integer, Update, "How many units are kept.");
    let headroom = headrooms(
        "autoscale_headroom",
        |name, description| optional(name, Integer, Update, description).blank(0),
        count,
    );
    let ephemeral =
        switch("utilize_ephemeral_storage", "Whether the VM's local storage is used where it is large enough.");
    vec![
        required("name", Text, Update, "The group's name."),
        ocean_id(),
        zones(),
        block("label", "A Kubernetes label of the nodes.", label).as_set().encoded(with_empty_strings).wire("labels"),
        taints("taint").wire("taints"),
        block("resource_limits", "The most that the group may grow to.", [amount(limit, 1.0, f64::INFINITY)])
            .single_in_practice(),
        block(
            "autoscale",
            "Spare capacity of the group.",
            [auto_headroom_percentage(), headroom.check(at_most_entries(30)).wire("headrooms")],
        )
        .single_in_practice()
        .wire("autoScale"),
        block(
            "launch_specification",
            "Where the group's nodes differ from the cluster's.",
            [max_pods(), os_disk(Some(ephemeral)), tags()],
        )
        .single_in_practice(),
    ]
}
