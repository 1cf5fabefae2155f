# An enhanced OKE cluster with a pool of workers and cert-manager.
# To try it without an account: flotilla run --sandbox -- tofu apply

terraform {
  required_providers {
    oci = { source = "oracle/oci" }
  }
}

provider "oci" {
  ignore_defined_tags = ["Oracle-Tags.CreatedBy", "Oracle-Tags.CreatedOn"]
}

variable "compartment_id" {
  default = "ocid1.compartment.oc1..example"
}

variable "subnet_ids" {
  default = {
    api     = "ocid1.subnet.oc1.iad.api"
    workers = "ocid1.subnet.oc1.iad.workers"
    pods    = "ocid1.subnet.oc1.iad.pods"
  }
}

variable "kubernetes_version" {
  default = "v1.33.1"
}

data "oci_core_subnet" "api" {
  subnet_id = var.subnet_ids.api
}

data "oci_identity_availability_domains" "all" {
  compartment_id = var.compartment_id
}

data "oci_containerengine_node_pool_option" "all" {
  node_pool_option_id = "all"
  compartment_id      = var.compartment_id
}

locals {
  # Oracle Linux 8 for x86 without a GPU, built for this version of Kubernetes.
  image_pattern = "^Oracle-Linux-8\\.\\d+-[\\d.]+-\\d+-OKE-${trimprefix(var.kubernetes_version, "v")}-"
  images = {
    for source in data.oci_containerengine_node_pool_option.all.sources :
    source.source_name => source.image_id if can(regex(local.image_pattern, source.source_name))
  }
  newest_image = local.images[reverse(keys(local.images))[0]]
}

resource "oci_containerengine_cluster" "main" {
  compartment_id     = var.compartment_id
  vcn_id             = data.oci_core_subnet.api.vcn_id
  name               = "example"
  type               = "ENHANCED_CLUSTER"
  kubernetes_version = var.kubernetes_version

  endpoint_config {
    subnet_id = var.subnet_ids.api
  }
  cluster_pod_network_options {
    cni_type = "OCI_VCN_IP_NATIVE"
  }
}

resource "oci_containerengine_node_pool" "workers" {
  compartment_id     = var.compartment_id
  cluster_id         = oci_containerengine_cluster.main.id
  name               = "workers"
  kubernetes_version = var.kubernetes_version
  node_shape         = "VM.Standard.E4.Flex"

  node_shape_config {
    ocpus         = 2
    memory_in_gbs = 16
  }
  node_source_details {
    source_type = "IMAGE"
    image_id    = local.newest_image
  }
  node_config_details {
    size = 3

    dynamic "placement_configs" {
      for_each = data.oci_identity_availability_domains.all.availability_domains
      content {
        availability_domain = placement_configs.value.name
        subnet_id           = var.subnet_ids.workers
      }
    }
    node_pool_pod_network_option_details {
      cni_type       = "OCI_VCN_IP_NATIVE"
      pod_subnet_ids = [var.subnet_ids.pods]
    }
  }
}

resource "oci_containerengine_addon" "cert_manager" {
  # Through the pool, so that its pods have nodes to run on.
  cluster_id                       = oci_containerengine_node_pool.workers.cluster_id
  addon_name                       = "CertManager"
  remove_addon_resources_on_delete = true

  configurations {
    key   = "numOfReplicas"
    value = "2"
  }
}

output "token_command" {
  value = "flotilla token oci --cluster-id ${oci_containerengine_cluster.main.id}"
}
