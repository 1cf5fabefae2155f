//! Small OKE configurations, for tests of the engine and the commands as well as of that platform.

use crate::Project;

pub const CLUSTER: &str = "oci_containerengine_cluster.main";
pub const POOL: &str = "oci_containerengine_node_pool.main";

pub fn project() -> Project {
    Project::wrapped("oracle/oci")
}

/// A cluster, with these further arguments.
pub fn cluster(arguments: &str) -> String {
    format!(
        r#"resource "oci_containerengine_cluster" "main" {{
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "main"
  kubernetes_version = "v1.32.1"
  {arguments}
}}
"#
    )
}

/// A cluster and a pool of this size, with these further arguments of the pool.
pub fn pool(size: u32, arguments: &str) -> String {
    let cluster = cluster("");
    format!(
        r#"{cluster}
resource "oci_containerengine_node_pool" "main" {{
  cluster_id     = oci_containerengine_cluster.main.id
  compartment_id = "ocid1.compartment.oc1..test"
  name           = "workers"
  node_shape     = "VM.Standard.E4.Flex"
  {arguments}

  node_source_details {{
    source_type = "IMAGE"
    image_id    = "ocid1.image.oc1.iad.test"
  }}
  node_config_details {{
    size = {size}
    placement_configs {{
      availability_domain = "Exmp:US-ASHBURN-AD-1"
      subnet_id           = "ocid1.subnet.oc1.iad.workers"
    }}
  }}
}}
"#
    )
}

/// The ids of the pools in the project's sandbox, oldest first.
pub fn pool_ids(project: &Project) -> Vec<String> {
    project.sandbox().objects().into_iter().filter(|record| record.kind == "nodepool").map(|record| record.id).collect()
}
