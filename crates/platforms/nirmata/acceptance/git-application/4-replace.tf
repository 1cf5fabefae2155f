resource "nirmata_git_application" "it" {
  name            = "ingress"
  catalog         = "default-catalog"
  git_credentials = ""
  git_repository  = "https://git.example.com/edge.git"
  git_branch      = "next"
  namespace       = "edge"
}
