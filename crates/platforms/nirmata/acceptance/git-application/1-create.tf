resource "nirmata_git_application" "it" {
  name                    = "ingress"
  catalog                 = "default-catalog"
  git_credentials         = "ci"
  git_repository          = "https://git.example.com/ingress.git"
  git_branch              = "main"
  git_directory_list      = ["/base"]
  fixed_kustomization     = true
  kustomization_file_path = "/kustomization.yaml"
}
