resource "nirmata_cluster_addons" "it" {
  name        = "policy"
  cluster     = nirmata_cluster_registered.edge.id
  catalog     = "default-addon-catalog"
  application = "kyverno"
  channel     = "Rapid"
  namespace   = "policy"
  environment = "policy-edge"
}
