locals {
  text = var.updated ? "changed" : "example"
}

resource "wasm_kube_configmap" "it" {
  namespace = "default"
  name      = "settings"
  metadata  = { labels = { stage = local.text } }
  data      = var.updated ? { a = "2" } : { a = "1", b = "1" }
}

resource "wasm_kube_secret" "it" {
  namespace   = "default"
  name        = "login"
  metadata    = { labels = { stage = local.text } }
  string_data = { password = "the ${local.text} secret" }
}

resource "wasm_kube_serviceaccount" "it" {
  namespace                       = "default"
  name                            = "builder"
  metadata                        = { labels = { stage = local.text } }
  automount_service_account_token = false
}

resource "wasm_kube_resourcequota" "it" {
  namespace = "default"
  name      = "quota"
  metadata  = { labels = { stage = local.text } }
  spec      = { hard = { cpu = var.updated ? "0.25" : "0.5" } }
}

resource "wasm_kube_service" "it" {
  namespace = "default"
  name      = "web"
  metadata  = { labels = { stage = local.text } }
  spec = {
    selector = { app = "web" }
    ports    = [{ port = 80, target_port = var.updated ? "http" : "8080" }]
  }
}

resource "wasm_kube_podtemplate" "it" {
  namespace = "default"
  name      = "worker"
  metadata  = { labels = { stage = local.text } }
  template = {
    spec = { containers = [{ name = "main", image = "worker:${local.text}" }] }
  }
}
