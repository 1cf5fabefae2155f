provider "alicloud" {
  region = "cn-hangzhou"
}

resource "alicloud_cs_managed_kubernetes" "main" {
  worker_vswitch_ids = ["vsw-zonea"]
  pod_cidr           = "172.20.0.0/16"
  service_cidr       = "172.21.0.0/20"
}

resource "alicloud_cs_kubernetes_node_pool" "bare" {
  cluster_id     = alicloud_cs_managed_kubernetes.main.id
  node_pool_name = "bare"
  vswitch_ids    = ["vsw-zonea"]
  instance_types = ["ecs.g7.xlarge"]
}

resource "alicloud_cs_kubernetes_node_pool" "older" {
  cluster_id     = alicloud_cs_managed_kubernetes.main.id
  name           = "older"
  vswitch_ids    = ["vsw-zonea"]
  instance_types = ["ecs.g7.xlarge"]
  node_count     = 2
}

resource "alicloud_cs_kubernetes_node_pool" "off" {
  cluster_id            = alicloud_cs_managed_kubernetes.main.id
  node_pool_name        = "off"
  vswitch_ids           = ["vsw-zonea"]
  instance_types        = ["ecs.g7.xlarge"]
  desired_size          = 0
  install_cloud_monitor = false
  unschedulable         = false
  system_disk_encrypted = false
  image_id              = ""
  user_data             = ""
  rds_instances         = []
  tags                  = {}

  management {
    enable = false
  }
}

resource "alicloud_cs_kubernetes_addon" "bare" {
  cluster_id = alicloud_cs_managed_kubernetes.main.id
  name       = "metrics-server"
}
