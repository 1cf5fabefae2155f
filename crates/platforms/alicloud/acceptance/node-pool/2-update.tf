resource "alicloud_cs_kubernetes_node_pool" "it" {
  cluster_id        = alicloud_cs_managed_kubernetes.main.id
  node_pool_name    = "workers-2"
  resource_group_id = "rg-shop"
  vswitch_ids       = ["vsw-a", "vsw-b"]
  instance_types    = ["ecs.g7.2xlarge", "ecs.g6.2xlarge"]
  desired_size      = 4
  multi_az_policy   = "COST_OPTIMIZED"
  image_id          = "m-shop"
  image_type        = "Custom"
  platform          = "CentOS"
  rds_instances     = ["rm-orders"]
  tags              = { team = "shop" }

  kms_encrypted_password = base64encode("S3cret-marker-2")
  kms_encryption_context = { purpose = "nodes" }

  instance_charge_type       = "PrePaid"
  period                     = 3
  period_unit                = "Month"
  auto_renew                 = true
  auto_renew_period          = 1
  internet_charge_type       = "PayByTraffic"
  internet_max_bandwidth_out = 10

  system_disk_category           = "cloud_essd"
  system_disk_categories         = ["cloud_essd", "cloud_auto"]
  system_disk_size               = 200
  system_disk_performance_level  = "PL1"
  system_disk_provisioned_iops   = 1000
  system_disk_bursting_enabled   = true
  system_disk_encrypted          = true
  system_disk_encrypt_algorithm  = "aes-256"
  system_disk_kms_key            = "key-disks"
  system_disk_snapshot_policy_id = "sp-daily"

  cpu_policy            = "static"
  runtime_name          = "Sandboxed-Container.runv"
  runtime_version       = "2.2.0"
  unschedulable         = true
  install_cloud_monitor = false
  pre_user_data         = base64encode("echo before")
  user_data             = "#!/bin/sh\necho after"
  update_nodes          = true

  labels {
    key   = "tier"
    value = "web"
  }
  taints {
    key    = "dedicated"
    value  = "web"
    effect = "NoExecute"
  }
  data_disks {
    name                    = "images"
    category                = "cloud_auto"
    size                    = 100
    performance_level       = "PL1"
    provisioned_iops        = 500
    bursting_enabled        = true
    encrypted               = "true"
    kms_key_id              = "key-disks"
    snapshot_id             = "s-base"
    auto_snapshot_policy_id = "sp-daily"
    device                  = "/dev/xvdb"
    auto_format             = "true"
    file_system             = "xfs"
    mount_target            = "/var/lib/images"
  }
  private_pool_options {
    private_pool_options_id             = "eap-shop"
    private_pool_options_match_criteria = "Target"
  }
  management {
    auto_repair      = true
    auto_upgrade     = true
    auto_vul_fix     = true
    max_unavailable  = 2
    surge            = 1
    surge_percentage = 10

    auto_repair_policy {
      restart_node = true
    }
    auto_upgrade_policy {
      auto_upgrade_kubelet = true
    }
    auto_vul_fix_policy {
      restart_node = true
      vul_level    = "asap"
    }
  }
  kubelet_configuration {
    max_pods                        = 64
    pod_pids_limit                  = 4096
    read_only_port                  = 0
    event_burst                     = 20
    event_record_qps                = 10
    registry_burst                  = 20
    registry_pull_qps               = 10
    kube_api_burst                  = 40
    kube_api_qps                    = 20
    container_log_max_files         = 5
    container_log_max_workers       = 2
    container_log_max_size          = "20Mi"
    container_log_monitor_interval  = "15s"
    image_gc_high_threshold_percent = 80
    image_gc_low_threshold_percent  = 70
    serialize_image_pulls           = false
    cpu_cfs_quota                   = true
    cpu_cfs_quota_period            = "50ms"
    cpu_manager_policy              = "static"
    memory_manager_policy           = "Static"
    topology_manager_policy         = "restricted"
    system_reserved                 = { cpu = "500m" }
    kube_reserved                   = { memory = "1Gi" }
    eviction_hard                   = { "memory.available" = "500Mi" }
    eviction_soft                   = { "memory.available" = "1Gi" }
    eviction_soft_grace_period      = { "memory.available" = "1m" }
    feature_gates                   = { GracefulNodeShutdown = true }
    allowed_unsafe_sysctls          = ["net.core.*"]
    cluster_dns                     = ["172.21.0.10"]
    server_tls_bootstrap            = true

    reserved_memory {
      numa_node = 1
      limits    = { memory = "1Gi" }
    }
    tracing {
      endpoint                  = "localhost:4317"
      sampling_rate_per_million = 100
    }
  }
  containerd_config {
    max_concurrent_downloads    = 6
    limit_core                  = 0
    limit_no_file               = 65536
    limit_mem_lock              = 131072
    ignore_image_defined_volume = true
    registry_mirrors            = ["registry.example.test=https://mirror.example.test"]
    insecure_registries         = ["lab.example.test"]
  }
  upgrade_policy {
    kubernetes_version = "1.33.3-aliyun.1"
    image_id           = "m-shop"
    runtime            = "Sandboxed-Container.runv"
    runtime_version    = "2.2.0"
    use_replace        = true
  }
  rolling_policy {
    max_parallelism = 2
    batch_interval  = 5
    pause_policy    = "NotPause"
    node_names      = ["node-1"]
  }
}
