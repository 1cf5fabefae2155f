//! What the data sources say when they find nothing, and the example that leans on them.

use flotilla_testkit::{Cli, Project, Way, oke, tools};

#[test]
fn a_look_up_that_finds_nothing_says_why() {
    let project = oke::project();
    let missing = r#"
data "oci_containerengine_cluster" "a" { cluster_id = "ocid1.cluster.oc1.iad.nowhere" }
data "oci_containerengine_cluster_kube_config" "b" { cluster_id = "ocid1.cluster.oc1.iad.neither" }
data "oci_core_subnet" "c" { subnet_id = "../vcns?x" }
data "oci_identity_availability_domain" "d" {
  compartment_id = "ocid1.tenancy.oc1..test"
  ad_number      = 4
}
data "oci_core_services" "e" {
  filter {
    name   = "name"
    values = ["("]
    regex  = true
  }
}
data "oci_core_services" "f" {
  filter {
    name   = "nmae"
    values = ["x"]
  }
}
"#;
    (project.configure(missing).try_plan("").failed())
        .says("clusters/ocid1.cluster.oc1.iad.nowhere answered 404")
        .says("ocid1.cluster.oc1.iad.neither/kubeconfig")
        .says("subnets/..%2Fvcns%3Fx answered 404")
        .says("Check the id and the region")
        .says("The region has: Exmp:US-ASHBURN-AD-1,")
        .says("regular expression is invalid")
        .says("have no attribute \"nmae\"");
}

#[test]
fn the_example_applies_and_picks_the_image_for_its_version() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.configure(&std::fs::read_to_string(tools::repository().join("examples/oci/main.tf")).unwrap()).apply();
    let pool = project.attributes("oci_containerengine_node_pool.workers");
    assert_eq!(pool["node_image_name"], "Oracle-Linux-8.10-2025.06.17-0-OKE-1.33.1-878");
    project.assert_settled().never_says("Warning");
}
