//! The attributes that several types share.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Review, Value};

/// The fields that a cluster's record and its list item have in common.
pub fn of_cluster() -> Vec<Attribute> {
    vec![
        computed("account_id", Integer, "The account that owns the cluster."),
        computed("account_name", Text, "The name of that account."),
        computed("rg_name", Text, "The name of the resource group."),
        computed("bservice_id", Integer, "The basic service that holds the cluster's virtual machines."),
        computed("lb_id", Integer, "The load balancer; 0 if there is none."),
        computed("status", Text, "Such as `ENABLED`, `DISABLED` or `DELETED`."),
        computed("tech_status", Text, "`STARTED` or `STOPPED`."),
        computed("created_by", Text, "Who created the cluster."),
        computed("created_time", Integer, "When it was created, in Unix seconds."),
        computed("updated_by", Text, "Who last changed it."),
        computed("updated_time", Integer, "When it was last changed, in Unix seconds; 0 if never."),
        computed("deleted_by", Text, "Who deleted it."),
        computed("deleted_time", Integer, "When it was deleted, in Unix seconds; 0 if it was not."),
    ]
}

/// What `Cluster::survey` tells beyond [`of_cluster`].
pub fn of_survey() -> Vec<Attribute> {
    let entries = |name, description| {
        let members = [
            computed("explicit", Bool, "Whether the right was granted here rather than inherited."),
            computed("guid", Text, "The entry's global id."),
            computed("right", Text, "The letters of the rights, such as `ARCXDU`."),
            computed("status", Text, "The entry's status."),
            computed("type", Text, "`U` for a user and `G` for a group."),
            computed("user_group_id", Text, "The user or the group."),
        ];
        computed(name, objects(members), description)
    };
    let acl = vec![
        entries("account_acl", "Rights on the account."),
        entries("k8s_acl", "Rights on the cluster.").read_from("k8sAcl"),
        entries("rg_acl", "Rights on the resource group."),
    ];
    let own = [
        computed("k8s_ci_name", Text, "The name of the catalogue item.").read_from("k8ciName"),
        computed("acl", Shape::Object(acl), "Who may do what.").read_from("ACL"),
        computed("lb_ip", Text, "The load balancer's external address; with two nodes, the one that they share.")
            .read_from("balancer.address"),
        computed("kubeconfig", Text, "The administrator's kubeconfig. It is read only while the cluster runs.")
            .sensitive(),
    ];
    [of_cluster(), own.into()].concat()
}

/// The fields of a node in a cluster's record, with its id under this name.
pub fn of_node(id: &'static str) -> Vec<Attribute> {
    vec![
        computed(id, Integer, "The id of the node's virtual machine.").read_from("id"),
        computed("name", Text, "The node's name."),
        computed("status", Text, "Such as `ENABLED`."),
        computed("tech_status", Text, "Such as `STARTED`."),
    ]
}

/// The nodes, whose statuses an update of these arguments changes.
pub fn detailed_info(switches: &'static [&'static str]) -> Attribute {
    let interface = [computed("def_gw", Text, "The default gateway."), computed("ip_address", Text, "The address.")];
    let addresses = [
        computed("natable_vins_ip", Text, "The node's address on the private network."),
        computed("natable_vins_network", Text, "The private network's range."),
        computed("interfaces", objects(interface), "The node's network interfaces."),
    ];
    let with_causes = |member: Attribute| match member.name {
        // Whatever the update, the cluster may have been started in the same apply.
        "status" if switches == ANY_UPDATE => member.follows(switches).ends_as("ENABLED"),
        "tech_status" if switches == ANY_UPDATE => member.follows(switches).ends_as("STARTED"),
        "status" | "tech_status" => member.follows(switches),
        _ => member,
    };
    let members: Vec<_> = of_node("compute_id").into_iter().map(with_causes).chain(addresses).collect();
    computed("detailed_info", objects(members), "The nodes.")
}

/// What a group of masters and a group of workers have in common.
pub fn of_group() -> Vec<Attribute> {
    vec![
        computed("name", Text, "The group's name."),
        computed("num", Integer, "The number of nodes."),
        computed("cpu", Integer, "Each node's processors."),
        computed("ram", Integer, "Each node's memory, in MB."),
        computed("disk", Integer, "Each node's boot disk, in GB."),
        detailed_info(&[]),
    ]
}

pub fn of_worker_group() -> Vec<Attribute> {
    let own = [
        computed("guid", Text, "The group's global id."),
        computed("labels", list(Text), "The nodes' labels, each `key=value`."),
        computed("taints", list(Text), "The nodes' taints, each `key=value:Effect`."),
        computed("annotations", list(Text), "The nodes' annotations, each `key=value`."),
    ];
    [of_group(), own.into()].concat()
}

pub fn last_updated() -> Attribute {
    computed("last_updated", Text, "When an apply last changed it, by this machine's clock.")
        .never_read()
        .follows(ANY_UPDATE)
}

/// Sets [`last_updated`], in the form of RFC 850 as the vendor's provider does.
pub fn stamp(context: &Context) {
    context.store("last_updated", jiff::Timestamp::now().strftime("%A, %d-%b-%y %H:%M:%S UTC").to_string());
}

pub fn chipset(effect: Effect) -> Attribute {
    optional("chipset", Text, effect, "The nodes' chipset: `i440fx` or `Q35`. Older platforms do not take it.")
        .check(one_of_any_case(&["i440fx", "Q35"]).as_warning())
        .never_read()
}

pub fn no_null_item() -> Check {
    rule("hold no null item", |list| !list.items().iter().any(Value::is_null)).of_whole()
}

/// Whether the argument is 0, which leaves the choice to the platform.
pub fn is_zero(values: &Value, name: &str) -> bool {
    values[name].as_i64() == Some(0)
}

/// Says that going from a value to 0 has no effect. State that Flotilla did not write may hold the platform's choice.
pub fn warn_if_zeroed(plan: &mut Review<'_>, name: &str) {
    let held = plan.prior[name].as_i64().unwrap_or_default();
    if held != 0 && is_zero(plan.config, name) && plan.is_own() && plan.is_in_place() {
        let detail = format!("It stays {held}. The platform chooses only when it creates the object.");
        plan.warn(name, format!("{name} = 0 does not change it"), detail);
    }
}
