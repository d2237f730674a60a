terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

data "wasm_url_parts" "redis" {
  url = "tcp://redis.example.com:6379"
}

output "port" {
  value = data.wasm_url_parts.redis.result.port
}

output "host" {
  value = provider::wasm::url_parse("https://blog.example.com/articles?category=bigdata").host
}
