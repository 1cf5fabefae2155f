# says: aks_name cannot be changed
resource "spotinst_ocean_aks" "it" {
  name                    = "store"
  acd_identifier          = "acd-0a0b0c0d"
  aks_name                = "other"
  aks_resource_group_name = "shop"
  ssh_public_key          = "ssh-ed25519 second"
}
