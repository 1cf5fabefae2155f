resource "spotinst_ocean_aks" "base" {
  name                    = "base"
  acd_identifier          = "acd-0a0b0c0d"
  aks_name                = "base"
  aks_resource_group_name = "shop"
  ssh_public_key          = "ssh-ed25519 first"
}

resource "spotinst_ocean_aks" "other" {
  name                    = "other"
  acd_identifier          = "acd-1a1b1c1d"
  aks_name                = "other"
  aks_resource_group_name = "shop"
  ssh_public_key          = "ssh-ed25519 first"
}
