resource "alicloud_cs_kubernetes_node_pool" "it" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  node_pool_name   = "workers"
  vswitch_ids      = ["vsw-a"]
  instance_types   = ["ecs.g7.xlarge"]
  desired_size     = 2
  system_disk_size = 80
  password         = "S3cret-marker"

  containerd_config {
    max_concurrent_downloads = 3
  }
}
