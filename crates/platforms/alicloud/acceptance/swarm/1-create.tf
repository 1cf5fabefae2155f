resource "alicloud_cs_swarm" "it" {
  cidr_block    = "172.20.0.0/24"
  instance_type = "ecs.n4.small"
  vswitch_id    = "vsw-nodes"
  password      = "S3cret-marker"
  name          = "shop"
  node_number   = 2
  image_id      = "centos_7"
}
