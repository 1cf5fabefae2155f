# invalid: rollback_deadline_delay needs a decommissioned endpoint
resource "oci_containerengine_cluster_public_api_endpoint_decommission_manager" "it" {
  cluster_id                            = oci_containerengine_cluster.base.id
  is_public_api_endpoint_decommissioned = false
  rollback_deadline_delay               = "P1D"
}
