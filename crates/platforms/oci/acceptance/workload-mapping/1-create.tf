resource "oci_containerengine_cluster_workload_mapping" "it" {
  cluster_id            = oci_containerengine_cluster.base.id
  namespace             = "apps"
  mapped_compartment_id = "ocid1.compartment.oc1..first"
  freeform_tags         = { stage = "first" }
  defined_tags          = { "Ops.Stage" = "first" }
}
