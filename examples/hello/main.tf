terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

variable "name" {
  type    = string
  default = "World"
}

resource "wasm_hello_greeting" "first" {
  name = var.name
}

output "message" {
  value = wasm_hello_greeting.first.message
}
