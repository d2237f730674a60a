//! Real servers whose shapes need options.

use tfwasm_tests::servers::{Kubernetes, PowerDns};
use tfwasm_tests::{Call, Core, Workspace, json};

const CONFIG_MAPS: &str = r#"
provider "wasm" {
  rest {
    http { ca_cert = file("ca.pem") }
  }
}
resource "wasm_rest_object" "namespace" {
  path     = "/api/v1/namespaces"
  id_field = "metadata.name"
  update   = { send = "changed", headers = { Content-Type = "application/merge-patch+json" } }
  delete   = { skip = true }
  body     = { metadata = { name = "shop", labels = { tier = "one" } } }
}
resource "wasm_rest_object" "map" {
  path     = "/api/v1/namespaces/${wasm_rest_object.namespace.id}/configmaps"
  id_field = "metadata.name"
  update   = { echo = ["metadata.resourceVersion"], replace_on = ["metadata.name"] }
  body     = { metadata = { name = "first" }, data = { tier = "one" } }
}
"#;

#[test]
fn kubernetes_takes_merge_patches_and_versions() {
    let (server, ws) = (Kubernetes::start(), Workspace::new(Core::Terraform));
    let maps = "/api/v1/namespaces/shop/configmaps";
    ws.plugin("rest")
        .write("ca.pem", &server.ca)
        .env("REST_ENDPOINT", &server.url)
        .env("REST_TOKEN", Kubernetes::TOKEN);
    ws.config(CONFIG_MAPS).apply().says("2 added").lacks("Warning");
    ws.config(CONFIG_MAPS.replace("one", "two")).apply().says("0 added, 2 changed").lacks("Warning");
    assert_eq!(server.api("GET", &format!("{maps}/first")).call().json()["data"]["tier"], "two");
    ws.edit("main.tf", "first", "second").apply().says("1 added, 0 changed, 1 destroyed");
    assert_eq!(server.api("DELETE", &format!("{maps}/second")).call().status, 200);
    ws.apply().says("1 added");
    ws.destroy();
    assert_eq!(server.api("GET", maps).call().json()["items"], json!([]));
}

const ZONE: &str = r#"
provider "wasm" {
  rest {
    auth { headers = { X-API-Key = "KEY" } }
  }
}
resource "wasm_rest_object" "zone" {
  path   = "/servers/localhost/zones"
  create = { body = { nameservers = ["ns.shop.test."] } }
  body   = { name = "Shop.Test.", kind = "Native" }
}
resource "wasm_rest_object" "metadata" {
  path     = "/servers/localhost/zones/${wasm_rest_object.zone.id}/metadata"
  id_field = "kind"
  read     = { gone = { field = "metadata", empty = true } }
  create   = { method = "PUT", path = "/servers/localhost/zones/${wasm_rest_object.zone.id}/metadata/{id}" }
  body     = { kind = "X-OWNER", metadata = ["ops"] }
}
"#;

#[test]
fn powerdns_respells_names_ignores_renames_and_reads_empty_settings() {
    let (server, ws) = (PowerDns::start(), Workspace::new(Core::Terraform));
    let zones = "/servers/localhost/zones";
    ws.plugin("rest").env("REST_ENDPOINT", format!("{}/api/v1", server.url));
    ws.config(ZONE.replace("\"KEY\"", &format!("{:?}", PowerDns::KEY))).apply().says("2 added").lacks("Warning");
    ws.assert_empty_plan();
    ws.edit("main.tf", "Native", "Master").apply().says("0 added, 1 changed");
    ws.edit("main.tf", "Shop.Test.", "other.test.").apply_fails().says("left name as it was");

    server.api("DELETE", &format!("{zones}/shop.test./metadata/X-OWNER")).call();
    ws.edit("main.tf", "other.test.", "Shop.Test.").apply().says("1 added, 0 changed");
    ws.destroy();
    assert_eq!(server.api("GET", zones).call().json(), json!([]));
}
