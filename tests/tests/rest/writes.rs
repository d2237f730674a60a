//! Reads, updates and deletes that are answered with something other than the object.

use crate::{IT, PAGE, Scene, ok};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tfwasm_tests::{Collection, Reply, json};

/// A scene in which the object `1` has been made, with a size of 1.
fn made(options: &str) -> Scene {
    let scene = Scene::new();
    scene.declare(&format!("body = {{ size = 1 }}\n  export = [\"size\"]\n  {options}")).apply();
    scene
}

#[test]
fn a_healthy_life_sends_no_request_to_spare() {
    let scene = made("");
    scene.ws.edit("main.tf", "size = 1", "size = 2").apply().lacks("Warning");
    scene.ws.destroy();
    let (get, log) = ("GET /items/1", scene.api.log());
    assert_eq!(log, ["POST /items", get, get, "PUT /items/1", get, get, "DELETE /items/1"]);
}

#[test]
fn a_read_that_is_not_the_object_is_an_error() {
    let scene = made("");
    let state = scene.ws.attributes(IT);
    for (reply, said) in [
        (r#"{"id":99,"size":5}"#, "another object"),
        (r#"{"ok":false}"#, r#"{"ok":false}"#),
        (r#"{"message":"back soon"}"#, "none of the object's fields"),
        ("[]", "no JSON object"),
        ("\"busy\"", "busy"),
        (PAGE, "Please log in"),
    ] {
        scene.on("GET", move |_, _| ok(reply));
        scene.ws.apply_fails().says(said);
        assert!(scene.api.writes().is_empty());
    }
    assert_eq!(scene.ws.attributes(IT), state);
    scene.on("GET", |_, items| ok(&format!("\u{feff}{}", items.get("1").unwrap())));
    scene.ws.assert_empty_plan();
}

#[test]
fn an_update_that_was_not_done_fails() {
    let scene = made("");
    scene.items.insert(json!({"id": "99", "size": 2}));
    scene.ws.edit("main.tf", "size = 1", "size = 2");
    for (reply, said) in [
        (r#"{"id":"99","size":2}"#, "another object"),
        (r#"{"result":"failed","errors":["too big"]}"#, "too big"),
        (PAGE, "Please log in"),
        (r#"{"id":"1","size":1}"#, "left size as it was"),
        (r#"{"code":17}"#, r#"{"code":17}"#),
    ] {
        scene.on("PUT", move |_, _| ok(reply));
        scene.ws.apply_fails().says(said).lacks("ignore_drift");
        assert_eq!((scene.stored("id"), scene.stored("body")), (json!("1"), json!({"size": 1})));
    }
    scene.on("PUT", |request, items| (items.handle(request), ok(PAGE)).1);
    scene.ws.apply().says("1 changed");
}

#[test]
fn a_delete_that_was_not_done_fails() {
    let scene = made("");
    for reply in [r#"{"ok":false}"#, r#"{"deleted":false}"#, PAGE, r#"{"id":"99","size":1}"#] {
        scene.on("DELETE", move |_, _| ok(reply));
        let said = if reply == PAGE {
            "Please log in"
        } else if reply.contains("99") {
            "another object"
        } else {
            reply
        };
        scene.ws.run(&["destroy", "-auto-approve"]).fails().says(said);
        assert_eq!(scene.ws.addresses(), [IT]);
    }
    scene.on("DELETE", |_, items| (items.set("1", "archived", true), ok(r#"{"message":"moved to the archive"}"#)).1);
    scene.ws.destroy();
}

#[test]
fn a_lagging_read_never_beats_the_write() {
    for is_echoed in [true, false] {
        let (scene, written) = (made(""), Mutex::new(None::<Instant>));
        scene.quirk(move |request, items| {
            let mut written = written.lock().unwrap();
            if request.method == "PUT" {
                *written = Some(Instant::now());
                return (!is_echoed).then(|| (items.handle(request), Reply::status(204)).1);
            }
            written.filter(|at| at.elapsed() < Duration::from_secs(1)).map(|_| ok(r#"{"id":"1","size":1}"#))
        });
        scene.ws.edit("main.tf", "size = 1", "size = 2").apply().lacks("Warning");
        assert_eq!(scene.stored("output"), json!({"size": 2}));
    }
}

#[test]
fn a_new_id_replaces_an_object_that_is_made_at_its_id() {
    let scene = Scene::new();
    scene.upsert();
    scene.declare("create = { method = \"PUT\", path = \"/items/{id}\" }\n  body = { id = \"one\", size = 1 }").apply();
    scene.ws.edit("main.tf", "\"one\"", "\"two\"").apply().says("1 added, 0 changed, 1 destroyed");
    assert_eq!(scene.items.all(), [json!({"id": "two", "size": 1})]);
}

#[test]
fn after_any_other_rename_the_state_has_the_id_that_reads() {
    let scene = Scene::new();
    scene.declare("body = { id = \"one\", size = 1 }").apply();
    scene.items.insert(json!({"id": "two", "size": 1}));
    scene.ws.edit("main.tf", "\"one\"", "\"two\"").apply_fails().says("did not rename").says("replace_on");
    assert_eq!(scene.stored("location"), "/items/one");

    scene.items.remove("two");
    scene.on("PUT", |request, items| (items.remove("one"), Reply::json(200, items.insert(request.json()))).1);
    scene.ws.apply();
    assert_eq!(scene.stored("location"), "/items/two");

    // This server stores any body under the id in the URL.
    let body = Mutex::new(scene.items.get("two").unwrap());
    scene.quirk(move |request, _| {
        let mut body = body.lock().unwrap();
        if request.method == "PUT" {
            *body = request.json();
        }
        (request.path == "/items/two").then(|| Reply::json(200, body.clone()))
    });
    scene.ws.edit("main.tf", "\"two\"", "\"three\"").apply().says("stays at /items/two");
    assert_eq!(scene.stored("location"), "/items/two");
    scene.ws.assert_empty_plan();
}

#[test]
fn another_address_must_give_the_same_object() {
    let scene = made("query = { tenant = \"a\" }\n  headers = { X-Tenant = \"a\" }\n  object_path = \"/items/{id}\"");
    let others = Collection::new("/items");
    others.insert(json!({"size": 1, "owner": "them"}));
    scene.items.set("1", "owner", "us");
    scene.quirk(move |request, items| match request.path.strip_prefix("/v2/items/") {
        Some(id) => Some(Reply::json(200, items.get(id).unwrap())),
        None if request.path.starts_with("/others") => Some(Reply::json(200, others.get("1").unwrap())),
        None => [request.param("tenant").as_deref(), request.header("x-tenant")]
            .contains(&Some("b-secret"))
            .then(|| others.handle(request)),
    });
    for (from, to) in [
        ("tenant = \"a\"", "tenant = \"b-secret\""),
        ("Tenant = \"a\"", "Tenant = \"b-secret\""),
        ("/items/{id}", "/others/{id}"),
    ] {
        let outcome = scene.ws.edit("main.tf", from, to).apply_fails().says("another object").lacks("must be replaced");
        assert!(!outcome.errors().concat().contains("b-secret"));
        assert_eq!(scene.stored("location"), "/items/1?tenant=a");
        scene.ws.edit("main.tf", to, from);
    }
    scene.ws.edit("main.tf", "/items/{id}", "/v2/items/{id}").apply().says("0 added, 1 changed");
    assert_eq!(scene.stored("location"), "/v2/items/1?tenant=a");
    assert!(scene.api.writes().is_empty());
}

#[test]
fn an_object_that_was_imported_by_name_keeps_working() {
    let scene = Scene::new();
    scene.items.insert(json!({"id": "7", "number": 3, "size": 1}));
    scene.quirk(|request, items| (request.path == "/items/3").then(|| Reply::json(200, items.get("7").unwrap())));
    scene.declare("body = { size = 1 }").run(&["import", IT, "/items/3"]).succeeds();
    scene.ws.apply().says("1 changed");
    scene.items.set("7", "size", 2);
    scene.ws.plan().says("size = 2 -> 1");
}
