//! `tfwasm call` and `tfwasm inspect`.

use std::fs;
use tfwasm_tests::{Api, Collection, Core, Launch, Outcome, Reply, Workspace, json};

fn desk() -> (Workspace, Api, Collection) {
    let drawers = Collection::new("/drawers");
    let served = drawers.clone();
    let api = Api::start(move |request| match request.segments()[..] {
        ["ready", "wobbly"] => Reply::json(400, json!({"message": "a leg is loose"})),
        ["ready", "slow"] => Reply::stall(),
        ["ready", _] => Reply::status(204),
        _ => served.handle(request),
    });
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("desk").env("DESK_ENDPOINT", api.url()).env("DESK_TOKEN", "t0ken-8830");
    (ws, api, drawers)
}

/// The arguments are split at spaces.
fn call(ws: &Workspace, arguments: &str) -> Outcome {
    ws.tfwasm_command(&["call"]).args(arguments.split(' ')).outcome()
}

#[test]
fn call_takes_an_object_through_its_life() {
    let (ws, api, drawers) = desk();
    ws.write("new.json", "\u{feff}{\r\n\"desk\": \"oak\",\r\n\"lock\": [{\"code\": 739104}]\r\n}\r\n");
    let created = call(&ws, "create drawer @new.json").succeeds().says(format!("POST {}/drawers: 201", api.url()));
    let hidden = json!({"id": "1", "desk": "oak", "label": null, "note": null, "lock": [{"code": "[redacted]"}]});
    assert_eq!(created.lacks("739104").json(), hidden);
    assert_eq!(api.requests()[0].header("authorization"), Some("Bearer t0ken-8830"));
    call(&ws, &format!("read drawer {hidden}")).fails().says("--show-sensitive");

    let state = call(&ws, "read wasm_desk_drawer 1 --show-sensitive --quiet").succeeds().lacks("GET").json();
    assert_eq!(state["lock"], json!([{"code": 739104}]));
    let mut update = ws.tfwasm_command(&["call", "update", "desk_drawer", "-"]);
    update.arg(r#"{"desk":"oak","label":"pens","lock":[{"code":739104}]}"#);
    assert_eq!(update.outcome_with_input(&state.to_string()).succeeds().json()["label"], "pens");
    assert_eq!(api.requests().pop().unwrap().json(), json!({"label": "pens"}));

    call(&ws, r#"update drawer 1 {"desk":"oak","label":"pens","note":"hi","lock":[{"code":739104}]}"#).succeeds();
    assert_eq!(api.requests().pop().unwrap().json(), json!({"note": "hi"}));

    drawers.set("1", "label", "echo t0ken-8830");
    assert_eq!(call(&ws, "list drawer").succeeds().json()[0]["label"], "echo [redacted]");
    call(&ws, r#"update drawer 1 {"desk":"elm"}"#).fails().says("changing desk replaces the object");
    assert_eq!(call(&ws, r#"delete drawer {"id":"1"}"#).succeeds().stdout, "");
    assert_eq!(call(&ws, "read drawer 1").succeeds().json(), json!(null));
    call(&ws, "delete drawer 1").succeeds().says("already gone");
    call(&ws, r#"update drawer 1 {"desk":"oak"}"#).fails().says("no such object");
    assert_eq!(api.writes(), ["POST /drawers", "PATCH /drawers/1", "PATCH /drawers/1", "DELETE /drawers/1"]);
}

#[test]
fn a_create_that_fails_or_is_interrupted_still_prints_its_object() {
    let (ws, api, _) = desk();
    let failed = call(&ws, r#"create drawer {"desk":"wobbly"}"#).fails().says("a leg is loose");
    assert_eq!(failed.says("The object exists").lacks("tainted").json()["id"], "1");

    let mut slow = ws.tfwasm_command(&["call", "create", "drawer", r#"{"desk":"slow"}"#]).start();
    api.wait_for("GET /ready/slow");
    slow.interrupt();
    assert_eq!(slow.finish().fails().says("interrupted").json()["id"], "2");
}

#[test]
fn call_shows_requests_and_replies_with_no_secret() {
    let (ws, _api, _) = desk();
    let failed =
        call(&ws, r#"create drawer {"desk":"wobbly","label":"t0ken-8830","lock":[{"code":7}]} --show-requests"#);
    let failed = failed.fails().says("wasm_desk_drawer create > POST /drawers").says(r#"[{"code":"[redacted]"}]"#);
    failed.says("> GET /ready/wobbly < 400").says(r#"< {"message":"a leg is loose"}"#).lacks("t0ken");
}

#[test]
fn call_runs_every_other_kind_in_the_sandbox() {
    let (ws, api, _) = desk();
    assert_eq!(call(&ws, "function sum 18446744073709551617 -1 3").succeeds().stdout, "18446744073709551619\n");
    let pass = r#"ephemeral pass {"holder":"ali"}"#;
    assert_eq!(call(&ws, pass).succeeds().json(), json!({"holder": "ali", "text": "[redacted]"}));
    assert_eq!(call(&ws, &format!("{pass} --show-sensitive")).succeeds().json()["text"], "open sesame, ali");
    call(&ws, r#"action tidy {"desk":"oak"}"#).succeeds().says("Tidying oak").says("Desks tidy themselves now");
    assert_eq!(api.log(), ["GET /ready/closed", "GET /ready/closed", "GET /ready/oak"]);

    ws.plugin("file").write("notes/a.txt", "hello");
    let read = r#"data text {"path":"notes/a.txt"}"#;
    call(&ws, read).fails().says("read_dirs").says("--settings").lacks("hello");
    let granted = call(&ws, &format!(r#"{read} --settings {{"sandbox":{{"read_dirs":["notes"]}}}}"#));
    assert_eq!(granted.succeeds().json()["content"], "hello");
}

#[test]
fn bad_input_is_refused_before_any_request() {
    let (ws, api, _) = desk();
    fs::File::create(ws.path("huge.json")).unwrap().set_len(65 << 20).unwrap();
    let refusals = [
        ("create drawr", "Choose from wasm_desk_drawer"),
        ("data drawer", "no plugin here has any data source"),
        ("create drawer", "desk is required"),
        ("create drawer null", "must be an object"),
        ("create drawer {desk:1}", "line 1 column 2"),
        ("create drawer @missing.json", "cannot read it"),
        ("create drawer @huge.json", "limit of 64 MiB"),
        (r#"create drawer {"desk":7}"#, "desk must be a string"),
        (r#"create drawer {"desk":"a","colour":1}"#, "colour is not declared"),
        (r#"create drawer {"desk":"a","id":"9"}"#, "the plugin computes id"),
        (r#"create drawer {"desk":"a"} --settings {"endpiont":""}"#, "endpiont is not declared"),
        (r#"delete drawer {"desk":"a"}"#, "lacks the object's key"),
        ("function sum", "provider::wasm::desk_sum(first integer, rest ...integer) integer"),
        ("function sum 1 null", "the argument rest must not be null"),
    ];
    for (arguments, message) in refusals {
        assert_eq!(call(&ws, arguments).fails().says(message).stdout, "");
    }
    assert_eq!(api.log(), [""; 0]);
}

#[test]
fn inspect_shows_what_a_plugin_offers_and_runs_none_that_breaks_its_lock() {
    let (ws, _api, _) = desk();
    let described = ws.tfwasm(&["inspect", "--json"]).succeeds().json();
    let sum = ws.program("sha256sum").arg("plugins/desk.wasm").outcome().succeeds().stdout;
    let digest = format!("sha256:{}", &sum[..64]);
    assert_eq!((&described[0]["digest"], &described[0]["manifest"]["name"]), (&json!(digest), &json!("desk")));
    let shown = ws.tfwasm(&["inspect", "plugins/desk.wasm"]).succeeds().says(&digest);
    let shown = shown.says("Resources wasm_desk_drawer A drawer").says("Actions wasm_desk_tidy (deprecated)");
    shown.says(r#"allow_env = ["DESK_*"] allow_hosts = ["*.desk.example"]"#).says("desk_sum(first integer");
    ws.config(described[0]["grant"].as_str().unwrap()).run(&["validate"]).succeeds();

    let lock = include_str!("../fixtures/plugins-1.lock").replace(&"0".repeat(64), &sum[..64]);
    ws.write("plugins/plugins.lock", lock).tfwasm(&["inspect", "plugins/desk.wasm"]).succeeds();
    // An empty custom section changes the digest, and nothing else.
    let changed = [fs::read(ws.path("plugins/desk.wasm")).unwrap(), vec![0, 1, 0]].concat();
    ws.write("plugins/desk.wasm", &changed).remove(ws.cache());
    for command in ["inspect", "inspect plugins/desk.wasm", "docs plugins/desk.wasm", "call function sum 1"] {
        ws.tfwasm(&command.split(' ').collect::<Vec<_>>()).fails().says(format!("plugins.lock expects {digest}"));
    }
    ws.remove("plugins/desk.wasm").write("plugins/renamed.wasm", changed);
    call(&ws, "function sum 1 --plugin plugins/renamed.wasm").fails().says("The locked plugin \"desk\" is missing");
    assert!(tfwasm_tests::files_under(&ws.cache()).is_empty(), "a plugin was compiled");
}
