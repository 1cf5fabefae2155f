resource "alicloud_cs_managed_kubernetes" "it" {
  name                   = "shop"
  version                = "1.32.7-aliyun.1"
  vswitch_ids            = ["vsw-a"]
  pod_cidr               = "172.20.0.0/16"
  service_account_issuer = "https://kubernetes.default.svc"
  api_audiences          = ["https://kubernetes.default.svc", "vault"]

  addons {
    name = "flannel"
  }
}
