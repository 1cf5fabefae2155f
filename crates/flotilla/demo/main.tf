variable "grown" {
  description = "Whether the fleet has its second, larger form."
  type        = bool
  default     = false
}
