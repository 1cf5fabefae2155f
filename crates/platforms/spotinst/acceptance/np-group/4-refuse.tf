# says: os_type cannot be changed
resource "spotinst_ocean_aks_np_virtual_node_group" "it" {
  name     = "web"
  ocean_id = spotinst_ocean_aks_np.base.id
  os_type  = "Windows"
}
