provider "oci" {
  region = "us-ashburn-1"
}

locals {
  compartment_id = "ocid1.compartment.oc1..demo"
}

data "oci_identity_availability_domains" "all" {
  compartment_id = local.compartment_id
}

resource "oci_containerengine_cluster" "shop" {
  compartment_id     = local.compartment_id
  vcn_id             = "ocid1.vcn.oc1.iad.demo"
  name               = "shop"
  kubernetes_version = var.grown ? "v1.33.1" : "v1.32.1"
}

resource "oci_containerengine_node_pool" "workers" {
  cluster_id         = oci_containerengine_cluster.shop.id
  compartment_id     = local.compartment_id
  name               = "workers"
  kubernetes_version = oci_containerengine_cluster.shop.kubernetes_version
  node_shape         = "VM.Standard.E4.Flex"

  node_shape_config {
    ocpus         = 2
    memory_in_gbs = 16
  }
  node_source_details {
    source_type = "IMAGE"
    image_id    = "ocid1.image.oc1.iad.demo"
  }
  node_config_details {
    size = var.grown ? 6 : 3

    dynamic "placement_configs" {
      for_each = data.oci_identity_availability_domains.all.availability_domains
      content {
        availability_domain = placement_configs.value.name
        subnet_id           = "ocid1.subnet.oc1.iad.workers"
      }
    }
  }
}
