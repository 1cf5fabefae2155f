resource "oci_containerengine_node_pool" "it" {
  cluster_id         = oci_containerengine_cluster.base.id
  compartment_id     = "ocid1.compartment.oc1..elsewhere"
  name               = "first"
  kubernetes_version = "v1.32.1"
  node_shape         = "VM.Standard.E4.Flex"
  node_metadata      = { role = "first" }
  ssh_public_key     = "ssh-ed25519 first"
  freeform_tags      = { stage = "first" }
  defined_tags       = { "Ops.Stage" = "first" }

  node_shape_config {
    ocpus         = 2
    memory_in_gbs = 16
  }
  node_source_details {
    source_type = "IMAGE"
    image_id    = "ocid1.image.oc1.iad.first"
  }
  initial_node_labels {
    key   = "first"
    value = "first"
  }
  node_config_details {
    compute_cluster_id = "ocid1.computecluster.oc1.iad.third"
    size               = 2

    placement_configs {
      availability_domain = "Exmp:US-ASHBURN-AD-1"
      subnet_id           = "ocid1.subnet.oc1.iad.first"
    }
    node_pool_pod_network_option_details {
      cni_type       = "OCI_VCN_IP_NATIVE"
      pod_subnet_ids = ["ocid1.subnet.oc1.iad.first"]
    }
  }
}
