//! The attributes of `dynamix_k8s_cp`.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value};

use super::sysctl;
use crate::results::{self, is_zero};

/// For what the vendor's providers are not known to rebuild a cluster for.
const FIXED: Effect = Refuse("The platform takes it only when it creates a cluster.");

pub fn attributes() -> Vec<Attribute> {
    [identity(), masters(), networks(), kubeadm(), switches(), own_results(), shared_results()].concat()
}

fn identity() -> Vec<Attribute> {
    vec![
        required("name", Text, Update, "The cluster's name.").check(rule("not be empty", |name| name.text().is_some())),
        optional("desc", Text, Update, "A description."),
        required("rg_id", Integer, Replace, "The resource group.").check(at_least(1)),
        required("k8sci_id", Integer, Replace, "The catalogue item, which sets the version of Kubernetes.")
            .check(at_least(1))
            .sent_to("k8ciId")
            .read_from("ciId"),
    ]
}

fn masters() -> Vec<Attribute> {
    let size = |name, effect, sent, description| optional(name, Integer, effect, description).computed().sent_to(sent);
    vec![
        size("num", Update, "masterNum", "The number of masters, 1 or 3. It can be lowered, but never raised.")
            .check(at_least(1))
            .check(rule("be 1 or 3", |num| matches!(num.as_i64(), Some(1 | 3))).as_warning()),
        size("cpu", Replace, "masterCpu", "Each master's processors.").check(at_least(1)),
        size("ram", Replace, "masterRam", "Each master's memory, in MB.").check(at_least(1)),
        size("disk", Replace, "masterDisk", "Each master's boot disk, in GB; 0 for the size of the image.")
            .check(at_least(0))
            .moot_when(|values| is_zero(values, "disk")),
        optional("sep_id", Integer, FIXED, "The storage endpoint of the masters' disks; by default the image's.")
            .sent_to("masterSepId")
            .never_read(),
        optional("sep_pool", Text, FIXED, "The pool on that storage endpoint.").sent_to("masterSepPool").never_read(),
        results::chipset(FIXED),
    ]
}

fn networks() -> Vec<Attribute> {
    let network =
        |name, effect, description| optional(name, Integer, effect, description).computed().check(at_least(0));
    vec![
        required("network_plugin", Text, FIXED, "`flannel`, `calico` or `weawenet`, if the catalogue item offers it.")
            .check(one_of_any_case(&["flannel", "calico", "weawenet"]).as_warning())
            .ignoring_case(),
        network("extnet_id", Replace, "The external network; with 0, the platform picks one.")
            .moot_when(|values| is_zero(values, "extnet_id")),
        network("vins_id", FIXED, "The private network; with 0, the platform makes one.")
            .moot_when(|values| is_zero(values, "vins_id")),
        optional("extnet_only", Bool, FIXED, "Whether to use the external network alone.").never_read(),
        optional("with_lb", Bool, FIXED, "Whether the cluster has a load balancer; true by default.")
            .omitted(Omitted::Means(true.into()))
            .not_in_body(),
        optional("ha_mode", Bool, FIXED, "Whether the load balancer has two nodes.")
            .not_in_body()
            .read_from("balancer.HAmode"),
        sysctl::declare(),
    ]
}

fn kubeadm() -> Vec<Attribute> {
    fn parse(text: &Value) -> Option<Json> {
        serde_json::from_str(text.as_str()?).ok()
    }
    let configuration = |name, sent, description| {
        optional(name, Text, FIXED, description)
            .check(rule("be JSON", |text| parse(text).is_some()).as_warning())
            .same_when(|a, b| parse(a).is_some() && parse(a) == parse(b))
            .sent_to(sent)
            .never_read()
    };
    vec![
        configuration(
            "init_config",
            "initConfiguration",
            "kubeadm's `InitConfiguration`, as JSON. It can hold tokens.",
        )
        .sensitive(),
        configuration("cluster_config", "clusterConfiguration", "kubeadm's `ClusterConfiguration`, as JSON."),
        configuration("kubelet_config", "kubeletConfiguration", "The `KubeletConfiguration`, as JSON."),
        configuration("kube_proxy_config", "kubeProxyConfiguration", "The `KubeProxyConfiguration`, as JSON."),
        configuration(
            "join_config",
            "joinConfiguration",
            "kubeadm's `JoinConfiguration`, as JSON. It can hold tokens.",
        )
        .sensitive(),
        optional("additional_sans", list(Text), FIXED, "More names and addresses for the API server's certificate.")
            .check(results::no_null_item())
            .unordered()
            .sent_to("additionalSANs")
            .never_read(),
        optional("oidc_cert", Text, FIXED, "The certificate of the OIDC provider's authority, in PEM.")
            .sent_to("oidcCertificate")
            .never_read(),
    ]
}

fn switches() -> Vec<Attribute> {
    let state = |name, description| optional(name, Bool, Update, description).not_in_body();
    let choice = |name, description| optional(name, Bool, StateOnly, description);
    let switches = [
        state("enabled", "Whether the cluster is enabled; true by default."),
        state("start", "Whether its nodes run; true by default."),
        choice("restore", "Whether a cluster in the recycle bin is restored, as by default, or created anew."),
        choice("permanently", "Whether a delete is final, as by default, or goes to the recycle bin."),
        choice("store_kubeconfig", "Whether state holds `kubeconfig`, as by default. The vendor's provider lacks it."),
    ];
    switches.map(|switch| switch.omitted(Omitted::Means(true.into()))).into()
}

fn own_results() -> Vec<Attribute> {
    vec![
        computed("k8s_id", Integer, "The cluster's id, as a number.").read_from("id"),
        computed("master_group_id", Integer, "The id of the masters' group.").read_from("k8sGroups.masters.id"),
        computed("master_group_name", Text, "The name of the masters' group.").read_from("k8sGroups.masters.name"),
        results::detailed_info(&["enabled", "start"]).read_from("k8sGroups.masters.detailedInfo").follows(&["num"]),
        results::last_updated(),
    ]
}

fn shared_results() -> Vec<Attribute> {
    let with_causes = |result: Attribute| match result.name {
        "status" => result.follows(&["enabled"]),
        // Disabling may stop the nodes.
        "tech_status" => result.follows(&["enabled", "start"]),
        "updated_by" | "updated_time" => result.follows(ANY_UPDATE),

        _ => result,
    };
    results::of_survey().into_iter().map(with_causes).collect()
}
