//! Every resource and data source under the vendor's real provider and under Flotilla, against one sandbox.

use std::collections::{BTreeMap, BTreeSet};

use flotilla_testkit::tools::{VENDOR_OCI, recording};
use flotilla_testkit::{Cli, Json, Project, Way, json};

/// Attributes from later releases of the vendor's provider, of which the one under test knows nothing.
const NEWER: [&str; 7] = [
    "network_launch_type",
    "primary_vnic",
    "secondary_vnics",
    "compute_cluster_id",
    "host_group_id",
    "security_attributes",
    "virtual_node_pool_cycling_details",
];

const MORE_LOOKUPS: &str = r#"
data "oci_core_images" "x" {
  compartment_id   = local.compartment
  operating_system = "Oracle Linux"
  shape            = "VM.Standard.A1.Flex"
  sort_by          = "DISPLAYNAME"
  filter {
    name   = "display_name"
    values = ["^Oracle-Linux-[89]\\.\\d+-aarch64-"]
    regex  = true
  }
}
data "oci_core_subnet" "x" { subnet_id = "ocid1.subnet.oc1.iad.workers" }
data "oci_core_services" "x" {
  filter {
    name   = "name"
    values = ["All .* Services In Oracle Services Network"]
    regex  = true
  }
}
data "oci_identity_availability_domain" "by_id" {
  compartment_id = local.compartment
  id             = "ocid1.availabilitydomain.oc1..example3"
}
data "oci_containerengine_addon_options" "essential" {
  kubernetes_version       = "v1.32.1"
  should_show_all_versions = false
  filter {
    name   = "is_essential"
    values = ["true"]
  }
}
data "oci_containerengine_virtual_node_pools" "named" {
  compartment_id = local.compartment
  display_name   = "another"
}
data "oci_containerengine_node_pool_option" "arm" {
  node_pool_option_id   = oci_containerengine_cluster.main.id
  node_pool_k8s_version = "v1.32.1"
  node_pool_os_type     = "OL8"
  node_pool_os_arch     = "AARCH64"
}
"#;

/// Where our attributes differ from the vendor's, other than in the ways that the manual lists.
pub fn differences(ours: &Json, theirs: &Json, path: &str) -> Vec<String> {
    match (ours, theirs) {
        (Json::Object(ours), Json::Object(theirs)) => {
            let names: BTreeSet<_> =
                ours.keys().chain(theirs.keys()).filter(|name| !NEWER.contains(&name.as_str())).collect();
            let member = |object: &serde_json::Map<_, _>, name| object.get(name).cloned().unwrap_or(json!("(absent)"));
            let compare = |name| differences(&member(ours, name), &member(theirs, name), &format!("{path}.{name}"));
            names.into_iter().flat_map(compare).collect()
        }
        (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).flat_map(|(ours, theirs)| differences(ours, theirs, path)).collect()
        }
        _ if ours == theirs || path.ends_with(".filter") && *ours == json!([]) && theirs.is_null() => Vec::new(),
        _ => vec![format!("{path}: ours is {ours}, theirs is {theirs}")],
    }
}

fn companions(file: &str) -> String {
    recording("oci", &format!("companions/{file}"))
}

fn attributes_by_address(project: &Project) -> Json {
    let state = project.state();
    let resources = state["resources"].as_array().unwrap().iter();
    resources.map(|resource| (Project::address_of(resource), resource["instances"][0]["attributes"].clone())).collect()
}

/// With a placeholder for each id and time that the sandbox made, so that two runs can be compared.
fn timeless(json: &Json) -> Json {
    match json {
        Json::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), timeless(value))).collect(),
        Json::Array(items) => items.iter().map(timeless).collect(),
        Json::String(text) if text.ends_with(" +0000 UTC") => "(time)".into(),
        Json::String(text) if text.contains("sandbox") || text.contains("Resource-") || text.starts_with("10.0.") => {
            text.replace(|character: char| character.is_ascii_hexdigit(), "").into()
        }
        other => other.clone(),
    }
}

fn with_vendor() -> Project {
    let project = Project::new(Cli::Tofu, Way::Vendor);
    // The vendor sleeps for a second or more whenever it finds an operation unfinished.
    project.sandbox().configure(|settings| (settings.operation_ms, settings.page_size) = (0, 2));
    project.configure(&companions("create.tf")).run("init").succeeded();
    assert!(companions("create.tf").contains(VENDOR_OCI));
    project
}

#[test]
fn both_providers_store_the_same_for_every_resource_and_data_source() {
    let mut project = with_vendor();
    project.apply();
    let own = Project::new(Cli::Tofu, Way::Wrapped);
    own.configure(&companions("create.tf")).apply();
    let [ours, theirs] = [&own, &project].map(|project| timeless(&attributes_by_address(project)));
    assert_eq!(differences(&ours, &theirs, ""), [""; 0]);

    project.write("lookups.tf", &(companions("lookups.tf") + MORE_LOOKUPS));
    project.apply();
    let theirs = attributes_by_address(&project);
    project.way = Way::Wrapped;
    project.apply().says("0 added, 0 changed, 0 destroyed").never_says("Warning");
    assert_eq!(differences(&attributes_by_address(&project), &theirs, ""), [""; 0]);

    let covered: BTreeSet<_> = theirs.as_object().unwrap().keys().map(|key| key.rsplit_once('.').unwrap().0).collect();
    assert_eq!(covered.len(), 8 + 27);
    let count = |address: &str, list: &str| theirs[format!("data.oci_{address}")][list].as_array().unwrap().len();
    assert_eq!([count("core_images.x", "images"), count("core_services.x", "services")], [3, 1]);
    assert_eq!(count("containerengine_addon_options.essential", "addon_options"), 2);
    assert_eq!(count("containerengine_virtual_node_pools.named", "virtual_node_pools"), 0);
    assert_eq!(count("containerengine_node_pool_option.arm", "sources"), 2);

    std::fs::remove_file(project.path("lookups.tf")).unwrap();
    project.configure(&companions("update.tf")).apply().says("0 added, 3 changed");
    project.way = Way::Vendor;
    project.assert_settled();
    project.destroy();
}

#[test]
fn the_companions_send_what_the_vendor_sent_and_open_its_state() {
    let project = Project::new(Cli::Tofu, Way::Wrapped);
    project.configure(&companions("create.tf")).apply();
    let cluster = project.id("oci_containerengine_cluster.main");
    let posts = project.sandbox().requests().into_iter().filter(|request| request.method == "POST");
    let sent: BTreeMap<_, _> =
        posts.map(|post| (post.path, if post.body == "" { Json::Null } else { post.body })).collect();
    let recorded = companions("requests.jsonl").replace("ocid1.cluster.oc1.iad.example000001", &cluster);
    let recorded = recorded.lines().map(|line| line.parse::<Json>().unwrap());
    assert_eq!(sent, recorded.map(|post| (post["path"].as_str().unwrap().to_owned(), post["body"].clone())).collect());

    project.write("terraform.tfstate", &companions("created.tfstate"));
    project.try_plan("-detailed-exitcode -refresh=false").succeeded();
}
