# says: eflo_node_group.group_id cannot be changed
resource "alicloud_cs_kubernetes_node_pool" "it" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  node_pool_name   = "own"
  vswitch_ids      = ["vsw-a"]
  instance_types   = ["ecs.g7.xlarge"]
  system_disk_size = 80
  instances        = ["i-two", "i-three"]

  eflo_node_group {
    group_id = "lingjun-1"
  }
}
