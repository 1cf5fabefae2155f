resource "alicloud_cs_managed_kubernetes" "it" {
  name                   = "shop-2"
  version                = "1.33.3-aliyun.1"
  vswitch_ids            = ["vsw-a", "vsw-b"]
  pod_cidr               = "172.20.0.0/16"
  service_account_issuer = "https://kubernetes.default.svc"
  api_audiences          = ["https://kubernetes.default.svc", "vault"]

  cluster_spec            = "ack.pro.xlarge"
  resource_group_id       = "rg-shop"
  security_group_id       = "sg-shop"
  timezone                = "Europe/Berlin"
  custom_san              = "api.example.test, 192.0.2.1"
  enable_rrsa             = true
  encryption_provider_key = "key-secrets"
  tags                    = { team = "shop & co" }

  control_plane_log_components = ["apiserver", "scheduler"]
  control_plane_log_ttl        = "7"
  control_plane_log_project    = "shop-logs"

  addons {
    name = "flannel"
  }
  audit_log_config {
    enabled          = true
    sls_project_name = "shop-audit"
  }
  maintenance_window {
    enable           = true
    maintenance_time = "2030-01-01T03:00:00+08:00"
    duration         = "3h"
    weekly_period    = "Monday,Thursday"
  }
  operation_policy {
    cluster_auto_upgrade {
      enabled = true
      channel = "stable"
    }
  }
  control_plane_endpoints_config {
    load_balancers_config {
      endpoint_type    = "private"
      load_balancer_id = "lb-private"
    }
    load_balancers_config {
      endpoint_type    = "public"
      load_balancer_id = "lb-public"
    }
    internal_dns_config {
      enabled   = true
      bind_vpcs = ["vpc-sandbox"]
    }
  }
}
