resource "alicloud_cs_managed_kubernetes" "main" {
  name        = "main"
  vswitch_ids = ["vsw-a"]
}
