provider "alicloud" {
  region = "cn-hangzhou"
}

locals {
  vswitch_ids = ["vsw-zonea", "vsw-zoneb"]
}

resource "alicloud_cs_managed_kubernetes" "main" {
  name                         = "orchard-two"
  cluster_spec                 = "ack.pro.small"
  version                      = "1.31.1-aliyun.1"
  vswitch_ids                  = local.vswitch_ids
  pod_vswitch_ids              = ["vsw-podsa", "vsw-podsb"]
  service_cidr                 = "172.21.0.0/20"
  timezone                     = "Asia/Shanghai"
  enable_rrsa                  = true
  control_plane_log_components = ["apiserver", "scheduler"]
  tags                         = { team = "orchard" }

  addons {
    name = "terway-eniip"
  }
  addons {
    name     = "nginx-ingress-controller"
    disabled = true
  }
  maintenance_window {
    enable           = true
    maintenance_time = "2030-01-01T03:00:00+08:00"
    duration         = "3h"
    weekly_period    = "Monday,Thursday"
  }
}

resource "alicloud_cs_kubernetes_node_pool" "fixed" {
  cluster_id           = alicloud_cs_managed_kubernetes.main.id
  node_pool_name       = "fixed"
  vswitch_ids          = local.vswitch_ids
  instance_types       = ["ecs.g7.xlarge"]
  desired_size         = 3
  key_name             = "operators"
  system_disk_category = "cloud_essd"
  system_disk_size     = 100
  user_data            = base64encode("echo ready")

  data_disks {
    category = "cloud_essd"
    size     = 100
  }
  kubelet_configuration {
    max_pods      = "96"
    eviction_hard = { "memory.available" = "300Mi" }
  }
}

resource "alicloud_cs_kubernetes_node_pool" "scaled" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  node_pool_name   = "scaled"
  vswitch_ids      = local.vswitch_ids
  instance_types   = ["ecs.c7.2xlarge", "ecs.c6.2xlarge"]
  system_disk_size = 60
  key_name         = "operators"
  spot_strategy    = "SpotWithPriceLimit"

  spot_price_limit {
    instance_type = "ecs.c7.2xlarge"
    price_limit   = "0.70"
  }
  scaling_config {
    type     = "cpu"
    min_size = 0
    max_size = 20
  }
  taints {
    key    = "workload"
    value  = "batch"
    effect = "NoExecute"
  }
}

resource "alicloud_cs_kubernetes_node_pool" "managed" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  node_pool_name   = "managed"
  vswitch_ids      = local.vswitch_ids
  instance_types   = ["ecs.g7.xlarge"]
  desired_size     = 1
  system_disk_size = 60
  password         = "Example-Only-1"

  management {
    auto_repair     = true
    auto_vul_fix    = true
    auto_upgrade    = true
    max_unavailable = 2
    auto_vul_fix_policy {
      vul_level = "asap"
    }
  }
}

resource "alicloud_cs_kubernetes_addon" "logs" {
  cluster_id = alicloud_cs_managed_kubernetes.main.id
  name       = "logtail-ds"
  version    = "v1.0.0"
  config     = jsonencode({ IngressDashboardEnabled = "false" })
}

data "alicloud_cs_cluster_credential" "admin" {
  cluster_id                 = alicloud_cs_managed_kubernetes.main.id
  temporary_duration_minutes = 60
}
