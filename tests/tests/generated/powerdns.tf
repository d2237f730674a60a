resource "wasm_dns_zone" "it" {
  server_id   = "localhost"
  name        = "Example.test."
  kind        = "Native"
  nameservers = ["ns1.example.test."]
  account     = var.updated ? "changed" : "example"
}

resource "wasm_dns_metadata" "it" {
  server_id = "localhost"
  zone_id   = wasm_dns_zone.it.id
  kind      = "ALLOW-AXFR-FROM"
  metadata  = var.updated ? ["192.0.2.0/24", "198.51.100.0/24"] : ["192.0.2.0/24"]
}

resource "wasm_dns_tsigkey" "it" {
  server_id = "localhost"
  name      = "transfer"
  algorithm = "hmac-sha256"
  key       = base64encode(var.updated ? "the second secret" : "the first secret")

  # Its SQLite database fails one of two writes at once.
  depends_on = [wasm_dns_metadata.it]
}
