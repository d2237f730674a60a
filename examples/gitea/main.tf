# Set GITEA_ENDPOINT to the server's URL, and GITEA_TOKEN to an access token.

terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

variable "repository" {
  type    = string
  default = "site"
}

variable "webhook_secret" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "wasm_gitea_organization" "acme" {
  name      = "acme"
  full_name = "Acme Ltd"
}

resource "wasm_gitea_repository" "site" {
  owner     = wasm_gitea_organization.acme.name
  name      = var.repository
  auto_init = true
  has_wiki  = false
}

resource "wasm_gitea_label" "bug" {
  repository_id = wasm_gitea_repository.site.id
  name          = "kind/bug"
  color         = "#F00"
}

resource "wasm_gitea_webhook" "ci" {
  repository_id  = wasm_gitea_repository.site.id
  url            = "https://ci.example.com/hook"
  events         = ["push", "issues"]
  secret         = var.webhook_secret
  secret_version = 1
}

output "clone_url" {
  value = wasm_gitea_repository.site.clone_url
}
