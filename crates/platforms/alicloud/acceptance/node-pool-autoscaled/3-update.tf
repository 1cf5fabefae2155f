resource "alicloud_cs_kubernetes_node_pool" "it" {
  cluster_id       = alicloud_cs_managed_kubernetes.main.id
  name             = "burst-2"
  vswitch_ids      = ["vsw-a"]
  system_disk_size = 80
  scaling_policy   = "recycle"

  spot_strategy                            = "SpotWithPriceLimit"
  spot_instance_pools                      = 2
  spot_instance_remedy                     = true
  compensate_with_on_demand                = true
  on_demand_base_capacity                  = 0
  on_demand_percentage_above_base_capacity = 20

  spot_price_limit {
    instance_type = "ecs.g7.xlarge"
    price_limit   = "0.70"
  }
  scaling_config {
    type                     = "spot"
    min_size                 = 1
    max_size                 = 9
    is_bond_eip              = true
    eip_bandwidth            = 5
    eip_internet_charge_type = "PayByTraffic"
  }
  instance_patterns {
    instance_family_level   = "EnterpriseLevel"
    cores                   = 4
    min_cpu_cores           = 2
    max_cpu_cores           = 8
    memory                  = 16
    min_memory_size         = 7.5
    max_memory_size         = 32
    cpu_architectures       = ["X86"]
    instance_categories     = ["General-purpose"]
    instance_type_families  = ["ecs.g7"]
    excluded_instance_types = ["ecs.g7.large"]
  }
}
