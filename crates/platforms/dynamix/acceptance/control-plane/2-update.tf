resource "dynamix_k8s_cp" "it" {
  name             = "shop & co"
  desc             = "второй"
  rg_id            = 10
  k8sci_id         = 3
  network_plugin   = "Calico"
  num              = 1
  cpu              = 2
  ram              = 4096
  disk             = 20
  sep_id           = 1
  sep_pool         = "pool-a"
  chipset          = "Q35"
  extnet_id        = 7
  vins_id          = 9
  with_lb          = true
  ha_mode          = true
  additional_sans  = ["api.example.test"]
  kubelet_config   = jsonencode({ maxPods = 64 })
  lb_sysctl_params = [{ key = "vm.swappiness", value = "20" }, { key = "net.core.somaxconn", value = "1024" }]
  start            = false
  enabled          = false
}
