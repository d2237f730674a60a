//! The recipes for debugging, for life beside another provider, and for retiring a plugin.

use crate::{blocks, in_terminal};
use tfwasm_tests::{Api, Collection, Core, Workspace, tools, under_both};

under_both!(the_recipes_work);

fn the_recipes_work(core: Core) {
    let recipes = blocks("recipes.md");
    let recipe = |start: &str| &recipes.iter().find(|(_, body)| body.trim_start().starts_with(start)).unwrap().1;
    let (rooms, shelves) = (Collection::new("/rooms"), Collection::new("/shelves"));
    let served = shelves.clone();
    let api =
        Api::start(move |request| if request.segments()[0] == "rooms" { &rooms } else { &served }.handle(request));
    let ws = Workspace::new(core);
    ws.peer(tools::PEER_RESTAPI).plugin("inventory").plugin("hello").env("TF_VAR_url", api.url());

    // A Go provider stands in for the official one.
    let official = r#"
        variable "url" {}
        provider "restapi" {
          uri                  = var.url
          write_returns_object = true
        }
        resource "restapi_object" "attic" {
          path = "/rooms"
          data = jsonencode({ id = "attic" })
        }"#;
    let settings = "provider \"wasm\" {\n inventory {\n endpoint = var.url\n auth { token = \"t0ken-5521\" }\n }\n}";
    let shelf =
        |name: &str| format!(r#"resource "wasm_inventory_shelf" "{name}" {{ room = restapi_object.attic.id }}"#);
    ws.config([official, settings, &shelf("books")].join("\n")).init();
    let debugging =
        recipe("TF_LOG_PROVIDER").replace("terraform apply", &format!("{} apply -auto-approve", core.tool().name));
    in_terminal(&ws, &debugging).says(format!("wasm_inventory_shelf create: POST {}/shelves: 201", api.url()));
    assert!(!ws.read("debug.log").contains("t0ken-5521"));
    assert_eq!(api.writes(), ["POST /rooms", "POST /shelves"]);
    let applied = ws.read("terraform.tfstate");

    // Terraform refuses to forget an object without its schema, unless by `state rm`.
    ws.config(official).remove("plugins/inventory.wasm");
    ws.plan_fails().says("no schema available for wasm_inventory_shelf.books");
    in_terminal(&ws, &recipe("terraform state rm").replace("terraform", core.tool().name));
    assert_eq!(ws.addresses(), ["restapi_object.attic"]);

    ws.write("terraform.tfstate", applied)
        .plugin("inventory")
        .config([official, settings, recipe("removed")].join("\n"));
    ws.apply();
    ws.config(official).remove("plugins/inventory.wasm").assert_empty_plan();
    assert_eq!(shelves.all().len(), 1);
}
