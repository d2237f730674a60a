//! Validators, equal spellings, hooks and unknown settings.

use crate::{
    assert_errors, lab,
    relay::{Relay, optional, returns, thing, things},
};
use tfwasm_tests::{Core, Value, Workspace, json, under_all, under_both};

under_both!(
    validators_point_at_their_lines_and_wait_for_unknown_values,
    equal_spellings_never_reach_the_api,
    ignored_changes_stay_ignored,
    unknown_settings_reach_no_api,
    lookups_keep_what_was_configured,
);
under_all!(hooks_validate_plan_and_compare);

fn validators_point_at_their_lines_and_wait_for_unknown_values(core: Core) {
    let port = json!({"object": [optional("port", "integer", json!({"default": 80, "range": {"min": 1, "max": 99}}))]});
    let manifest = thing(json!([
        optional("mode", "string", json!({"one_of": ["a", "b"]})),
        optional("code", "string", json!({"pattern": "^x", "length": {"max": 3}})),
        optional("url", "string", json!({"exactly_one_of": ["file"]})),
        optional("file", "string", json!({"conflicts_with": ["mode"], "requires": ["code"], "deprecated": "Use url."})),
        optional("rule", json!({"list": port}), json!({"block": "nested"})),
        optional("ports", json!({"set": port}), json!({})),
        optional("slots", json!({"list": port}), json!({})),
    ]));
    let ws = Workspace::new(core);
    let relay = Relay::new(&ws, manifest);
    ws.config(
        r#"resource "wasm_relay_thing" "a" {
          name = "a"
          mode = "c"
          code = "xxxx"
          rule { port = 1 }
          rule { port = 100 }
          timeouts { create = "soon" }
        }
        resource "wasm_relay_thing" "b" {
          name  = "b"
          mode  = "a"
          file  = "f"
          ports = [{}, { port = 80 }]
          slots = [null, { port = 1.5 }]
        }"#,
    );
    let outcome = ws.run(&["validate"]).fails().says("Use url.");
    assert_errors(
        &outcome,
        &[
            &["line 3", r#"mode must be one of "a", "b""#],
            &["line 4", "code must have at most 3 characters, but has 4"],
            &["line 6", "rule[1].port must be from 1 to 99"],
            &["line 7", r#""soon" is not a length of time"#],
            &["line 1", "exactly one must be set, but 0 are"],
            &["line 12", "file cannot be set together with mode"],
            &["line 12", "file needs code to be set too"],
            &["line 13", "Two elements of ports are the same"],
            &["line 14", "An element of slots is null"],
            &["line 14", "slots[1].port must be a whole number"],
        ],
    );

    let later = "code = terraform_data.later.output\nurl = terraform_data.later.output";
    ws.config(things(&["a"], later) + r#"resource "terraform_data" "later" { input = "y" }"#);
    assert_errors(&ws.apply_fails().says("Plan: 2 to add"), &[&["line 3", "code must match the pattern ^x"]]);
    assert!(relay.api.log().is_empty());
}

fn equal_spellings_never_reach_the_api(core: Core) {
    let equal = |rule| json!({"equal": [rule], "replace": true});
    let manifest = thing(json!([
        optional("host", "string", equal("case")),
        optional("policy", "string", equal("json")),
        optional("pem", "string", equal("trim")),
        optional("ids", json!({"list": "string"}), equal("order")),
        optional("labels", json!({"map": "string"}), json!({})),
        optional("strict", "string", json!({"keep_empty": true})),
        optional("note", "string", json!({})),
        {"name": "revision", "type": "integer", "computed": true},
    ]));
    let ws = Workspace::new(core);
    let relay = Relay::scripted(&ws, manifest, |call, store| {
        let mut object: Value = store.lock().unwrap().handle(call)["result"].as_str().unwrap().parse().unwrap();
        let respelled = json!({"host": "API", "policy": r#"{"b":1.0, "a":[]}"#, "pem": " k", "ids": ["c", "b", "a"], "labels": {}, "revision": 7});
        object.as_object_mut().unwrap().extend(respelled.as_object().unwrap().clone());
        returns(&object)
    });
    let body = r#"host = "api"
        policy = jsonencode({ a = [], b = 1 })
        pem = "k\n"
        ids = ["a", "b", "c"]
        note = "n""#;
    ws.config(things(&["a"], body)).apply();
    let state = ws.attributes("wasm_relay_thing.a");
    assert_eq!(
        json!([state["host"], state["pem"], state["ids"], state["labels"]]),
        json!(["api", "k\n", ["a", "b", "c"], null])
    );
    assert_eq!(relay.take_lines(), ["create a"]);

    ws.edit("main.tf", r#""api""#, r#""Api""#).edit("main.tf", r#""k\n""#, r#""k""#);
    ws.edit("main.tf", "jsonencode({ a = [], b = 1 })", r#""{ \"b\": 1, \"a\": [] }""#).assert_empty_plan();

    // Terraform turns a plan with no change into an update when a value becomes sensitive.
    ws.edit("main.tf", r#""n""#, r#"sensitive("n")"#).edit("main.tf", r#""a", "b", "c""#, r#""b", "a", "c""#);
    ws.apply().says("0 added, 1 changed");
    ws.edit("main.tf", "note =", "labels = {}\ntimeouts { update = \"1m\" }\nnote =");
    ws.apply().says("0 added, 1 changed").lacks("known after apply");
    assert_eq!(relay.take_lines(), [""; 0]);

    ws.edit("main.tf", "note =", "strict = \"\"\nnote =").apply().says("revision = 7 -> (known after apply)");
    assert_eq!(relay.take_writes()[0].arguments["changed"], json!(["/strict"]));
}

fn ignored_changes_stay_ignored(core: Core) {
    let secret = optional("secret", "string", json!({"write_only": true}));
    let user = json!({"object": [optional("login", "string", json!({})), secret, {"name": "seen", "type": "integer", "computed": true}]});
    let manifest = thing(json!([
        optional("size", "integer", json!({})),
        optional("note", "string", json!({})),
        optional("users", json!({"list": user}), json!({})),
        optional("admin", json!({"object": [secret]}), json!({"block": "nested"})),
    ]));
    let ws = Workspace::new(core);
    let relay = Relay::scripted(&ws, manifest, |call, store| {
        let mut object: Value = store.lock().unwrap().handle(call)["result"].as_str().unwrap().parse().unwrap();
        let note = object["note"].as_str().map_or(0, str::len);
        object["users"].as_array_mut().unwrap().iter_mut().for_each(|user| user["seen"] = note.into());
        returns(&object)
    });
    let body = r#"size = 1
        users = [{ login = "u", secret = "hunter2" }]
        lifecycle { ignore_changes = [size, users] }"#;
    ws.config(things(&["a"], body)).apply().lacks("hunter2");
    assert_eq!(relay.take_writes()[0].arguments["plan"]["users"][0]["secret"], "hunter2");
    {
        let object = &mut relay.store.lock().unwrap().0[0];
        (object["size"], object["users"]) = (json!(5), json!([{"login": "u"}, {"login": "v"}]));
    }
    ws.assert_empty_plan();

    ws.edit("main.tf", "size = 1", "size = 1\nnote = \"n\"\nadmin { secret = \"hunter3\" }").apply();
    let update = &relay.take_writes()[0].arguments;
    let users =
        json!([{"login": "u", "secret": "hunter2", "seen": null}, {"login": "v", "secret": null, "seen": null}]);
    assert_eq!(update["changed"], json!(["/note", "/admin"]));
    assert_eq!(
        json!([update["plan"]["size"], update["plan"]["users"], update["plan"]["admin"]]),
        json!([5, users, {"secret": "hunter3"}])
    );
    assert!(!ws.read("terraform.tfstate").contains("hunter"));
}

fn hooks_validate_plan_and_compare(core: Core) {
    let (ws, api, widgets) = lab(core, |_| None);
    let widget = |body: &str| ws.config(format!("resource \"wasm_lab_widget\" \"w\" {{\nname = \"w\"\n{body}\n}}"));
    assert_errors(&widget("note = \"w\"").plan_fails(), &[&["line 3", "the note only repeats the name"]]);
    assert_errors(&widget("size = 101").plan_fails(), &[&["line 3", "quota does not allow 101"]]);

    widget("size = 13\nnote = \"n\"\ntitle = \"<b>\"").apply().says("13 is unlucky").says(r#"label = "w-13""#);
    widgets.set("1", "title", "&lt;b&gt;");
    api.take_requests();
    widget("size = 14\ntitle = \"<b>\"").apply().says(r#"label = "w-13" -> "w-14""#).lacks("&lt;");
    widget("size = 14\ntitle = \"<i>\"\npassword = \"hunter2\"").apply();
    let patches = api.requests().into_iter().filter(|request| request.method == "PATCH");
    let patches: Vec<_> = patches.map(|patch| json!([patch.header("if-match"), patch.json()])).collect();
    assert_eq!(
        patches,
        [json!(["1", {"size": 14, "note": null}]), json!(["2", {"title": "<i>", "password": "hunter2"}])]
    );

    widget("size = 2").apply().says("size = 14 -> 2 # forces replacement");
    assert_eq!(widgets.all(), [json!({"id": "2", "name": "w", "size": 2})]);
}

fn unknown_settings_reach_no_api(core: Core) {
    let (ws, api, _) = lab(core, |_| None);
    ws.config(
        r#"resource "terraform_data" "token" { input = "first" }
        provider "wasm" {
          lab {
            auth { token = terraform_data.token.output }
          }
        }
        resource "wasm_lab_widget" "w" {
          name = "w"
          size = 60
        }"#,
    );
    for (token, write) in [("first", "POST /widgets"), ("second", "PATCH /widgets/1")] {
        ws.run(&["plan", "-out=tfplan"]).succeeds();
        assert!(api.log().is_empty());
        ws.run(&["apply", "tfplan"]).succeeds();
        assert_eq!(api.log(), ["GET /quota", write]);
        assert_eq!(api.take_requests()[1].header("authorization"), Some(&*format!("Bearer {token}")));
        ws.write(
            "main.tf",
            ws.read("main.tf").replace("second", "third").replace("first", "second").replace("60", "70"),
        );
    }
    ws.write("lookup.tf", r#"data "wasm_lab_widget" "w" { name = "w" }"#);
    assert_errors(&ws.plan_fails(), &[&["Cannot read wasm_lab_widget yet", "depends_on"]]);
    assert!(api.log().is_empty());
}

fn lookups_keep_what_was_configured(core: Core) {
    let found = json!({"name": "found", "type": "string", "computed": true});
    let filter = json!({"object": [optional("secret", "string", json!({"write_only": true})), found]});
    let shapes = json!([{"name": "lookup", "attributes": [
        optional("name", "string", json!({})),
        optional("limit", "integer", json!({"default": 5})),
        optional("extra", "string", json!({})),
        optional("filters", json!({"list": filter}), json!({})),
        found,
    ]}]);
    let mut manifest = thing(json!([optional("secret", "string", json!({"write_only": true}))]));
    (manifest["data_sources"], manifest["ephemeral_resources"]) = (shapes.clone(), shapes);
    let ws = Workspace::new(core);
    let relay = Relay::scripted(&ws, manifest, |call, store| match &*call.kind {
        "lookup" => returns(&json!({"name": "OTHER", "extra": "e", "filters": [{"found": "inner"}], "found": "outer"})),
        _ => store.lock().unwrap().handle(call),
    });
    let lookup = "\"wasm_relay_lookup\" \"l\" {\nname = \"n\"\nfilters = [{ secret = \"hunter2\" }]\n}\n";
    let secret = "secret = jsonencode(ephemeral.wasm_relay_lookup.l)";
    ws.config(format!("data {lookup}ephemeral {lookup}{}", things(&["a"], secret))).apply();
    let result = |extra: Value, secret: Value| json!({"name": "n", "limit": 5, "extra": extra, "filters": [{"secret": secret, "found": "inner"}], "found": "outer"});
    assert_eq!(ws.attributes("data.wasm_relay_lookup.l"), result(json!("e"), json!(null)));
    let opened: Value = relay.take_writes()[0].arguments["plan"]["secret"].as_str().unwrap().parse().unwrap();
    assert_eq!(opened, result(json!(null), json!("hunter2")));
}
