# A server with a volume, on the network of a gateway to the cloud's shared services.

variable "pool_id" {
  description = "The id of a common function pool"
  type        = string
}

variable "image" {
  description = "The name of an image to boot from"
  type        = string
}

variable "flavor" {
  description = "The name of a flavor"
  type        = string
}

resource "wasm_ecl_network_common_function_gateway_v2" "shared" {
  name                    = "shared"
  common_function_pool_id = var.pool_id
}

resource "wasm_ecl_compute_keypair_v2" "app" {
  name = "app"
}

resource "wasm_ecl_compute_instance_v2" "app" {
  name        = "app"
  image_name  = var.image
  flavor_name = var.flavor
  key_pair    = wasm_ecl_compute_keypair_v2.app.name

  network {
    uuid = wasm_ecl_network_common_function_gateway_v2.shared.network_id
  }
}

resource "wasm_ecl_compute_volume_v2" "app" {
  size = 15
}

resource "wasm_ecl_compute_volume_attach_v2" "app" {
  instance_id = wasm_ecl_compute_instance_v2.app.id
  volume_id   = wasm_ecl_compute_volume_v2.app.id
}

output "address" {
  value = wasm_ecl_compute_instance_v2.app.access_ip_v4
}
