resource "spotinst_ocean_aks_np_virtual_node_group" "it" {
  name                       = "web"
  ocean_id                   = spotinst_ocean_aks_np.base.id
  availability_zones         = ["3"]
  restrict_scale_down        = true
  max_pods_per_node          = 50
  enable_node_public_ip      = true
  os_disk_size_gb            = 256
  os_disk_type               = "Managed"
  os_sku                     = "AzureLinux"
  kubernetes_version         = "1.33"
  pod_subnet_ids             = ["/subscriptions/s/subnets/pods"]
  vnet_subnet_ids            = ["/subscriptions/s/subnets/nodes"]
  min_count                  = 1
  max_count                  = 9
  spot_percentage            = 0
  fallback_to_ondemand       = false
  draining_timeout           = 900
  should_utilize_commitments = true
  auto_headroom_percentage   = 15
  tags                       = { owner = "shop" }
  labels                     = { tier = "front" }
  taints {
    key    = "only"
    value  = "front"
    effect = "NoExecute"
  }
  headrooms {
    cpu_per_unit    = 500
    memory_per_unit = 1024
    gpu_per_unit    = 1
    num_of_units    = 3
  }
  linux_os_config {
    sysctls {
      vm_max_map_count = 131072
    }
  }
  filters {
    min_vcpu               = 4
    max_vcpu               = 32
    min_memory_gib         = 14.5
    max_memory_gib         = 128
    min_gpu                = 0
    max_gpu                = 0.5
    min_nics               = 2
    min_disk               = 4
    accelerated_networking = "Enabled"
    disk_performance       = "Standard"
    architectures          = ["ARM64", "AMD64"]
    series                 = ["D v5"]
    exclude_series         = ["A"]
    vm_types               = ["memoryOptimized"]
    gpu_types              = ["nvidia-a10"]
  }
  update_policy {
    should_roll = true
  }
  scheduling {
    shutdown_hours {
      is_enabled   = true
      time_windows = ["Sat:00:00-Mon:06:00"]
    }
  }
}
