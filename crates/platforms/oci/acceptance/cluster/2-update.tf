resource "oci_containerengine_cluster" "it" {
  compartment_id     = "ocid1.compartment.oc1..test"
  vcn_id             = "ocid1.vcn.oc1.iad.test"
  name               = "second"
  kubernetes_version = "v1.33.1"
  type               = "ENHANCED_CLUSTER"
  kms_key_id         = "ocid1.key.oc1.iad.secrets"
  freeform_tags      = { stage = "second" }
  defined_tags       = { "Ops.Stage" = "second" }

  cluster_pod_network_options {
    cni_type = "OCI_VCN_IP_NATIVE"
  }
  endpoint_config {
    security_attributes = {
      "oracle-zpr.tier.value" = "api"
      "oracle-zpr.tier.mode"  = "enforce"
    }
    subnet_id            = "ocid1.subnet.oc1.iad.api"
    is_public_ip_enabled = true
  }
  image_policy_config {
    is_policy_enabled = true
    key_details {
      kms_key_id = "ocid1.key.oc1.iad.images"
    }
  }
  options {
    admission_controller_options {
      is_pod_security_policy_enabled = true
    }
    open_id_connect_discovery {
      is_open_id_connect_discovery_enabled = true
    }
    open_id_connect_token_authentication_config {
      is_open_id_connect_auth_enabled = true
      issuer_url                      = "https://issuer.example.test"
      client_id                       = "kubernetes"
      ca_certificate                  = "Y2E="
      username_claim                  = "email"
      username_prefix                 = "user:"
      groups_claim                    = "groups"
      groups_prefix                   = "group:"
      signing_algorithms              = ["RS256", "ES256"]
      required_claims {
        key   = "team"
        value = "platform"
      }
    }
    persistent_volume_config {
      freeform_tags = { use = "volume" }
      defined_tags  = { "Ops.Use" = "volume" }
    }
    service_lb_config {
      backend_nsg_ids = ["ocid1.networksecuritygroup.oc1.iad.backends"]
      freeform_tags   = { use = "balancer" }
      defined_tags    = { "Ops.Use" = "balancer" }
    }
  }
}
