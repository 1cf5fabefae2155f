# says: A Pro cluster cannot become basic
resource "alicloud_cs_managed_kubernetes" "it" {
  name                   = "shop-2"
  vswitch_ids            = ["vsw-a", "vsw-b"]
  pod_cidr               = "172.20.0.0/16"
  service_account_issuer = "https://kubernetes.default.svc"
  api_audiences          = ["https://kubernetes.default.svc", "vault"]

  cluster_spec        = "ack.standard"
  deletion_protection = false
  enable_rrsa         = true
  disable_encryption  = true

  addons {
    name = "flannel"
  }
  audit_log_config {
    enabled = false
  }
}
