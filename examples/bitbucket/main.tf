# Set BITBUCKET_ENDPOINT to https://api.bitbucket.org/2.0, and BITBUCKET_TOKEN to an access token.

terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

variable "workspace" {
  type = string
}

provider "wasm" {
  bitbucket {
    workspace = var.workspace
  }
}

resource "wasm_bitbucket_project" "web" {
  key  = "WEB"
  name = "Web"
}

resource "wasm_bitbucket_repository" "site" {
  name    = "Our Site"
  project = wasm_bitbucket_project.web.key
}

output "clone_url" {
  value = wasm_bitbucket_repository.site.clone_https
}
