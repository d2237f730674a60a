locals {
  text = var.updated ? "Changed" : "Example"
}

resource "wasm_forge_org" "it" {
  username    = "acme"
  full_name   = "Acme"
  description = local.text
}

resource "wasm_forge_team" "it" {
  org         = wasm_forge_org.it.username
  name        = "builders"
  description = local.text
  units_map   = { "repo.code" = "read" }
}

resource "wasm_forge_repo" "it" {
  owner       = wasm_forge_org.it.username
  name        = "tools"
  description = local.text
  auto_init   = true
  has_wiki    = false
}

resource "wasm_forge_org_label" "it" {
  org         = wasm_forge_org.it.username
  name        = "bug"
  color       = var.updated ? "#0F0" : "#F00"
  description = local.text
}

resource "wasm_forge_repo_label" "it" {
  owner       = wasm_forge_repo.it.owner
  repo        = wasm_forge_repo.it.name
  name        = "bug"
  color       = var.updated ? "#0F0" : "#F00"
  description = local.text
}

resource "wasm_forge_milestone" "it" {
  owner       = wasm_forge_repo.it.owner
  repo        = wasm_forge_repo.it.name
  title       = "1.0"
  description = local.text
}

resource "wasm_forge_issue" "it" {
  owner = wasm_forge_repo.it.owner
  repo  = wasm_forge_repo.it.name
  title = local.text
}

resource "wasm_forge_comment" "it" {
  owner       = wasm_forge_repo.it.owner
  repo        = wasm_forge_repo.it.name
  issue_index = wasm_forge_issue.it.number
  body        = local.text
}

resource "wasm_forge_release" "it" {
  owner    = wasm_forge_repo.it.owner
  repo     = wasm_forge_repo.it.name
  tag_name = "v1"
  name     = local.text
}

resource "wasm_forge_branch_protection" "it" {
  owner                   = wasm_forge_repo.it.owner
  repo                    = wasm_forge_repo.it.name
  rule_name               = "stable"
  protected_file_patterns = var.updated ? "*.lock" : "*.md"
}

resource "wasm_forge_tag_protection" "it" {
  owner               = wasm_forge_repo.it.owner
  repo                = wasm_forge_repo.it.name
  name_pattern        = var.updated ? "r*" : "s*"
  whitelist_usernames = ["tester"]
}

resource "wasm_forge_oauth2" "it" {
  name                = local.text
  redirect_uris       = ["https://example.com/back"]
  confidential_client = true
}

resource "wasm_forge_org_action_variable" "it" {
  org   = wasm_forge_org.it.username
  name  = "region"
  value = local.text
}

resource "wasm_forge_repo_action_variable" "it" {
  owner = wasm_forge_repo.it.owner
  repo  = wasm_forge_repo.it.name
  name  = "REGION"
  value = local.text
}

resource "wasm_forge_user_action_variable" "it" {
  name  = "REGION"
  value = local.text
}

# The hooks are inactive, so Gitea calls nothing.
resource "wasm_forge_org_hook" "it" {
  org           = wasm_forge_org.it.username
  type          = "gitea"
  active        = false
  config        = { url = "http://127.0.0.1:9/", content_type = "json" }
  branch_filter = var.updated ? "main" : "next"
}

resource "wasm_forge_repo_hook" "it" {
  owner         = wasm_forge_repo.it.owner
  repo          = wasm_forge_repo.it.name
  type          = "gitea"
  active        = false
  config        = { url = "http://127.0.0.1:9/", content_type = "json" }
  events        = var.updated ? ["issues", "push"] : ["issues"]
  branch_filter = "main"
}

resource "wasm_forge_user_hook" "it" {
  type          = "gitea"
  active        = false
  config        = { url = "http://127.0.0.1:9/", content_type = "json" }
  branch_filter = var.updated ? "main" : "next"
}
