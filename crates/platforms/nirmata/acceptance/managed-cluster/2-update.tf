resource "nirmata_cluster" "it" {
  name                    = "prod"
  cluster_type            = "eks-three-pools"
  override_credentials    = "aws-main"
  system_metadata         = { site = "a" }
  cluster_field_override  = { network = "net-1" }
  nodepool_field_override = { machineType = "m5.large" }
  labels                  = { env = "prod" }

  nodepools {
    node_count = 5
  }
  nodepools {
    node_count          = 2
    enable_auto_scaling = true
    min_count           = 2
    max_count           = 6
  }
}
