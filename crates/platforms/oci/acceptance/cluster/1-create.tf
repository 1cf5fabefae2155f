resource "oci_containerengine_cluster" "it" {
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "first"
  kubernetes_version = "v1.32.1"
  kms_key_id         = "ocid1.key.oc1.iad.secrets"
  freeform_tags      = { stage = "first" }
  defined_tags       = { "Ops.Stage" = "first" }

  cluster_pod_network_options {
    cni_type = "OCI_VCN_IP_NATIVE"
  }
  endpoint_config {
    subnet_id = "ocid1.subnet.oc1.iad.api"
    nsg_ids   = ["ocid1.networksecuritygroup.oc1.iad.first"]
  }
  options {
    ip_families           = ["IPv4", "IPv6"]
    service_lb_subnet_ids = ["ocid1.subnet.oc1.iad.lb"]
  }
}
