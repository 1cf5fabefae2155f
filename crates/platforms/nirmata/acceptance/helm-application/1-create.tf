resource "nirmata_helm_application" "it" {
  name          = "cache"
  catalog       = "default-catalog"
  repository    = "charts"
  application   = "redis"
  location      = "https://charts.example.com/redis-1.0.0.tgz"
  chart_version = "1.0.0"
  app_version   = "7.0"
}
