# Run `source openrc` first: the OS_* variables say where and as whom to log in.

terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

variable "services" {
  description = "Where the cloud's services are, such as *.cloud.example.com or https://cloud.example.com:*"
  type        = string
}

provider "wasm" {
  openstack {
    sandbox {
      allow_env   = ["OS_*"]
      allow_hosts = [var.services]
    }
  }
}
