resource "nirmata_catalog" "it" {
  name        = "platform"
  description = "Shared services"
}
