resource "alicloud_cs_kubernetes_node_pool" "it" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  name             = "burst"
  vswitch_ids      = ["vsw-a"]
  system_disk_size = 80
  instance_types   = ["ecs.g7.xlarge"]
  node_count       = 1
}
