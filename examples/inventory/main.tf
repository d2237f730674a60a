# Set INVENTORY_ENDPOINT to the service's base URL, and INVENTORY_TOKEN if it needs one.

terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

variable "slots" {
  type    = number
  default = 12
}

resource "wasm_inventory_shelf" "books" {
  room  = "attic"
  slots = var.slots
}

output "id" {
  value = wasm_inventory_shelf.books.id
}
