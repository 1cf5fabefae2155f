# says: An enhanced cluster cannot become basic
resource "oci_containerengine_cluster" "it" {
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "second"
  kubernetes_version = "v1.33.1"
  type               = "BASIC_CLUSTER"
  kms_key_id         = "ocid1.key.oc1.iad.secrets"
  freeform_tags      = { stage = "second" }
  defined_tags       = { "Ops.Stage" = "second" }

  cluster_pod_network_options {
    cni_type = "OCI_VCN_IP_NATIVE"
  }
  endpoint_config {
    subnet_id            = "ocid1.subnet.oc1.iad.api"
    is_public_ip_enabled = true
  }
  options {
    open_id_connect_token_authentication_config {
      is_open_id_connect_auth_enabled = true
      configuration_file              = "and0OiBbXQo="
    }
  }
}
