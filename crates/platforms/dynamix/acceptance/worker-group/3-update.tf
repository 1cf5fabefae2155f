resource "dynamix_k8s_wg" "it" {
  k8s_id        = dynamix_k8s_cp.base.k8s_id
  name          = "pool1"
  cpu           = 2
  ram           = 2048
  disk          = 0
  labels        = ["a=1", "b=2"]
  taints        = ["k=v:NoSchedule"]
  worker_sep_id = 1
}
