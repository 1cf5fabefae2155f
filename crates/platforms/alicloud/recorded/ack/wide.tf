provider "alicloud" {
  region = "cn-hangzhou"
}

resource "alicloud_cs_managed_kubernetes" "main" {
  name                         = "wide"
  cluster_spec                 = "ack.pro.small"
  vswitch_ids                  = ["vsw-zonea"]
  pod_cidr                     = "172.20.0.0/16"
  service_cidr                 = "172.21.0.0/20"
  node_cidr_mask               = 26
  proxy_mode                   = "iptables"
  new_nat_gateway              = false
  slb_internet_enabled         = false
  deletion_protection          = false
  enable_rrsa                  = false
  is_enterprise_security_group = true
  load_balancer_spec           = "slb.s2.small"
  custom_san                   = "api.example.com,192.0.2.7"
  service_account_issuer       = "https://issuer.example.com"
  api_audiences                = ["one", "two"]
  encryption_provider_key      = "key-example"
  resource_group_id            = "rg-example"
  control_plane_log_components = ["kcm"]
  control_plane_log_ttl        = "7"
  control_plane_log_project    = "logs-example"

  addons {
    name   = "flannel"
    config = ""
  }
  operation_policy {
    cluster_auto_upgrade {
      enabled = true
      channel = "patch"
    }
  }
  maintenance_window {
    enable = false
  }
  delete_options {
    resource_type = "SLB"
    delete_mode   = "retain"
  }
}

resource "alicloud_cs_kubernetes_node_pool" "prepaid" {
  cluster_id                    = alicloud_cs_managed_kubernetes.main.id
  node_pool_name                = "prepaid"
  vswitch_ids                   = ["vsw-zonea"]
  instance_types                = ["ecs.g7.xlarge"]
  desired_size                  = 1
  instance_charge_type          = "PrePaid"
  period                        = 1
  period_unit                   = "Month"
  auto_renew                    = true
  auto_renew_period             = 1
  security_group_ids            = ["sg-two", "sg-one"]
  image_type                    = "ContainerOS"
  runtime_name                  = "containerd"
  runtime_version               = "1.6.28"
  cpu_policy                    = "static"
  node_name_mode                = "customized,web,ip,prod"
  internet_charge_type          = "PayByTraffic"
  internet_max_bandwidth_out    = 5
  system_disk_category          = "cloud_essd"
  system_disk_performance_level = "PL1"
  system_disk_encrypted         = true
  system_disk_kms_key           = "key-example"
  kms_encrypted_password        = base64encode("Example-Only-1")
  pre_user_data                 = base64encode("echo early")
  unschedulable                 = true
  force_delete                  = true

  data_disks {
    category          = "cloud_essd"
    size              = 200
    encrypted         = "true"
    performance_level = "PL1"
    auto_format       = "true"
    file_system       = "xfs"
    mount_target      = "/data"
  }
  taints {
    key = "bare"
  }
  labels {
    key = "bare"
  }
  kubelet_configuration {
    registry_pull_qps     = "0"
    serialize_image_pulls = "false"
    kube_reserved         = { cpu = "500m" }
    feature_gates         = { GracefulNodeShutdown = true }
  }
  rolling_policy {
    max_parallelism = 2
  }
}

resource "alicloud_cs_kubernetes_node_pool" "mixed" {
  cluster_id                               = alicloud_cs_managed_kubernetes.main.id
  node_pool_name                           = "mixed"
  vswitch_ids                              = ["vsw-zonea"]
  instance_types                           = ["ecs.g7.xlarge", "ecs.g6.xlarge"]
  multi_az_policy                          = "COST_OPTIMIZED"
  spot_strategy                            = "SpotAsPriceGo"
  spot_instance_pools                      = 2
  spot_instance_remedy                     = true
  compensate_with_on_demand                = true
  on_demand_base_capacity                  = 0
  on_demand_percentage_above_base_capacity = 20
  system_disk_categories                   = ["cloud_essd", "cloud_ssd"]
  scaling_policy                           = "recycle"

  scaling_config {
    min_size                 = 1
    max_size                 = 4
    type                     = "spot"
    is_bond_eip              = true
    eip_bandwidth            = 5
    eip_internet_charge_type = "PayByBandwidth"
  }
  management {
    auto_repair      = true
    auto_upgrade     = true
    surge_percentage = 10
    auto_repair_policy {
      restart_node = true
    }
    auto_upgrade_policy {
      auto_upgrade_kubelet = true
    }
  }
  private_pool_options {
    private_pool_options_match_criteria = "Open"
  }
}
