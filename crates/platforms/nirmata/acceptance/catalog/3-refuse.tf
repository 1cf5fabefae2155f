# says: name cannot be changed
resource "nirmata_catalog" "it" {
  name   = "renamed"
  labels = { team = "sre" }
}
