resource "spotinst_ocean_aks_np" "it" {
  name                                   = "store"
  controller_cluster_id                  = "shop"
  aks_cluster_name                       = "shop"
  aks_region                             = "eastus"
  aks_resource_group_name                = "shop"
  aks_infrastructure_resource_group_name = "shop-nodes"
  availability_zones                     = ["2", "3"]
  max_pods_per_node                      = 50
  enable_node_public_ip                  = true
  os_disk_size_gb                        = 256
  os_disk_type                           = "Managed"
  os_sku                                 = "AzureLinux"
  kubernetes_version                     = "1.33"
  pod_subnet_ids                         = ["/subscriptions/s/subnets/pods"]
  vnet_subnet_ids                        = ["/subscriptions/s/subnets/nodes"]
  min_count                              = 1
  max_count                              = 9
  spot_percentage                        = 0
  fallback_to_ondemand                   = false
  draining_timeout                       = 900
  should_utilize_commitments             = true
  auto_headroom_percentage               = 15
  tags                                   = { owner = "shop" }
  labels                                 = { tier = "front" }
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
  autoscaler {
    autoscale_is_enabled                 = false
    enable_automatic_and_manual_headroom = true
    resource_limits {
      max_vcpu       = 200
      max_memory_gib = 800
    }
    autoscale_down {
      max_scale_down_percentage = 20
    }
    autoscale_headroom {
      automatic {
        is_enabled = true
        percentage = 8
      }
    }
  }
  health {
    grace_period                                       = 240
    health_check_unhealthy_duration_before_replacement = 600
    should_replace_unhealthy_instances                 = true
  }
  logging {
    export {
      azure_blob {
        id = "di-0a0b0c0d"
      }
    }
  }
  scheduling {
    shutdown_hours {
      is_enabled   = true
      time_windows = ["Sat:00:00-Mon:06:00"]
    }
    suspension_hours {
      is_enabled   = true
      time_windows = ["Wed:10:00-Wed:12:00"]
    }
    tasks {
      is_enabled      = false
      task_type       = "clusterRoll"
      cron_expression = "0 2 * * *"
      parameters {
        parameters_cluster_roll {
          batch_size_percentage        = 10
          batch_min_healthy_percentage = 90
          comment                      = "nightly"
          respect_pdb                  = false
          respect_restrict_scale_down  = true
          vng_ids                      = ["vng-0a0b0c0d"]
        }
      }
    }
    tasks {
      is_enabled      = true
      task_type       = "autoUpgradeVersion"
      cron_expression = "0 4 * * 6"
      parameters {
        parameters_upgrade_config {
          apply_roll    = true
          scope_version = "patch"
          roll_parameters {
            batch_size_percentage        = 10
            batch_min_healthy_percentage = 90
            comment                      = "nightly"
            respect_pdb                  = false
            respect_restrict_scale_down  = true
          }
        }
      }
    }
  }
  vng_template_scheduling {
    vng_template_shutdown_hours {
      is_enabled   = true
      time_windows = ["Sat:00:00-Mon:06:00"]
    }
  }
}
