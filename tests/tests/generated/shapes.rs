//! Shapes of API that no server here has: envelopes, unions, recursion, cursors and jobs.

use crate::{build, fixture, generate};
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Core, Reply, Request, Value, Workspace, json, under_both};

under_both!(unions_secrets_and_recursion_go_through_envelopes);

fn depot(core: Core, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> (Api, Workspace) {
    let (api, ws) = (Api::start(handler), Workspace::new(core));
    generate(&ws, "depot", &fixture("depot.yaml"), &[]);
    ws.env("DEPOT_ENDPOINT", api.url()).env("DEPOT_TOKEN", "the-depot-key");
    (api, ws)
}

/// Holds one alert, gives it a default, and masks its secret.
fn one_alert(stored: &Arc<Mutex<Value>>) -> impl Fn(&Request) -> Reply + use<> {
    let stored = stored.clone();
    move |request| {
        let mut alert = stored.lock().unwrap();
        if request.method == "POST" {
            *alert = json!({"id": "a1", "level": "low", "unheardOf": 1});
        }
        if ["POST", "PATCH"].contains(&&*request.method) {
            alert.as_object_mut().unwrap().append(request.json()["data"].as_object_mut().unwrap());
        }
        let mut shown = alert.clone();
        if let Some(secret) = shown.pointer_mut("/channel/signingSecret") {
            *secret = json!("********");
        }
        Reply::json(200, json!({ "data": shown }))
    }
}

fn unions_secrets_and_recursion_go_through_envelopes(core: Core) {
    let stored = Arc::default();
    let (api, ws) = depot(core, one_alert(&stored));
    let alert = |body: &str| {
        ws.config(format!("resource \"wasm_depot_alert\" \"a\" {{\n  display_name = \"Disk\"\n{body}\n}}"))
    };
    let last_write = || api.take_requests().into_iter().rfind(|request| request.method != "GET").unwrap();

    alert(r#"channel = { mail = { address = "a@example.com" }, hook = { url = "u" } }"#)
        .plan_fails()
        .says("exactly one");
    alert("level = \"loud\"\nchannel = { hook = { url = \"u\" } }").plan_fails().says(r#"one of "low", "high""#);
    alert(
        r#"api_count = 2
        note      = "soon"
        filter    = { any_of = [jsonencode({ field = "size" })] }
        channel   = { hook = { url = "u", signing_secret = "the-signing-secret" } }"#,
    );
    ws.apply().lacks("the-signing-secret");
    let create = last_write();
    assert_eq!((&*create.query, create.header("x-depot-key")), ("api-version=7", Some("the-depot-key")));
    let channel = json!({"kind": "hook", "url": "u", "signingSecret": "the-signing-secret"});
    let filter = json!({"anyOf": [{"field": "size"}]});
    let sent = json!({"displayName": "Disk", "count": 2, "note": "soon", "filter": filter, "channel": channel});
    assert_eq!(create.json(), json!({ "data": sent }));
    ws.assert_empty_plan();

    // A choice that the document does not know is no error.
    stored.lock().unwrap()["level"] = json!("urgent");
    ws.assert_empty_plan();
    stored.lock().unwrap()["channel"] = json!({"kind": "pager"});
    assert_eq!(ws.json_plan().actions("wasm_depot_alert.a"), ["update"]);

    alert(r#"channel = { mail = { address = "a@example.com" } }"#).apply();
    let channel = json!({"kind": "mail", "address": "a@example.com"});
    let sent = json!({"displayName": "Disk", "count": null, "note": null, "filter": null, "channel": channel});
    assert_eq!(last_write().json(), json!({ "data": sent }));
    ws.assert_empty_plan();
    assert_eq!(ws.attributes("wasm_depot_alert.a")["level"], "urgent");
    ws.reimport(&[("wasm_depot_alert.a", "a1")]).plan().says("1 to import, 0 to add, 0 to change, 0 to destroy");
}

#[test]
fn a_query_follows_the_cursor() {
    let (_api, ws) = depot(Core::Terraform, |request| {
        let page = |id, next| Reply::json(200, json!({"data": [{"id": id}], "meta": {"nextCursor": next}}));
        if request.param("cursor").as_deref() == Some("more") { page("a2", "") } else { page("a1", "more") }
    });
    ws.config("").write("all.tfquery.hcl", r#"list "wasm_depot_alert" "all" { provider = wasm }"#);
    ws.write("provider.tf", r#"provider "wasm" {}"#).run(&["query"]).succeeds().says("id=a1").says("id=a2");
}

#[test]
fn a_cursor_of_any_name_is_found_by_its_description_or_its_field() {
    for (parameter, field) in
        [("name: resume, description: Cursor of the next page", "resume"), ("name: resume", "nextResume")]
    {
        let api = Api::start(move |request| {
            let page = |id, next| Reply::json(200, json!({"data": [{"id": id}], "meta": {field: next}}));
            if request.param("resume").as_deref() == Some("more") { page("a2", "") } else { page("a1", "more") }
        });
        let ws = Workspace::new(Core::Terraform);
        generate(
            &ws,
            "depot",
            &fixture("depot.yaml").replace("name: cursor", parameter).replace("nextCursor", field),
            &[],
        );
        ws.env("DEPOT_ENDPOINT", api.url()).config(r#"provider "wasm" {}"#);
        ws.write("all.tfquery.hcl", r#"list "wasm_depot_alert" "all" { provider = wasm }"#);
        ws.run(&["query"]).succeeds().says("id=a2");
    }
}

#[test]
fn a_write_waits_for_its_job() {
    let polls = Mutex::new(0);
    let (api, ws) = depot(Core::Terraform, move |request| {
        let mut polls = polls.lock().unwrap();
        match (&*request.method, &*request.path) {
            ("POST", _) => Reply::json(202, json!({"taskUid": if request.json()["uid"] == "books" { 1 } else { 2 }})),
            (_, "/tasks/1") => {
                *polls += 1;
                Reply::json(200, json!({"status": if *polls < 3 { "processing" } else { "succeeded" }}))
            }
            (_, "/tasks/2") => Reply::json(200, json!({"status": "failed", "error": {"message": "The disk is full"}})),
            (_, "/indexes/books") if *polls >= 3 => Reply::json(200, json!({"uid": "books", "primaryKey": "isbn"})),
            _ => Reply::json(404, json!({})),
        }
    });
    let made = ws.tfwasm(&["call", "create", "index", r#"{"uid": "books"}"#]).succeeds().json();
    assert_eq!(made, json!({"uid": "books", "primary_key": "isbn"}));
    assert_eq!(api.log().iter().filter(|line| *line == "GET /tasks/1").count(), 3);
    ws.tfwasm(&["call", "create", "index", r#"{"uid": "films"}"#]).fails().says("The disk is full");
}

#[test]
fn yaml_alone_declares_nested_names_unions_and_write_only_values() {
    let ((api, crates), ws) = (Api::crud("/crates"), Workspace::new(Core::Terraform));
    ws.env("STORE_ENDPOINT", api.url()).write(
        "plugin.yaml",
        "name: store
headers: { Tenant: 7 }
resources:
  crate:
    path: /crates/{id}
    attributes:
      label: { required: true, api: meta.labelText }
      code: { write_only: true, sensitive: true }
      tags: { type: { set: string } }
      size:
        type: union
        attributes:
          named: { type: string }
          box: { type: object, attributes: { width: { type: integer, required: true } } }
",
    );
    build(&ws).succeeds();
    let config = "label = \"Tea\"\ncode = \"open-sesame\"\ntags = [\"b\", \"a\"]\nsize = { box = { width = 3 } }";
    ws.config(format!("resource \"wasm_store_crate\" \"c\" {{\n{config}\n}}")).apply();
    let sent = json!({"meta": {"labelText": "Tea"}, "code": "open-sesame", "tags": ["a", "b"], "size": {"width": 3}});
    assert_eq!((api.requests()[0].json(), api.requests()[0].header("tenant")), (sent, Some("7")));
    assert!(!ws.read("terraform.tfstate").contains("open-sesame"));

    ws.edit("main.tf", "box = { width = 3 }", "named = \"large\"").apply();
    assert_eq!(crates.all()[0]["size"], "large");
    ws.assert_empty_plan();
}
