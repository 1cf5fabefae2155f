resource "spotinst_ocean_aks_np" "base" {
  name                                   = "base"
  controller_cluster_id                  = "base"
  aks_cluster_name                       = "base"
  aks_region                             = "eastus"
  aks_resource_group_name                = "shop"
  aks_infrastructure_resource_group_name = "shop-nodes"
  availability_zones                     = ["1"]
}

resource "spotinst_ocean_aks_np" "other" {
  name                                   = "other"
  controller_cluster_id                  = "other"
  aks_cluster_name                       = "other"
  aks_region                             = "eastus"
  aks_resource_group_name                = "shop"
  aks_infrastructure_resource_group_name = "shop-nodes"
  availability_zones                     = ["1"]
}
