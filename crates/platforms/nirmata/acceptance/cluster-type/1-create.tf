resource "nirmata_cluster_type_registered" "it" {
  name   = "edge"
  cloud  = "Other"
  labels = { env = "dev" }

  addons {
    name            = "metrics"
    addon_selector  = "metrics"
    catalog         = "platform"
    channel         = "Stable"
    namespace       = "metrics"
    sequence_number = 2
  }
  addons {
    name            = "logs"
    addon_selector  = "logs"
    catalog         = "platform"
    channel         = "Stable"
    sequence_number = 3
  }
}
