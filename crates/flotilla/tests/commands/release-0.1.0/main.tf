terraform {
  required_providers {
    alicloud = { source = "aliyun/alicloud" }
    dynamix  = { source = "basis/dynamix/dynamix" }
    nirmata  = { source = "nirmata/nirmata" }
    oci      = { source = "oracle/oci" }
    spotinst = { source = "spotinst/spotinst" }
  }
}

variable "grown" {
  description = "Whether the fleet has its second, larger form."
  type        = bool
  default     = false
}

provider "alicloud" {
  region = "cn-hangzhou"
}

resource "alicloud_cs_managed_kubernetes" "search" {
  name                           = "search"
  skip_set_certificate_authority = true
  cluster_spec                   = "ack.pro.small"
  version                        = "1.33.3-aliyun.1"
  vswitch_ids                    = ["vsw-demo"]
  pod_cidr                       = "172.20.0.0/16"
  service_cidr                   = "172.21.0.0/20"
}

resource "alicloud_cs_kubernetes_node_pool" "indexers" {
  cluster_id     = alicloud_cs_managed_kubernetes.search.id
  node_pool_name = "indexers"
  vswitch_ids    = ["vsw-demo"]
  instance_types = ["ecs.g7.xlarge"]
  desired_size   = var.grown ? 5 : 2
}

resource "alicloud_cs_kubernetes_addon" "ingress" {
  cluster_id = alicloud_cs_managed_kubernetes.search.id
  name       = "nginx-ingress-controller"
  version    = var.grown ? "v1.1.0" : "v1.0.0"
}

data "dynamix_k8ci_list" "calico" {
  network_plugin = "calico"
}

resource "dynamix_k8s_cp" "billing" {
  name             = "billing"
  desc             = var.grown ? "Billing and reports" : "Billing"
  rg_id            = 10
  store_kubeconfig = false
  k8sci_id         = data.dynamix_k8ci_list.calico.items[0].k8ci_id
  network_plugin   = "calico"
}

resource "dynamix_k8s_wg" "billing" {
  k8s_id = dynamix_k8s_cp.billing.k8s_id
  name   = "workers"
  num    = var.grown ? 4 : 2
}

resource "nirmata_catalog" "platform" {
  name = "platform"
}

resource "nirmata_catalog_application" "metrics" {
  name    = "metrics"
  catalog = nirmata_catalog.platform.name
  yamls   = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "metrics" } })
}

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

resource "spotinst_ocean_aks_np" "search" {
  name                                   = "search"
  controller_cluster_id                  = "search"
  aks_cluster_name                       = "search"
  aks_region                             = "westeurope"
  aks_resource_group_name                = "search"
  aks_infrastructure_resource_group_name = "MC_search_search_westeurope"
  availability_zones                     = ["1", "2", "3"]
}

resource "spotinst_ocean_aks_np_virtual_node_group" "indexers" {
  name               = "indexers"
  ocean_id           = spotinst_ocean_aks_np.search.id
  kubernetes_version = var.grown ? "1.33" : "1.32"
  max_count          = var.grown ? 20 : 10

  update_policy {
    should_roll      = true
    conditioned_roll = true
  }
}
