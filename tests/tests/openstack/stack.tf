# Every resource and data source. The server refers to the network alone, as most users write it.

data "wasm_openstack_compute_flavor_v2" "small" {
  vcpus   = 1
  min_ram = 2000
}

data "wasm_openstack_compute_keypair_v2" "it" {
  name       = "key"
  depends_on = [wasm_openstack_compute_keypair_v2.it]
}

data "wasm_openstack_networking_router_v2" "it" {
  router_id = wasm_openstack_networking_router_v2.it.id
}

resource "wasm_openstack_compute_keypair_v2" "it" {
  name       = "key"
  public_key = file("key.pub")
}

resource "wasm_openstack_networking_network_v2" "it" {
  name        = "first"
  description = "to be unset"
  value_specs = { mtu = "1400" }
}

resource "wasm_openstack_networking_subnet_v2" "it" {
  name            = "first"
  network_id      = wasm_openstack_networking_network_v2.it.id
  cidr            = "10.1.0.0/24"
  dns_nameservers = ["10.1.0.3", "10.1.0.2"]

  allocation_pool {
    start = "10.1.0.10"
    end   = "10.1.0.50"
  }
}

resource "wasm_openstack_networking_router_v2" "it" {
  name                = "first"
  external_network_id = ""
}

resource "wasm_openstack_compute_instance_v2" "it" {
  name            = "first"
  image_name      = "blank"
  flavor_name     = "m1.tiny"
  key_pair        = "key"
  metadata        = { stage = "first", old = "yes" }
  user_data       = "#!/bin/sh\necho é\n"
  security_groups = ["default"]
  depends_on      = [wasm_openstack_compute_keypair_v2.it]

  network {
    uuid = wasm_openstack_networking_network_v2.it.id
  }
  network {
    name        = "side"
    fixed_ip_v4 = "10.2.0.7"
  }
}

resource "wasm_openstack_blockstorage_volume_v3" "it" {
  name        = "first"
  description = "to be unset"
  size        = 1
  metadata    = { stage = "first", old = "yes" }
}

resource "wasm_openstack_compute_volume_attach_v2" "it" {
  instance_id = wasm_openstack_compute_instance_v2.it.id
  volume_id   = wasm_openstack_blockstorage_volume_v3.it.id
}
