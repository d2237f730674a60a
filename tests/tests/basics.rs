//! The main job: drop a plugin into `plugins/`, and apply.

use std::fs;
use tfwasm_tests::{Api, Core, Launch, Reply, Workspace, artifacts, json, under_all, under_both};

under_all!(hello_lives_from_init_to_destroy_and_url_joins_without_init);
under_both!(
    a_named_provider_works_with_no_provider_block,
    a_suggested_endpoint_grants_nothing,
    a_typed_plugin_repairs_drift_replaces_and_imports,
    a_plugin_needs_no_sdk,
);

const GREETING: &str = "wasm_hello_greeting.g";

fn hello_lives_from_init_to_destroy_and_url_joins_without_init(core: Core) {
    let ws = Workspace::bare(core);
    ws.tfwasm(&["install"]).succeeds();
    ws.plugin("hello").config(
        r#"terraform {
             required_providers {
               wasm = { source = "tfwasm.local/tfwasm/wasm" }
             }
           }
           resource "wasm_hello_greeting" "g" { name = "World" }"#,
    );
    ws.init();
    ws.apply().says("1 added");
    assert_eq!(ws.attributes(GREETING)["message"], "Hello, World!");
    ws.assert_empty_plan();

    let lock = ws.read(".terraform.lock.hcl");
    ws.edit("main.tf", "World", "Moon").plugin("url").write(
        "url.tf",
        r#"data "wasm_url_parts" "p" { url = "tcp://redis.example.com:6379" }
           output "port" { value = data.wasm_url_parts.p.result.port }
           locals { url = provider::wasm::url_parse("https://example.com/a") }
           output "host" { value = local.url.host }"#,
    );
    // OpenTofu's console can call no provider's function directly.
    let call =
        if core == Core::OpenTofu { "local.url" } else { r#"provider::wasm::url_parse("https://example.com/a")"# };
    ws.command(&["console"]).outcome_with_input(&format!("{call}.path")).succeeds().says(r#""/a""#);
    ws.apply().says("0 added, 1 changed, 0 destroyed").lacks(r#"~ id = "World""#);
    assert_eq!(ws.attributes(GREETING)["message"], "Hello, Moon!");
    assert_eq!([ws.output("host"), ws.output("port")], ["example.com", "6379"]);
    assert_eq!(ws.read(".terraform.lock.hcl"), lock);

    ws.destroy().says("1 destroyed");
    assert_eq!(ws.addresses(), [""; 0]);
}

const EXAMPLE_ADDRESS: &str = "terraform-example.com/exampleprovider/example";

fn a_named_provider_works_with_no_provider_block(core: Core) {
    let api = Api::start(|request| {
        let count = request.path.strip_prefix("/api/generate/v1/count/").unwrap().parse().unwrap();
        Reply::json(200, (0..count).map(|i| format!("00000000-0000-1000-8000-{i:012}")).collect())
    });
    let ws = Workspace::bare(core);
    ws.tfwasm(&["install", "--as", EXAMPLE_ADDRESS, "--version", "1.0.0"]).succeeds();
    ws.plugin("example").env("EXAMPLE_ENDPOINT", api.url()).config(format!(
        r#"terraform {{
             required_providers {{
               example = {{
                 source  = "{EXAMPLE_ADDRESS}"
                 version = "~> 1.0.0"
               }}
             }}
           }}
           resource "example_server" "my-server-name" {{ uuid_count = "1" }}"#
    ));
    ws.plan().says("id = (known after apply)");
    ws.apply().says("[id=1]");
    ws.destroy().says("1 destroyed");

    let plugin_cache = ws.home().join("plugin-cache");
    fs::create_dir(&plugin_cache).unwrap();
    ws.cli_config(&format!("plugin_cache_dir = {}", json!(plugin_cache)));
    ws.remove(".terraform").remove(".terraform.lock.hcl").init();
    assert!(plugin_cache.join(EXAMPLE_ADDRESS).exists());
    ws.apply().says("[id=1]");
    ws.edit("main.tf", r#""1""#, r#""2""#).apply().says("[id=2]");
    assert_eq!(ws.attributes("example_server.my-server-name")["uuids"][1], "00000000-0000-1000-8000-000000000001");
    ws.destroy().says("1 destroyed");
    assert_eq!(api.log(), [1, 1, 2].map(|count| format!("GET /api/generate/v1/count/{count}")));
}

fn a_suggested_endpoint_grants_nothing(core: Core) {
    let api = Api::start(|_| Reply::status(204));
    let request = json!({ "name": "request", "attributes": [{ "name": "id", "type": "string", "required": true }] });
    let manifest =
        json!({ "name": "example", "version": "1.0.0", "endpoint": { "default": api.url() }, "resources": [request] });
    let ws = Workspace::empty_mirror(core);
    ws.provider(EXAMPLE_ADDRESS, "1.0.0").write("plugins/example.wasm", artifacts::blank_plugin(manifest));
    ws.config(r#"resource "example_request" "r" { id = "r" }"#);

    let grant = format!("provider \"example\" {{\n  endpoint = \"{}\"\n}}", api.url());
    ws.apply_fails().says(&grant);
    assert_eq!(api.log(), [""; 0]);
    ws.write("grant.tf", grant).apply();
    assert_eq!(api.log(), ["GET /ping"]);
}

fn a_typed_plugin_repairs_drift_replaces_and_imports(core: Core) {
    const SHELF: &str = "wasm_inventory_shelf.s";
    let (api, shelves) = Api::crud("/shelves");
    let ws = Workspace::new(core);
    ws.plugin("inventory").env("INVENTORY_ENDPOINT", api.url());
    ws.config(r#"resource "wasm_inventory_shelf" "s" { room = "attic" }"#).apply();
    assert_eq!(shelves.all(), [json!({ "id": "1", "room": "attic", "slots": 10 })]);

    shelves.set("1", "slots", 3);
    ws.apply().says("slots = 3 -> 10");
    ws.edit("main.tf", "attic", "cellar").apply().says("forces replacement");
    shelves.remove("2");
    ws.apply().says("1 added, 0 changed, 0 destroyed");

    ws.remove("terraform.tfstate").run(&["import", SHELF, "3"]).succeeds();
    ws.assert_empty_plan();
    ws.destroy();
    let writes =
        ["POST /shelves", "PUT /shelves/1", "DELETE /shelves/1", "POST /shelves", "POST /shelves", "DELETE /shelves/3"];
    assert_eq!(api.writes(), writes);
}

fn a_plugin_needs_no_sdk(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("plain").config(r#"resource "wasm_plain_note" "n" { text = provider::wasm::plain_shout("hi") }"#);
    ws.apply();
    ws.edit("main.tf", "hi", "hello").apply().says("1 changed");
    let note = ws.attributes("wasm_plain_note.n");
    assert_eq!([&note["id"], &note["text"], &note["length"]], [&json!("HI"), &json!("HELLO"), &json!(5)]);
    ws.assert_empty_plan();
    ws.destroy().says("1 destroyed");
    ws.edit("main.tf", "hello", "").plan_fails().says("there is nothing to shout");
}
