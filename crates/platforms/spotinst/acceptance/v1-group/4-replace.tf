resource "spotinst_ocean_aks_virtual_node_group" "it" {
  name     = "web"
  ocean_id = spotinst_ocean_aks.other.id
}
