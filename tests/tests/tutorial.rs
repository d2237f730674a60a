//! `docs/tutorial.md`, run as it is written, and the advice in `docs/recipes.md`.

use std::fs;
use tfwasm_tests::{Api, Collection, Core, Launch, Outcome, Running, Workspace, root, tools, under_both};

under_both!(the_recipes_work);

/// The address that the tutorial's API has for a reader. Here it gets a free port.
const WRITTEN_URL: &str = "http://127.0.0.1:7433";

/// A page's fenced blocks, each with the words after its opening fence, and the paragraphs between them as `prose`.
fn blocks(page: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(root().join("docs").join(page)).unwrap().replace("\r\n", "\n");
    let block = |(index, text): (usize, &str)| match text.split_once('\n') {
        Some((kind, body)) if index % 2 == 1 => (kind.to_owned(), body.to_owned()),
        _ => ("prose".to_owned(), text.to_owned()),
    };
    page.split("```").enumerate().map(block).collect()
}

/// Runs commands as in one terminal, which keeps its folder and variables.
fn in_terminal(ws: &Workspace, commands: &str) -> Outcome {
    let script = format!("touch \"$0\"; . \"$0\"\n{commands}\n{{ export -p; echo \"cd '$PWD'\"; }} >\"$0\"");
    ws.program("sh").args(["-ec", &script]).arg(ws.outside("terminal")).outcome().succeeds()
}

#[test]
fn the_tutorial_leads_from_an_empty_folder_to_a_tested_plugin() {
    let ws = Workspace::bare(Core::Terraform);
    // Cargo needs its registry, which the workspace's dead-end proxy would keep from it.
    ws.rust()
        .env("CARGO_HTTP_PROXY", std::env::var("HTTPS_PROXY").or(std::env::var("https_proxy")).unwrap_or_default());
    let (mut url, mut api, mut last) = (String::new(), None::<Running>, None::<Outcome>);
    let mut requests = String::new();
    for (kind, body) in blocks("tutorial.md") {
        let body = body.replace(WRITTEN_URL, &url);
        match kind.split_once(' ').unwrap_or((&kind, "")) {
            ("sh", _) if body == "tfwasm mock\n" => {
                let mut started = ws.tfwasm_command(&["mock", "--port", "0"]).start();
                url = started.wait_for("Serving").stdout().trim().to_owned();
                api = Some(started);
            }
            ("sh", _) => last = Some(in_terminal(&ws, &body)),
            ("text", _) => last = Some(body.lines().fold(last.unwrap(), Outcome::says)),
            ("diff", file) => {
                let side = |other| body.lines().filter(move |line| !line.starts_with(other)).map(|line| &line[1..]);
                let [old, new] = ['+', '-'].map(|other| side(other).collect::<Vec<_>>().join("\n"));
                ws.edit(format!("{}/{file}", in_terminal(&ws, "pwd").stdout.trim()), &old, &new);
            }
            ("prose", _) if body.contains("Stop the API") => requests = api.take().unwrap().stderr(),
            ("prose", _) => {}
            _ => panic!("the test cannot follow a block of {kind}"),
        }
    }
    assert!(
        requests.contains(r#"PUT /shelves/2 200 {"id":"2","label":"Books","room":"attic","slots":12}"#),
        "{requests}"
    );
    assert!(requests.contains("DELETE /shelves/2 204"), "{requests}");
    assert!(ws.read("depot/docs/resources/depot_shelf.md").contains("`label` (string) What is written on the shelf."));
}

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
