resource "spotinst_ocean_aks_np_virtual_node_group" "it" {
  name     = "web"
  ocean_id = spotinst_ocean_aks_np.other.id
}
