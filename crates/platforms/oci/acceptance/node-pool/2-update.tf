resource "oci_containerengine_node_pool" "it" {
  cluster_id          = oci_containerengine_cluster.base.id
  compartment_id      = "ocid1.compartment.oc1..test"
  name                = "second"
  kubernetes_version  = "v1.33.1"
  node_shape          = "VM.Standard.E5.Flex"
  node_metadata       = { role = "second" }
  network_launch_type = "VFIO"
  ssh_public_key      = "ssh-ed25519 second"
  freeform_tags       = { stage = "second" }
  defined_tags        = { "Ops.Stage" = "second" }

  primary_vnic {
    security_attributes = {
      "oracle-zpr.tier.value" = "nodes"
      "oracle-zpr.tier.mode"  = "enforce"
    }
  }
  secondary_vnics {
    display_name = "pods"
    nic_index    = 1

    create_vnic_details {
      subnet_id              = "ocid1.subnet.oc1.iad.pods"
      display_name           = "pods"
      application_resources  = ["storage"]
      assign_ipv6ip          = true
      assign_public_ip       = true
      ip_count               = 16
      nsg_ids                = ["ocid1.networksecuritygroup.oc1.iad.pods"]
      skip_source_dest_check = true
      freeform_tags          = { stage = "second" }
      defined_tags           = { "Ops.Stage" = "second" }
      security_attributes = {
        "oracle-zpr.tier.value" = "pods"
        "oracle-zpr.tier.mode"  = "enforce"
      }

      ipv6address_ipv6subnet_cidr_pair_details {
        ipv6address     = "2001:db8::10"
        ipv6subnet_cidr = "2001:db8::/64"
      }
    }
  }
  node_shape_config {
    ocpus         = 3
    memory_in_gbs = 24.1
  }
  node_source_details {
    source_type             = "IMAGE"
    image_id                = "ocid1.image.oc1.iad.second"
    boot_volume_size_in_gbs = 80
  }
  initial_node_labels {
    key   = "second"
    value = "second"
  }
  node_eviction_node_pool_settings {
    eviction_grace_duration              = "PT0M"
    is_force_delete_after_grace_duration = true
    is_force_action_after_grace_duration = true
  }
  node_pool_cycling_details {
    is_node_cycling_enabled = true
    maximum_surge           = "25%"
    maximum_unavailable     = "1"
    cycle_modes             = ["INSTANCE_REPLACE"]
  }
  node_config_details {
    size                                = 3
    nsg_ids                             = ["ocid1.networksecuritygroup.oc1.iad.nodes"]
    kms_key_id                          = "ocid1.key.oc1.iad.volumes"
    is_pv_encryption_in_transit_enabled = true
    freeform_tags                       = { use = "node" }
    defined_tags                        = { "Ops.Use" = "node" }

    placement_configs {
      availability_domain     = "Exmp:US-ASHBURN-AD-2"
      subnet_id               = "ocid1.subnet.oc1.iad.second"
      host_group_id           = "ocid1.computehostgroup.oc1.iad.second"
      capacity_reservation_id = "ocid1.capacityreservation.oc1.iad.test"
      fault_domains           = ["FAULT-DOMAIN-2"]
    }
    placement_configs {
      availability_domain = "Exmp:US-ASHBURN-AD-3"
      subnet_id           = "ocid1.subnet.oc1.iad.second"
      preemptible_node_config {
        preemption_action {
          type                    = "TERMINATE"
          is_preserve_boot_volume = true
        }
      }
    }
    node_pool_pod_network_option_details {
      cni_type          = "OCI_VCN_IP_NATIVE"
      max_pods_per_node = 20
      pod_nsg_ids       = ["ocid1.networksecuritygroup.oc1.iad.pods"]
      pod_subnet_ids    = ["ocid1.subnet.oc1.iad.second"]
    }
  }
}
