resource "spotinst_ocean_aks_virtual_node_group" "it" {
  name     = "front"
  ocean_id = spotinst_ocean_aks.base.id
}
