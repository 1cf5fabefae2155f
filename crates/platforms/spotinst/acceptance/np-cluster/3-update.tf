resource "spotinst_ocean_aks_np" "it" {
  name                                   = "store"
  controller_cluster_id                  = "shop"
  aks_cluster_name                       = "shop"
  aks_region                             = "eastus"
  aks_resource_group_name                = "shop"
  aks_infrastructure_resource_group_name = "shop-nodes"
  availability_zones                     = ["1"]
  min_count                              = 0
  autoscaler {
    resource_limits {
      max_vcpu = 100
    }
  }
  health {
    grace_period = 240
  }
  scheduling {
    shutdown_hours {
      is_enabled   = true
      time_windows = ["Sat:00:00-Mon:06:00"]
    }
  }
}
