resource "nirmata_catalog_application" "it" {
  name    = "metrics"
  catalog = "default-catalog"
  yamls   = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "settings" } })
}
