# says: access_control_list.permission cannot be changed
resource "nirmata_cluster_registered" "it" {
  name                    = "edge"
  cluster_type            = "default-add-ons"
  endpoint                = "https://k8s.example.com:6443"
  controller_yamls_folder = "manifests/edge"
  labels                  = {}

  owner_info {
    owner_type = "user"
    owner_name = "ana@example.com"
  }
  access_control_list {
    entity_type = "team"
    name        = "sre"
    permission  = "view"
  }
}
