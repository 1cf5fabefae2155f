resource "nirmata_cluster_registered" "edge" {
  name         = "edge"
  cluster_type = "default-add-ons"
  labels       = { tier = var.grown ? "production" : "trial" }
}

resource "nirmata_catalog" "platform" {
  name = "platform"
}

resource "nirmata_catalog_application" "metrics" {
  name    = "metrics"
  catalog = nirmata_catalog.platform.name
  yamls   = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "metrics" } })
}

resource "nirmata_cluster_addons" "metrics" {
  name        = "metrics"
  cluster     = nirmata_cluster_registered.edge.name
  catalog     = nirmata_catalog.platform.name
  application = nirmata_catalog_application.metrics.name
  channel     = "Stable"
  labels      = { retention = var.grown ? "30d" : "7d" }
}
