resource "oci_containerengine_virtual_node_pool" "it" {
  cluster_id     = oci_containerengine_cluster.base.id
  compartment_id = "ocid1.compartment.oc1..test"
  display_name   = "first"
  size           = 1
  nsg_ids        = ["ocid1.networksecuritygroup.oc1.iad.first"]
  freeform_tags  = { stage = "first" }
  defined_tags   = { "Ops.Stage" = "first" }

  placement_configurations {
    availability_domain = "Exmp:US-ASHBURN-AD-1"
    fault_domain        = ["FAULT-DOMAIN-1"]
    subnet_id           = "ocid1.subnet.oc1.iad.first"
  }
  pod_configuration {
    shape     = "Pod.Standard.E4.Flex"
    subnet_id = "ocid1.subnet.oc1.iad.first"
    nsg_ids   = ["ocid1.networksecuritygroup.oc1.iad.first"]
  }
  initial_virtual_node_labels {
    key   = "first"
    value = "first"
  }
  taints {
    key    = "first"
    value  = "first"
    effect = "NoSchedule"
  }
  virtual_node_tags {
    freeform_tags = { stage = "first" }
    defined_tags  = { "Ops.Stage" = "first" }
  }
}
