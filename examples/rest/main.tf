# Manages Gitea with no Gitea plugin. Set REST_ENDPOINT to the server's URL followed by /api/v1, and
# REST_TOKEN to an access token.

terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

resource "wasm_rest_object" "org" {
  path     = "/orgs"
  id_field = "username"
  update   = { method = "PATCH" }
  body     = { username = "acme", visibility = "private" }
}

resource "wasm_rest_object" "repo" {
  path        = "/orgs/${wasm_rest_object.org.id}/repos"
  object_path = "/repos/${wasm_rest_object.org.id}/{id}"
  id_field    = "name"
  update      = { method = "PATCH" }
  export      = ["clone_url", "owner.login"]

  body = {
    name     = "site"
    private  = true
    has_wiki = false
  }
}

data "wasm_rest_object" "server" {
  path   = "/version"
  export = ["version"]
}

output "clone_url" {
  value = wasm_rest_object.repo.output.clone_url
}

output "gitea_version" {
  value = data.wasm_rest_object.server.output.version
}
