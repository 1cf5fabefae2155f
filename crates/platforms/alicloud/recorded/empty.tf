resource "alicloud_cs_swarm" "test" {
  cidr_block    = "172.20.0.0/24"
  instance_type = "ecs.n4.small"
  vswitch_id    = "vsw-example0001"
  password      = "Example-Only-1"
  name          = "empty"
  node_number   = 0
  need_slb      = false
  release_eip   = true
}
