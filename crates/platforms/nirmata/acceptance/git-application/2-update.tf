resource "nirmata_git_application" "it" {
  name                       = "ingress"
  catalog                    = "default-catalog"
  git_credentials            = "deploy"
  git_repository             = "https://git.example.com/edge.git"
  git_branch                 = "next"
  git_include_list           = ["*.yaml"]
  target_based_kustomization = true
  kustomization_file_path    = "/targets.yaml"
}
