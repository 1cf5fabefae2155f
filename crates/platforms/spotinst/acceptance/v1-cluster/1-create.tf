resource "spotinst_ocean_aks" "it" {
  name                    = "shop"
  acd_identifier          = "acd-0a0b0c0d"
  aks_name                = "shop"
  aks_resource_group_name = "shop"
  ssh_public_key          = "ssh-ed25519 first"
  custom_data             = "#!/bin/sh\nlogin S3cret-marker\n"
  max_pods                = 40
  os_disk {
    size_gb = 40
    type    = "Standard_LRS"
  }
  vm_sizes {
    whitelist = ["standard_d4s_v3"]
  }
  tag {
    key   = "owner"
    value = "owner-40"
  }
}
