resource "oci_containerengine_cluster" "base" {
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "base"
  kubernetes_version = "v1.33.1"
  type               = "ENHANCED_CLUSTER"
}
