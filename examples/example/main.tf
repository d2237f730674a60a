# The plugin as a provider of its own:
#
#   tfwasm install --as terraform-example.com/exampleprovider/example --version 1.0.0
#   export EXAMPLE_ENDPOINT=https://www.uuidtools.com

terraform {
  required_providers {
    example = {
      source  = "terraform-example.com/exampleprovider/example"
      version = "~> 1.0.0"
    }
  }
}

resource "example_server" "my-server-name" {
  uuid_count = "1"
}

output "uuids" {
  value = example_server.my-server-name.uuids
}
