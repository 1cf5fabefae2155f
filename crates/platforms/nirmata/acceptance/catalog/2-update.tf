resource "nirmata_catalog" "it" {
  name   = "platform"
  labels = { team = "sre" }
}
