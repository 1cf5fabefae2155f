resource "oci_containerengine_cluster" "it" {
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "old"
  kubernetes_version = "v1.32.1"

  endpoint_config {
    subnet_id = "ocid1.subnet.oc1.iad.api"
  }
  options {
    add_ons {
      is_kubernetes_dashboard_enabled = true
      is_tiller_enabled               = false
    }
    kubernetes_network_config {
      pods_cidr     = "10.1.0.0/16"
      services_cidr = "10.2.0.0/16"
    }
  }
}
