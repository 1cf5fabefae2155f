resource "alicloud_cs_managed_kubernetes" "it" {
  name       = "shop-2"
  zone_ids   = ["cn-beijing-a"]
  proxy_mode = "iptables"

  control_plane_endpoints_config {
    load_balancers_config {
      endpoint_type    = "public"
      load_balancer_id = "lb-public"
    }
    internal_dns_config {
      enabled = true
    }
  }
}
