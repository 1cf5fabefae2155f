resource "alicloud_cs_kubernetes_addon" "it" {
  cluster_id = alicloud_cs_managed_kubernetes.main.id
  name       = "metrics-server"
  config     = jsonencode({ replicas = 2, limits = { cpu = "1" } })
}
