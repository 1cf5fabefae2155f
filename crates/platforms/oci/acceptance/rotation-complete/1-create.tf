resource "oci_containerengine_cluster_complete_credential_rotation_management" "it" {
  cluster_id = oci_containerengine_cluster_start_credential_rotation_management.base.id
}
