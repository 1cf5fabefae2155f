# An ACK cluster with a fixed pool, an autoscaled spot pool and an ingress controller.
#
#   flotilla run --sandbox -- tofu init
#   flotilla run --sandbox -- tofu apply

terraform {
  required_providers {
    alicloud = { source = "aliyun/alicloud" }
  }
}

variable "vswitch_ids" {
  description = "vSwitches of one VPC. The sandbox takes any."
  type        = list(string)
  default     = ["vsw-zonea", "vsw-zoneb"]
}

variable "key_name" {
  description = "The ECS key pair for logging in to nodes."
  type        = string
  default     = "operators"
}

provider "alicloud" {
  region = "cn-hangzhou"
}

resource "alicloud_cs_managed_kubernetes" "shop" {
  name         = "shop"
  cluster_spec = "ack.pro.small"
  vswitch_ids  = var.vswitch_ids
  pod_cidr     = "172.20.0.0/16"
  service_cidr = "172.21.0.0/20"
  enable_rrsa  = true
  tags         = { team = "shop" }

  # Keeps the administrator's key out of state. The ephemeral alicloud_cs_cluster_credential gives access instead.
  skip_set_certificate_authority = true

  addons {
    name = "flannel"
  }
  maintenance_window {
    enable           = true
    maintenance_time = "2030-01-01T03:00:00+08:00"
    duration         = "3h"
    weekly_period    = "Thursday"
  }
}

resource "alicloud_cs_kubernetes_node_pool" "system" {
  cluster_id           = alicloud_cs_managed_kubernetes.shop.id
  node_pool_name       = "system"
  vswitch_ids          = var.vswitch_ids
  instance_types       = ["ecs.g7.xlarge"]
  desired_size         = 3
  key_name             = var.key_name
  system_disk_category = "cloud_essd"
  system_disk_size     = 80

  management {
    auto_repair = true
  }
}

resource "alicloud_cs_kubernetes_node_pool" "batch" {
  cluster_id     = alicloud_cs_managed_kubernetes.shop.id
  node_pool_name = "batch"
  vswitch_ids    = var.vswitch_ids
  instance_types = ["ecs.c7.2xlarge", "ecs.c6.2xlarge"]
  spot_strategy  = "SpotAsPriceGo"
  key_name       = var.key_name

  scaling_config {
    min_size = 0
    max_size = 10
  }
  taints {
    key    = "workload"
    value  = "batch"
    effect = "NoSchedule"
  }
}

resource "alicloud_cs_kubernetes_addon" "ingress" {
  cluster_id = alicloud_cs_managed_kubernetes.shop.id
  name       = "nginx-ingress-controller"
  config     = jsonencode({ IngressSlbNetworkType = "internet" })

  depends_on = [alicloud_cs_kubernetes_node_pool.system]
}

output "api_server" {
  value = alicloud_cs_managed_kubernetes.shop.connections["api_server_internet"]
}
