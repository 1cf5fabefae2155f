resource "spotinst_ocean_aks" "it" {
  name                    = "store"
  acd_identifier          = "acd-0a0b0c0d"
  aks_name                = "shop"
  aks_resource_group_name = "shop"
  ssh_public_key          = "ssh-ed25519 second"
  max_pods                = 50
  os_disk {
    size_gb = 50
    type    = "Premium_LRS"
  }
  vm_sizes {
    whitelist = ["standard_d8s_v3"]
  }
  tag {
    key   = "team"
    value = "team-50"
  }
  user_name   = "operator"
  custom_data = "#!/bin/sh\nlogin S3cret-marker again\n"
  zones       = ["3"]
  autoscaler {
    autoscale_is_enabled = false
    resource_limits {
      max_vcpu       = 200
      max_memory_gib = 800
    }
    autoscale_down {
      max_scale_down_percentage = 7.5
    }
    autoscale_headroom {
      automatic {
        is_enabled = true
        percentage = 8
      }
    }
  }
  strategy {
    spot_percentage      = 0
    fallback_to_ondemand = false
  }
  health {
    grace_period = 240
  }
  managed_service_identity {
    name                = "nodes"
    resource_group_name = "identities"
  }
  image {
    marketplace {
      publisher = "canonical"
      offer     = "ubuntu"
      sku       = "24_04"
      version   = "latest"
    }
  }
  load_balancer {
    name                = "public"
    type                = "loadBalancer"
    resource_group_name = "edge"
    load_balancer_sku   = "Basic"
    backend_pool_names  = ["web"]
  }
  load_balancer {
    name                = "private"
    type                = "loadBalancer"
    resource_group_name = "edge"
    load_balancer_sku   = "Basic"
    backend_pool_names  = ["api"]
  }
  network {
    virtual_network_name = "hub"
    resource_group_name  = "networks"
    network_interface {
      subnet_name      = "front"
      is_primary       = true
      assign_public_ip = true
      security_group {
        name                = "front"
        resource_group_name = "networks"
      }
      additional_ip_config {
        name               = "second"
        private_ip_version = "IPv6"
      }
    }
    network_interface {
      subnet_name = "back"
      is_primary  = false
    }
  }
  extension {
    name                       = "monitor"
    api_version                = "1.0"
    type                       = "Agent"
    publisher                  = "Example"
    minor_version_auto_upgrade = false
  }
}
