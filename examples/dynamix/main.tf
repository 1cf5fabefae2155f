# A highly available cluster with two worker groups. Try it with: flotilla run --sandbox -- tofu apply

terraform {
  required_providers {
    dynamix = { source = "basis/dynamix/dynamix" }
  }
}

variable "controller_url" {
  type    = string
  default = "https://controller.example.test"
}

variable "login_url" {
  type    = string
  default = "https://sso.example.test"
}

variable "resource_group" {
  type    = number
  default = 10
}

variable "kubernetes_version" {
  type    = string
  default = "1.32.6"
}

# The client's id and secret come from DYNAMIX_APP_ID and DYNAMIX_APP_SECRET.
provider "dynamix" {
  authenticator  = "decs3o"
  controller_url = var.controller_url
  oauth2_url     = var.login_url
}

data "dynamix_k8ci_list" "calico" {
  network_plugin = "calico"
}

resource "dynamix_k8s_cp" "shop" {
  name           = "shop"
  desc           = "The shop's production cluster"
  rg_id          = var.resource_group
  k8sci_id       = one([for item in data.dynamix_k8ci_list.calico.items : item.k8ci_id if item.version == var.kubernetes_version])
  network_plugin = "calico"

  num  = 3
  cpu  = 4
  ram  = 8192
  disk = 40

  ha_mode          = true
  additional_sans  = ["api.shop.example.test"]
  kubelet_config   = jsonencode({ maxPods = 64 })
  lb_sysctl_params = [{ key = "net.core.somaxconn", value = "4096" }]

  # A destroy sends the cluster to the recycle bin, and state holds no credential for it.
  permanently      = false
  store_kubeconfig = false
}

resource "dynamix_k8s_wg" "pool" {
  for_each = {
    general = { num = 3, ram = 8192, taints = [] }
    batch   = { num = 2, ram = 16384, taints = ["workload=batch:NoSchedule"] }
  }

  k8s_id     = dynamix_k8s_cp.shop.k8s_id
  name       = each.key
  num        = each.value.num
  cpu        = 4
  ram        = each.value.ram
  labels     = ["workload=${each.key}"]
  taints     = each.value.taints
  cloud_init = yamlencode({ timezone = "UTC" })
}

output "api_address" {
  value = dynamix_k8s_cp.shop.lb_ip
}

output "worker_addresses" {
  value = { for name, pool in dynamix_k8s_wg.pool : name => pool.detailed_info[*].natable_vins_ip }
}
