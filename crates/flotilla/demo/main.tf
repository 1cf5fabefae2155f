# A module may have only one required_providers block.
terraform {
  required_providers {
    alicloud = { source = "aliyun/alicloud" }
    dynamix  = { source = "basis/dynamix/dynamix" }
    nirmata  = { source = "nirmata/nirmata" }
    oci      = { source = "oracle/oci" }
    spotinst = { source = "spotinst/spotinst" }
  }
}

variable "grown" {
  description = "Whether the fleet has its second, larger form."
  type        = bool
  default     = false
}
