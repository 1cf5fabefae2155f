provider "alicloud" {
  region = "cn-hangzhou"
}

resource "alicloud_cs_managed_kubernetes" "main" {
  name               = "older"
  cluster_spec       = "ack.pro.small"
  worker_vswitch_ids = ["vsw-zonea"]
  pod_cidr           = "172.20.0.0/16"
  service_cidr       = "172.21.0.0/20"
  timezone           = "Asia/Shanghai"
}

resource "alicloud_cs_kubernetes_node_pool" "fixed" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  name             = "fixed"
  vswitch_ids      = ["vsw-zonea"]
  instance_types   = ["ecs.g7.xlarge"]
  key_name         = "operators"
  system_disk_size = 60
  desired_size     = 2
}

resource "alicloud_cs_kubernetes_node_pool" "scaled" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  name             = "scaled"
  vswitch_ids      = ["vsw-zonea"]
  instance_types   = ["ecs.g7.xlarge"]
  key_name         = "operators"
  system_disk_size = 60

  scaling_config {
    type     = "cpu"
    min_size = 1
    max_size = 10
  }
}
