//! The options for APIs of other shapes.

use crate::{IT, Scene, ok};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use tfwasm_tests::{Core, Reply, Value, json, under_both};

under_both!(each_operation_has_its_own_headers_and_body, a_write_only_body_is_sent_and_never_stored);

fn each_operation_has_its_own_headers_and_body(core: Core) {
    let scene = Scene::under(core);
    scene.quirk(|request, items| {
        (request.path == "/get").then(|| Reply::json(200, items.get(request.json()["key"].as_str().unwrap()).unwrap()))
    });
    scene.declare(
        r#"headers = { X-Op = "any" }
  create = { headers = { x-op = "create" }, body = { init = true } }
  read   = { method = "POST", path = "/get", body = { key = "{id}" } }
  update = { body = { reason = "terraform" } }
  delete = { headers = { X-Op = "delete {id}" }, body = { purge = true } }
  count  = 1
  body   = { size = 1 }"#,
    );
    scene.ws.apply();
    scene.ws.edit("main.tf", "size = 1", "size = 2").apply();
    scene.ws.edit("main.tf", "\"terraform\"", "\"again\"").apply();
    scene.ws.assert_empty_plan();
    scene.ws.destroy();
    let requests = scene.api.requests();
    let writes = requests.iter().filter(|request| request.path != "/get");
    let writes: Vec<_> = writes.map(|request| json!([request.header("x-op"), request.json()])).collect();
    let expected = json!([
        ["create", {"size": 1, "init": true}],
        ["any", {"size": 2, "reason": "terraform"}],
        ["any", {"size": 2, "reason": "again"}],
        ["delete 1", {"purge": true}],
    ]);
    assert_eq!(Value::from(writes), expected);
}

fn a_write_only_body_is_sent_and_never_stored(core: Core) {
    let scene = Scene::under(core);
    scene
        .ws
        .write("secret.tf", "variable \"secret\" {\n  ephemeral = true\n}\n")
        .env("TF_VAR_secret", "first-password");
    scene.declare("body = { login = { user = \"ann\" } }\n  body_wo = { login = { password = var.secret } }\n  body_wo_version = 1");
    scene.ws.apply().lacks("first-password");
    assert_eq!(scene.sent("POST"), json!({"login": {"user": "ann", "password": "first-password"}}));
    scene.ws.env("TF_VAR_secret", "second-password").assert_empty_plan();
    scene.ws.edit("main.tf", "version = 1", "version = 2").apply().says("1 changed");
    assert_eq!(scene.sent("PUT")["login"]["password"], "second-password");
    assert!(!scene.ws.read("terraform.tfstate").contains("-password"));

    scene.on("PUT", |request, _| Reply::json(200, json!({"ok": false, "error": request.json()["login"]["password"]})));
    scene.ws.edit("main.tf", "version = 2", "version = 3").apply_fails().says("refused").lacks("second-password");
}

#[test]
fn an_update_sends_what_changed_or_a_merged_read() {
    let scene = Scene::new();
    scene.declare("update = { send = \"changed\" }\n  body = { name = \"a\", size = 1, note = \"x\" }").apply();
    scene.ws.edit("main.tf", "size = 1, note = \"x\"", "size = 2").apply();
    assert_eq!(scene.sent("PATCH"), json!({"size": 2, "note": null}));

    scene.items.set("1", "note", "theirs");
    scene.declare("update = { send = \"merged\", omit = [\"id\"] }\n  body = { size = 3 }").apply();
    assert_eq!(scene.sent("PUT"), json!({"name": "a", "size": 3, "note": "theirs"}));
}

#[test]
fn only_a_field_in_replace_on_replaces() {
    let scene = Scene::new();
    scene.declare("update = { replace_on = [\"disk\"] }\n  body = { disk = { kind = \"ssd\" }, size = 1 }").apply();
    scene.ws.edit("main.tf", "size = 1", "size = 2").apply().says("0 added, 1 changed");
    scene.ws.edit("main.tf", "ssd", "hdd").apply().says("1 added, 0 changed, 1 destroyed");
}

#[test]
fn a_write_echoes_the_current_version_and_etag() {
    let (scene, is_raced) = (Scene::new(), AtomicBool::new(true));
    scene.quirk(move |request, items| {
        let Some(version) = items.get("1").map(|item| item["version"].as_u64().unwrap()) else {
            assert_eq!(request.header("if-match"), None);
            return (request.method == "POST")
                .then(|| Reply::json(201, items.insert(json!({"size": 1, "version": 1}))));
        };
        let etag = format!("\"v{version}\"");
        match &*request.method {
            "GET" => Some(items.handle(request).header("etag", etag)),
            "PUT" if is_raced.swap(false, Ordering::Relaxed) => {
                Some((items.set("1", "version", 5), Reply::status(409)).1)
            }
            _ if request.header("if-match") != Some(&etag) => Some(Reply::status(412)),
            "PUT" if request.json()["version"] != version => Some(Reply::status(400)),
            "DELETE" if request.param("at") != Some(version.to_string()) => Some(Reply::status(400)),
            _ => None,
        }
    });
    scene.declare(
        r#"update = { echo = ["version"], headers = { If-Match = "{etag}" } }
  delete = { query = { at = "{object.version}" }, headers = { If-Match = "{etag}" } }
  body   = { size = 1 }"#,
    );
    scene.ws.apply();
    scene.ws.edit("main.tf", "size = 1", "size = 2").apply();
    assert_eq!(scene.sent("PUT"), json!({"size": 2, "version": 5}));
    scene.ws.run(&["taint", IT]).succeeds();
    scene.ws.destroy();
    assert!(scene.items.all().is_empty());
}

#[test]
fn a_passing_conflict_is_retried() {
    let (scene, is_busy) = (Scene::new(), AtomicBool::new(true));
    scene.quirk(move |_, _| is_busy.swap(false, Ordering::Relaxed).then(|| Reply::status(409)));
    scene.ws.edit("provider.tf", "max_retries = 1", "retry_on = [409]");
    scene.declare("body = { size = 1 }").apply().says("1 added");
}

#[test]
fn a_singleton_may_be_a_list_and_have_no_delete() {
    let (scene, topics) = (Scene::new(), Mutex::new(json!(["old"])));
    scene.quirk(move |request, _| {
        let mut topics = topics.lock().unwrap();
        if request.method == "PUT" {
            *topics = request.json().as_array().unwrap().iter().rev().cloned().collect();
        }
        Some(ok(&topics.to_string()))
    });
    let options = "object_path = \"/items\"\n  create = { method = \"PUT\" }\n  delete = { skip = true }\n  ignore_order = [\".\"]";
    scene.declare(&format!("{options}\n  body = [\"a\"]")).apply().lacks("Warning");
    scene.ws.edit("main.tf", "[\"a\"]", "[\"a\", \"b\"]").apply().lacks("Warning");
    assert_eq!(scene.sent("PUT"), json!(["a", "b"]));
    scene.ws.assert_empty_plan();
    scene.ws.destroy();
    assert_eq!(scene.api.writes(), ["PUT /items", "PUT /items"]);
}

#[test]
fn an_object_may_be_sent_as_a_list_of_one() {
    let scene = Scene::new();
    scene.on("POST", |request, items| Reply::json(201, json!([items.insert(request.json()[0].take())])));
    scene.declare("body = [{ size = 1 }]").apply().lacks("Warning");
    scene.ws.assert_empty_plan();
    scene.items.set("1", "size", 2);
    scene.ws.plan().says("size = 2 -> 1");
}

#[test]
fn generated_configuration_has_the_path() {
    let scene = Scene::new();
    scene.items.insert(json!({"size": 1}));
    scene.ws.config(format!("import {{\n  to = {IT}\n  id = \"/items/1\"\n}}\n"));
    let outcome = scene.ws.run(&["plan", "-generate-config-out=generated.tf"]);
    let generated = scene.ws.read("generated.tf").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(generated.contains("path = \"/items\""), "{generated}\n{}", outcome.text());
    scene
        .ws
        .write("generated.tf", scene.ws.read("generated.tf").replacen("= null", "= { size = 1 }", 1))
        .apply()
        .says("1 imported, 0 added");
    assert!(scene.api.writes().is_empty());
}

#[test]
fn a_secret_in_a_query_is_warned_of_and_is_in_no_error() {
    let scene = Scene::new();
    scene.ws.write("data.tf", "data \"wasm_rest_object\" \"d\" {\n  path = \"/items/0\"\n  query = { access_token = \"hunter2hunter2\" }\n}\n");
    let outcome = scene
        .declare("query = { api_key = \"hunter2hunter2\", tenant = \"a\" }\n  body = {}")
        .run(&["validate", "-json"]);
    outcome.succeeds().says("auth { query = { api_key").says("auth { query = { access_token").lacks("tenant looks");
    scene.on("POST", |_, _| ok("{\"ok\":false}"));
    let outcome = scene.ws.remove("data.tf").apply_fails();
    assert!(!outcome.errors().concat().contains("hunter2"));
}

#[test]
fn a_write_only_field_that_comes_back_stays_out_of_output() {
    let secret = r#"body_wo = { login = { "pass.word" = "hunter2hunter2" } }"#;
    let (nothing, parent, all) = ("", r#"export = ["login"]"#, r#"export = ["."]"#);
    for steps in [[(secret, parent), (secret, all)], [(secret, nothing), (nothing, all)]] {
        let scene = Scene::new();
        for (secret, export) in steps {
            scene.declare(&format!("body = {{ login = {{ user = \"ann\" }} }}\n{secret}\n{export}")).apply();
            assert!(!scene.ws.read("terraform.tfstate").contains("hunter2"));
        }
        scene.ws.run(&["apply", "-refresh-only", "-auto-approve"]).succeeds().lacks("hunter2");
        assert_eq!(scene.items.all()[0]["login"]["pass.word"], "hunter2hunter2");
        assert_eq!(scene.stored("output")["login"], json!({"user": "ann", "pass.word": null}));
    }
}
