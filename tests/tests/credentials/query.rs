//! Keys in the URL.

use crate::{MARK, auth};
use tfwasm_tests::puppet::send;
use tfwasm_tests::{Api, Collection, Core, Reply, Workspace, json};

/// Repeats the query in its links, as many servers do.
fn linking() -> Api {
    Api::start(|request| match (&*request.path, request.param("page").as_deref()) {
        ("/old", _) => Reply::status(308).header("location", format!("/old/?{}", request.query)),
        ("/list", None) => Reply::json(200, json!({ "items": [1] }))
            .header("link", format!("</list?{}&page=2>; rel=\"next\"", request.query)),
        ("/list", _) => Reply::json(200, json!({ "items": [2] })),
        _ => Reply::status(201).header("location", format!("/made?{}", request.query)),
    })
}

#[test]
fn a_key_is_added_to_each_hop_and_page_and_taken_out_of_links() {
    let api = linking();
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").puppet("declared", json!({ "token": { "query": "api_key" } }));
    ws.env("DECLARED_ENDPOINT", api.url()).env("DECLARED_TOKEN", "Zebra token");
    let endpoint = format!("{}?version=2", api.url());
    let lines = auth(r#"query = { api_key = "Zebra+k&y" }"#);
    let hcl = format!("provider \"wasm\" {{\n puppet {{\n endpoint = \"{endpoint}\"\n {lines}}}\n}}");
    let pages = json!({ "do": "pages", "url": "list", "by": "link" });
    let cases =
        ws.cases(&hcl, json!({ "moved": send("POST old?q=1"), "pages": pages, "declared.one": send("GET one") }));

    assert_eq!(cases.result("moved")["url"], format!("{}/old/?q=1", api.url()));
    assert_eq!(cases.result("moved")["headers"]["location"], "/made?q=1");
    assert_eq!(*cases.result("pages"), json!([1, 2]));
    assert!(!ws.read("terraform.tfstate").contains(MARK) && cases.outcome.warnings().is_empty());
    let mut log = api.log();
    log.sort();
    let ours = "version=2&api_key=Zebra%2Bk%26y";
    let expected =
        ["GET /list?page=2&", "GET /list?", "GET /one?api_key=Zebra%20token", "POST /old/?q=1&", "POST /old?q=1&"];
    assert_eq!(log, expected.map(|line| line.to_owned() + if line.ends_with(['?', '&']) { ours } else { "" }));
}

fn keyed_items() -> Api {
    let items = Collection::new("/items");
    Api::start(move |request| match request.param("api_key") {
        Some(key) if key.starts_with(MARK) => items.handle(request),
        _ => Reply::status(401),
    })
}

const ITEM: &str = "resource \"wasm_rest_object\" \"it\" {\n path = \"/items\"\n body = { name = \"one\" }\n}";

#[test]
fn a_key_in_the_endpoint_stays_out_of_the_state_and_a_misplaced_one_is_warned_of() {
    let (api, ws) = (keyed_items(), Workspace::new(Core::Terraform));
    ws.plugin("rest").env("REST_ENDPOINT", format!("{}?api_key=Zebra-first", api.url())).env("TF_LOG", "debug");
    let applied = ws.config(ITEM).apply().lacks(MARK).says("auth { query = { api_key = … } }");
    assert_eq!(applied.warnings().len(), 1);
    assert!(!ws.read("terraform.tfstate").contains(MARK));
    api.take_requests();
    ws.env("REST_ENDPOINT", format!("{}?api_key=Zebra-second", api.url())).assert_empty_plan();
    assert_eq!(api.log(), ["GET /items/1?api_key=Zebra-second"]);

    ws.remove("terraform.tfstate").unset("TF_LOG").env("REST_ENDPOINT", api.url());
    ws.edit("main.tf", "body =", "query = { api_key = \"Zebra-third\" }\n body =");
    ws.apply().says("api_key looks like a credential, but the plugin sees it");
}

#[test]
fn a_recording_holds_no_query_of_the_endpoint_and_one_that_does_still_replays() {
    let (api, ws) = (keyed_items(), Workspace::new(Core::Terraform));
    ws.plugin("rest").config(ITEM).env("REST_ENDPOINT", format!("{}/?api_key=Zebra&realm=north", api.url()));
    ws.tfwasm(&["test", "--record"]).succeeds();
    let recording = ws.read("recording.json");
    assert!(!recording.contains(MARK) && !recording.contains("north"), "{recording}");

    // As the first release wrote it.
    let mut old: tfwasm_tests::Value = recording.parse().unwrap();
    old["endpoints"]["rest"] = format!("{}/?realm=north", api.url()).into();
    let old = old.to_string().replace("T /items\"", "T /items?realm=north\"");
    ws.write("recording.json", old.replace(" /items/1\"", " /items/1?realm=north\""));
    assert!(ws.read("recording.json").contains("GET /items/1?realm=north"));
    drop(api);
    ws.unset("REST_ENDPOINT").tfwasm(&["test"]).succeeds().says("against its recording");
}
