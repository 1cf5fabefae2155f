# A module with a test that needs no account: flotilla run --sandbox -- tofu test

terraform {
  required_providers {
    oci = { source = "oracle/oci" }
  }
}

variable "compartment_id" { type = string }
variable "vcn_id" { type = string }
variable "subnet_id" { type = string }
variable "nodes" { type = number }

data "oci_identity_availability_domains" "all" {
  compartment_id = var.compartment_id
}

resource "oci_containerengine_cluster" "this" {
  compartment_id     = var.compartment_id
  vcn_id             = var.vcn_id
  name               = "service"
  kubernetes_version = "v1.33.1"
}

resource "oci_containerengine_node_pool" "this" {
  cluster_id     = oci_containerengine_cluster.this.id
  compartment_id = var.compartment_id
  name           = "workers"
  node_shape     = "VM.Standard2.1"

  node_source_details {
    source_type = "IMAGE"
    image_id    = "ocid1.image.oc1.iad.example"
  }
  node_config_details {
    size = var.nodes

    dynamic "placement_configs" {
      for_each = data.oci_identity_availability_domains.all.availability_domains
      content {
        availability_domain = placement_configs.value.name
        subnet_id           = var.subnet_id
      }
    }
  }
}

output "domains" {
  value = [for node in oci_containerengine_node_pool.this.nodes : node.availability_domain if node.state == "ACTIVE"]
}
