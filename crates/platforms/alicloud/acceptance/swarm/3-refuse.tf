# says: A Swarm cluster cannot shrink
resource "alicloud_cs_swarm" "it" {
  cidr_block    = "172.20.0.0/24"
  instance_type = "ecs.n4.small"
  vswitch_id    = "vsw-nodes"
  password      = "S3cret-marker"
  name          = "集群-2"
  node_number   = 1
  image_id      = "centos_7"
}
