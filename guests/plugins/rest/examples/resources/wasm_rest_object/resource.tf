resource "wasm_rest_object" "example" {
  path   = "/teams"
  body   = { name = "platform", private = true }
  export = ["url"]
}
