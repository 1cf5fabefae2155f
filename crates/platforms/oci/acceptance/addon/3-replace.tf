resource "oci_containerengine_addon" "it" {
  cluster_id                       = oci_containerengine_cluster.base.id
  addon_name                       = "ClusterAutoscaler"
  remove_addon_resources_on_delete = true
}
