# says: name cannot be changed
resource "nirmata_cluster_type_registered" "it" {
  name  = "renamed"
  cloud = "Other"
}
