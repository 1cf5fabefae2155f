resource "nirmata_cluster_registered" "edge" {
  name                    = "edge"
  cluster_type            = "default-add-ons"
  controller_yamls_folder = "yamls"
}
