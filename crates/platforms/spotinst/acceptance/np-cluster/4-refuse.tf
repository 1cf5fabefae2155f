# says: aks_region cannot be changed
resource "spotinst_ocean_aks_np" "it" {
  name                                   = "store"
  controller_cluster_id                  = "shop"
  aks_cluster_name                       = "shop"
  aks_region                             = "westus"
  aks_resource_group_name                = "shop"
  aks_infrastructure_resource_group_name = "shop-nodes"
  availability_zones                     = ["1"]
}
