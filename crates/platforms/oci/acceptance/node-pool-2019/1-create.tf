resource "oci_containerengine_node_pool" "it" {
  cluster_id          = oci_containerengine_cluster.base.id
  compartment_id      = "ocid1.compartment.oc1..test"
  name                = "old"
  node_shape          = "VM.Standard2.1"
  node_image_name     = "Oracle-Linux-7.6"
  subnet_ids          = ["ocid1.subnet.oc1.iad.a"]
  quantity_per_subnet = 1
}
