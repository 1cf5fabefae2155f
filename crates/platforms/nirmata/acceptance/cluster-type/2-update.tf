resource "nirmata_cluster_type_registered" "it" {
  name                      = "edge"
  cloud                     = "GoogleCloudPlatform"
  system_metadata           = { site = "a" }
  enable_iam_authentication = true

  addons {
    name            = "traces"
    addon_selector  = "traces"
    catalog         = "shared"
    channel         = "Rapid"
    sequence_number = 4
  }
  addons {
    name            = "metrics"
    addon_selector  = "metrics-lite"
    catalog         = "platform"
    channel         = "Rapid"
    sequence_number = 2
  }
  vault_auth {
    name             = "auth-a"
    path             = "k8s/a"
    addon_name       = "injector-a"
    credentials_name = "vault-main"

    roles {
      name                 = "app-a"
      service_account_name = "account-a"
      namespace            = "apps-a"
      policies             = "read-a"
    }
  }
  cluster_roles {
    api_groups = ["apps"]
    resources  = ["deployments"]
    verbs      = ["get"]
  }
}
