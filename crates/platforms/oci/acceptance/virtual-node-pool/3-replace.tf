resource "oci_containerengine_virtual_node_pool" "it" {
  cluster_id     = oci_containerengine_cluster.base.id
  compartment_id = "ocid1.compartment.oc1..other"
  display_name   = "second"
  size           = 2
  nsg_ids        = ["ocid1.networksecuritygroup.oc1.iad.second"]
  freeform_tags  = { stage = "second" }
  defined_tags   = { "Ops.Stage" = "second" }

  placement_configurations {
    availability_domain = "Exmp:US-ASHBURN-AD-2"
    fault_domain        = ["FAULT-DOMAIN-2"]
    subnet_id           = "ocid1.subnet.oc1.iad.second"
  }
  pod_configuration {
    shape     = "Pod.Standard.A1.Flex"
    subnet_id = "ocid1.subnet.oc1.iad.second"
    nsg_ids   = ["ocid1.networksecuritygroup.oc1.iad.second"]
  }
  initial_virtual_node_labels {
    key   = "second"
    value = "second"
  }
  taints {
    key    = "second"
    value  = "second"
    effect = "NoExecute"
  }
  virtual_node_tags {
    freeform_tags = { stage = "second" }
    defined_tags  = { "Ops.Stage" = "second" }
  }
}
