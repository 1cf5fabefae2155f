resource "alicloud_cs_kubernetes_node_pool" "it" {
  cluster_id                    = alicloud_cs_managed_kubernetes.main.id
  node_pool_name                = "workers-2"
  vswitch_ids                   = ["vsw-a"]
  instance_types                = ["ecs.g7.xlarge"]
  desired_size                  = 0
  system_disk_size              = 80
  system_disk_performance_level = "PL1"
  key_name                      = "operators"
  deployment_set_id             = "ds-spread"
}
