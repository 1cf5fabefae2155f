data "dynamix_k8ci_list" "calico" {
  network_plugin = "calico"
}

resource "dynamix_k8s_cp" "billing" {
  name           = "billing"
  desc           = var.grown ? "Billing and reports" : "Billing"
  rg_id          = 10
  k8sci_id       = data.dynamix_k8ci_list.calico.items[0].k8ci_id
  network_plugin = "calico"
}

resource "dynamix_k8s_wg" "billing" {
  k8s_id = dynamix_k8s_cp.billing.k8s_id
  name   = "workers"
  num    = var.grown ? 4 : 2
}
