resource "alicloud_cs_kubernetes_addon" "it" {
  cluster_id              = alicloud_cs_managed_kubernetes.main.id
  name                    = "ack-node-problem-detector"
  cleanup_cloud_resources = true
}
