data "wasm_rest_object" "example" {
  path   = "/version"
  export = ["version"]
}
