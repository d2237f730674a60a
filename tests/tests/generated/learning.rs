//! What `--learn` concludes, and what it must not.

use crate::{build, config_with_update, learnt};
use std::sync::atomic::{AtomicU32, Ordering};
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Workspace, json};

const PLUGIN: &str = "\u{feff}name: store # ours\r
resources:\r
  # The only one.\r
  crate:\r
    path: /crates/{id}\r
    attributes:\r
      code: {} # lower-cased\r
      tags: { type: { list: string } }\r
      size: {}\r
      grade: {}\r
      serial: {}\r
      tint: {}\r
";

fn store(handler: impl Fn(&Request, &mut serde_json::Value) + Send + Sync + 'static) -> (Api, Collection, Workspace) {
    let (crates, ws) = (Collection::new("/crates"), Workspace::new(Core::Terraform));
    let served = crates.clone();
    let api = Api::start(move |request| {
        let mut request = request.clone();
        if !request.body.is_empty() {
            let mut body = request.json();
            handler(&request, &mut body);
            request.body = body.to_string().into();
        }
        served.handle(&request)
    });
    ws.env("STORE_ENDPOINT", api.url()).write("plugin.yaml", PLUGIN);
    build(&ws).succeeds();
    (api, crates, ws)
}

#[test]
fn an_ignored_write_is_never_a_spelling() {
    let writes = AtomicU32::new(0);
    let (api, crates, ws) = store(move |_, body| {
        body["code"] = body["code"].as_str().unwrap().to_lowercase().into();
        body["tags"].as_array_mut().unwrap().reverse();
        body["size"] = json!("small");
        body["grade"] = json!("standard");
        body["serial"] = writes.fetch_add(1, Ordering::Relaxed).to_string().into();
        body["tint"] = json!("ff0000");
    });
    let theirs = crates.insert(json!({"code": "theirs"}));
    config_with_update(
        &ws,
        r##"resource "wasm_store_crate" "c" {
          code   = "ABC"
          tags   = ["a", "b"]
          size   = var.updated ? "large" : "small"
          grade  = var.updated ? "gold" : "silver"
          serial = var.updated ? "x" : "y"
          tint   = "#F00"
        }"##,
    );
    let outcome = ws.tfwasm(&["test", "--learn"]).fails().says("differs from the plan");
    let outcome = outcome
        .says("Undecided crate: grade reads the same whatever is written")
        .says("Undecided crate: serial reads differently")
        .says("Undecided crate: tint reads differently than it was written. Give it a second value");
    assert_eq!(learnt(&outcome).len(), 3);
    let corrected = PLUGIN
        .replace("code: {}", "code: { equal: case }")
        .replace("size: {}", "size: { replace: true }")
        .replace("tags: {", "tags: { equal: order,");
    assert_eq!(ws.read("plugin.yaml"), corrected);

    let their_path = format!("/crates/{}", theirs["id"].as_str().unwrap());
    assert!(api.requests().iter().all(|request| request.path != their_path));
    assert_eq!(crates.all(), [theirs]);
}

#[test]
fn an_object_that_was_there_is_left_alone() {
    let api = Api::start(|_| Reply::json(200, json!({"motto": "theirs"})));
    let ws = Workspace::new(Core::Terraform);
    let plugin = "name: store\nresources:\n  sign: { path: /sign, attributes: { motto: {} } }";
    ws.env("STORE_ENDPOINT", api.url()).write("plugin.yaml", plugin);
    build(&ws).succeeds();
    ws.config(r#"resource "wasm_store_sign" "s" { motto = "ours" }"#);
    ws.tfwasm(&["test", "--learn"]).fails().says("exists already");
    assert_eq!(api.log(), ["GET /sign"]);
}

#[test]
fn learning_needs_a_plugin_with_no_code() {
    let ws = Workspace::new(Core::Terraform);
    ws.config("").tfwasm(&["test", "--learn"]).fails().says("--learn corrects a plugin.yaml");
}
