resource "spotinst_ocean_aks_virtual_node_group" "it" {
  name     = "web"
  ocean_id = spotinst_ocean_aks.base.id
  launch_specification {
    max_pods = 50
  }
}
