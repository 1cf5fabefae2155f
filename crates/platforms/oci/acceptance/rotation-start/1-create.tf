resource "oci_containerengine_cluster_start_credential_rotation_management" "it" {
  cluster_id                     = oci_containerengine_cluster.base.id
  auto_completion_delay_duration = "P5D"
}
