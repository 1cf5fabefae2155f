# Registers a cluster, publishes an application, and installs it on the cluster as an add-on.
#
#   flotilla run --sandbox -- tofu apply    # no account needed
#   flotilla run -- tofu apply              # with NIRMATA_TOKEN set
#
# A real cluster connects only once the files in ./controller have been applied to it, and the add-on waits for that.

terraform {
  required_providers {
    nirmata = { source = "nirmata/nirmata" }
  }
}

variable "site" {
  description = "Where the cluster stands."
  type        = string
  default     = "lisbon"
}

resource "nirmata_cluster_type_registered" "edge" {
  name  = "edge"
  cloud = "Other"
}

resource "nirmata_cluster_registered" "site" {
  name                    = "edge-${var.site}"
  cluster_type            = nirmata_cluster_type_registered.edge.name
  controller_yamls_folder = "controller"
  labels                  = { site = var.site }

  access_control_list {
    entity_type = "team"
    name        = "sre"
    permission  = "edit"
  }
}

resource "nirmata_catalog" "platform" {
  name        = "platform"
  description = "What every cluster runs"
}

resource "nirmata_catalog_application" "node_exporter" {
  name    = "node-exporter"
  catalog = nirmata_catalog.platform.name
  yamls   = <<-YAML
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: node-exporter
    spec:
      selector:
        matchLabels: { app: node-exporter }
      template:
        metadata:
          labels: { app: node-exporter }
        spec:
          containers:
            - name: node-exporter
              image: prom/node-exporter:v1.8.2
  YAML
}

resource "nirmata_cluster_addons" "node_exporter" {
  name        = "node-exporter"
  cluster     = nirmata_cluster_registered.site.name
  catalog     = nirmata_catalog.platform.name
  application = nirmata_catalog_application.node_exporter.name
  channel     = "Stable"
  namespace   = "monitoring"
}

output "controller_manifests" {
  description = "Apply the files in this folder to the cluster, in the order of their names."
  value       = nirmata_cluster_registered.site.controller_yamls_folder
}
