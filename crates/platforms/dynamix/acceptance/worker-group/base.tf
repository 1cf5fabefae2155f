resource "dynamix_k8s_cp" "base" {
  name           = "base"
  rg_id          = 10
  k8sci_id       = 3
  network_plugin = "flannel"
}
