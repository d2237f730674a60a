# A server with a key, a network and a volume of its own.

variable "image" {
  description = "The name of an image to boot from"
  type        = string
}

resource "wasm_openstack_compute_keypair_v2" "web" {
  name = "web"
}

resource "wasm_openstack_networking_network_v2" "web" {
  name = "web"
}

resource "wasm_openstack_networking_subnet_v2" "web" {
  network_id = wasm_openstack_networking_network_v2.web.id
  cidr       = "10.0.0.0/24"
}

resource "wasm_openstack_compute_instance_v2" "web" {
  name        = "web"
  image_name  = var.image
  flavor_name = "m1.tiny"
  key_pair    = wasm_openstack_compute_keypair_v2.web.name
  metadata    = { role = "web" }
  user_data   = "#cloud-config\npackages: [nginx]\n"

  network {
    # Taking the id from the subnet makes the server wait for it.
    uuid = wasm_openstack_networking_subnet_v2.web.network_id
  }
}

resource "wasm_openstack_blockstorage_volume_v3" "web" {
  size = 1
}

resource "wasm_openstack_compute_volume_attach_v2" "web" {
  instance_id = wasm_openstack_compute_instance_v2.web.id
  volume_id   = wasm_openstack_blockstorage_volume_v3.web.id
}

output "address" {
  value = wasm_openstack_compute_instance_v2.web.access_ip_v4
}
