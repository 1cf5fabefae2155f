# says: system_metadata cannot be changed
resource "nirmata_cluster" "it" {
  name                    = "prod"
  cluster_type            = "eks-three-pools"
  override_credentials    = "aws-main"
  system_metadata         = { site = "b" }
  cluster_field_override  = { network = "net-1" }
  nodepool_field_override = { machineType = "m5.large" }
  labels                  = {}

  nodepools {
    node_count = 5
  }
  nodepools {
    node_count = 4
  }
}
