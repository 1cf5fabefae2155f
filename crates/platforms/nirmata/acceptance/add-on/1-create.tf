resource "nirmata_cluster_addons" "it" {
  name        = "policy"
  cluster     = nirmata_cluster_registered.edge.name
  catalog     = "default-addon-catalog"
  application = "kyverno"
  channel     = "Rapid"
  labels      = { team = "sre", stale = "yes" }
}
