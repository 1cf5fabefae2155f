provider "alicloud" {
  region = "cn-hangzhou"
}

locals {
  vswitch_ids = ["vsw-zonea", "vsw-zoneb"]
}

resource "alicloud_cs_managed_kubernetes" "main" {
  name                         = "orchard"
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
    weekly_period    = "Thursday"
  }
}

resource "alicloud_cs_kubernetes_node_pool" "fixed" {
  cluster_id           = alicloud_cs_managed_kubernetes.main.id
  node_pool_name       = "fixed"
  vswitch_ids          = local.vswitch_ids
  instance_types       = ["ecs.g7.xlarge"]
  desired_size         = 2
  key_name             = "operators"
  system_disk_category = "cloud_essd"
  system_disk_size     = 80
  user_data            = base64encode("echo ready")
  tags                 = { pool = "fixed" }

  data_disks {
    category = "cloud_essd"
    size     = 100
  }
  labels {
    key   = "tier"
    value = "system"
  }
  kubelet_configuration {
    max_pods      = "64"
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
    max_size = 10
  }
  taints {
    key    = "workload"
    value  = "batch"
    effect = "NoSchedule"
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
    max_unavailable = 1
    auto_vul_fix_policy {
      vul_level = "asap"
    }
  }
}

resource "alicloud_cs_kubernetes_addon" "logs" {
  cluster_id = alicloud_cs_managed_kubernetes.main.id
  name       = "logtail-ds"
  version    = "v1.0.0"
  config     = jsonencode({ IngressDashboardEnabled = "true" })
}

data "alicloud_cs_cluster_credential" "admin" {
  cluster_id                 = alicloud_cs_managed_kubernetes.main.id
  temporary_duration_minutes = 60
}
