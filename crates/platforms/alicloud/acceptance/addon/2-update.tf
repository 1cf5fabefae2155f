resource "alicloud_cs_kubernetes_addon" "it" {
  cluster_id = alicloud_cs_managed_kubernetes.main.id
  name       = "metrics-server"
  version    = "v1.1.0"
  config     = jsonencode({ replicas = 3, limits = { cpu = "1" } })
}
