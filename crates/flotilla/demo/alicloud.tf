provider "alicloud" {
  region = "cn-hangzhou"
}

resource "alicloud_cs_managed_kubernetes" "search" {
  name         = "search"
  cluster_spec = "ack.pro.small"
  version      = "1.33.3-aliyun.1"
  vswitch_ids  = ["vsw-demo"]
  pod_cidr     = "172.20.0.0/16"
  service_cidr = "172.21.0.0/20"
}

resource "alicloud_cs_kubernetes_node_pool" "indexers" {
  cluster_id     = alicloud_cs_managed_kubernetes.search.id
  node_pool_name = "indexers"
  vswitch_ids    = ["vsw-demo"]
  instance_types = ["ecs.g7.xlarge"]
  desired_size   = var.grown ? 5 : 2
}

resource "alicloud_cs_kubernetes_addon" "ingress" {
  cluster_id = alicloud_cs_managed_kubernetes.search.id
  name       = "nginx-ingress-controller"
  version    = var.grown ? "v1.1.0" : "v1.0.0"
}
