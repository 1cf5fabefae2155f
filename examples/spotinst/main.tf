# Ocean on an existing AKS cluster, with a group for web traffic and one for batch jobs.
# Try it without an account: flotilla run --sandbox -- tofu apply

terraform {
  required_providers {
    spotinst = { source = "spotinst/spotinst" }
  }
}

# The token and the account come from SPOTINST_TOKEN and SPOTINST_ACCOUNT, or from ~/.spotinst/credentials.
provider "spotinst" {}

variable "kubernetes_version" {
  description = "The version of the nodes. Changing it rolls the web group."
  type        = string
  default     = "1.33"
}

resource "spotinst_ocean_aks_np" "shop" {
  name                                   = "shop"
  controller_cluster_id                  = "shop-production"
  aks_cluster_name                       = "shop"
  aks_region                             = "westeurope"
  aks_resource_group_name                = "shop"
  aks_infrastructure_resource_group_name = "MC_shop_shop_westeurope"
  availability_zones                     = ["1", "2", "3"]
  tags                                   = { owner = "platform" }

  autoscaler {
    resource_limits {
      max_vcpu       = 400
      max_memory_gib = 1600
    }
  }
}

resource "spotinst_ocean_aks_np_virtual_node_group" "web" {
  name                 = "web"
  ocean_id             = spotinst_ocean_aks_np.shop.id
  kubernetes_version   = var.kubernetes_version
  min_count            = 3
  max_count            = 30
  spot_percentage      = 60
  fallback_to_ondemand = true
  labels               = { tier = "web" }

  headrooms {
    cpu_per_unit    = 1000
    memory_per_unit = 2048
    num_of_units    = 2
  }

  update_policy {
    should_roll      = true
    conditioned_roll = true
    roll_config {
      batch_size_percentage = 25
    }
  }
}

resource "spotinst_ocean_aks_np_virtual_node_group" "batch" {
  name            = "batch"
  ocean_id        = spotinst_ocean_aks_np.shop.id
  spot_percentage = 100

  filters {
    min_vcpu = 8
    vm_types = ["computeOptimized"]
  }

  taints {
    key    = "workload"
    value  = "batch"
    effect = "NoSchedule"
  }

  scheduling {
    shutdown_hours {
      is_enabled   = true
      time_windows = ["Sat:00:00-Mon:05:00"]
    }
  }
}

output "ocean_id" {
  value = spotinst_ocean_aks_np.shop.id
}
