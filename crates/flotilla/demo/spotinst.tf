resource "spotinst_ocean_aks_np" "search" {
  name                                   = "search"
  controller_cluster_id                  = "search"
  aks_cluster_name                       = "search"
  aks_region                             = "westeurope"
  aks_resource_group_name                = "search"
  aks_infrastructure_resource_group_name = "MC_search_search_westeurope"
  availability_zones                     = ["1", "2", "3"]
}

resource "spotinst_ocean_aks_np_virtual_node_group" "indexers" {
  name               = "indexers"
  ocean_id           = spotinst_ocean_aks_np.search.id
  kubernetes_version = var.grown ? "1.33" : "1.32"
  max_count          = var.grown ? 20 : 10

  update_policy {
    should_roll      = true
    conditioned_roll = true
  }
}
