resource "spotinst_ocean_aks_virtual_node_group" "it" {
  name     = "web"
  ocean_id = spotinst_ocean_aks.base.id
  zones    = ["3"]
  label {
    key   = "tier"
    value = "front"
  }
  label {
    key = "bare"
  }
  taint {
    key    = "only"
    value  = "front"
    effect = "NoExecute"
  }
  resource_limits {
    max_instance_count = 9
  }
  autoscale {
    auto_headroom_percentage = 0
    autoscale_headroom {
      cpu_per_unit    = 500
      memory_per_unit = 1024
      gpu_per_unit    = 1
      num_of_units    = 3
    }
  }
  launch_specification {
    max_pods = 50
    os_disk {
      size_gb                   = 256
      type                      = "Premium_LRS"
      utilize_ephemeral_storage = true
    }
    tag {
      key   = "owner"
      value = "shop"
    }
  }
}
