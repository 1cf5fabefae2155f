resource "nirmata_cluster_type_registered" "it" {
  name  = "edge"
  cloud = "GoogleCloudPlatform"
}
