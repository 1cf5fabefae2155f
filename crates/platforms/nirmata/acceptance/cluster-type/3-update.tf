resource "nirmata_cluster_type_registered" "it" {
  name                     = "edge"
  cloud                    = "GoogleCloudPlatform"
  enable_iam_authorization = true

  vault_auth {
    name             = "auth-b"
    path             = "k8s/b"
    addon_name       = "injector-b"
    credentials_id   = "00000000-0000-4000-8000-0000000000aa"
    delete_auth_path = true

    roles {
      name                 = "app-b"
      service_account_name = "account-b"
      namespace            = "apps-b"
      policies             = "read-b"
    }
  }
  cluster_roles {
    api_groups = ["batch"]
    resources  = ["jobs"]
    verbs      = ["list"]
  }
}
