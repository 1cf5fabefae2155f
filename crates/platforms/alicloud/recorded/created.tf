resource "alicloud_cs_swarm" "test" {
  cidr_block    = "172.20.0.0/24"
  instance_type = "ecs.n4.small"
  vswitch_id    = "vsw-example0001"
  password      = "Example-Only-1"
  name          = "demo"
  node_number   = 2
  image_id      = "centos_7"
  disk_size     = 40
  disk_category = "cloud_ssd"
}
