resource "oci_containerengine_cluster" "base" {
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "base"
  kubernetes_version = "v1.33.1"
  type               = "ENHANCED_CLUSTER"
}

resource "oci_containerengine_cluster_start_credential_rotation_management" "base" {
  cluster_id                     = oci_containerengine_cluster.base.id
  auto_completion_delay_duration = "P5D"
}
