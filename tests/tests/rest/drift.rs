//! What counts as drift.

use crate::{Scene, ok};
use tfwasm_tests::{Reply, Value, json};

#[test]
fn unordered_items_of_different_shapes_still_show_drift() {
    let scene = Scene::new();
    scene.on("POST", |_, items| Reply::json(201, items.insert(json!({"acl": [{"group": "ops"}, {"user": "ann"}]}))));
    scene
        .declare("ignore_order = [\"acl\"]\n  body = { acl = [{ user = \"ann\" }, { group = \"ops\" }] }")
        .apply()
        .lacks("Warning");
    scene.ws.assert_empty_plan();
    scene.items.set("1", "acl", json!([{"group": "dev"}, {"user": "bob"}]));
    scene.ws.plan().says(r#"user = "bob" -> "ann""#).says(r#"group = "dev" -> "ops""#);
}

#[test]
fn another_spelling_is_no_drift_but_another_value_warns() {
    let scene = Scene::new();
    scene.quirk(|request, items| {
        let held = || json!({"id": "1", "name": "WEB", "color": "ff0000", "size": request.json()["size"]});
        ["POST", "PUT"].contains(&&*request.method).then(|| Reply::json(200, items.insert(held())))
    });
    scene.declare("body = { name = \"web\", size = 1 }").apply().lacks("Warning");
    scene.ws.assert_empty_plan();
    scene.ws.edit("main.tf", "size = 1", "size = 2").apply().lacks("Warning");
    scene.ws.assert_empty_plan();
    scene.items.set("1", "name", "Web");
    scene.ws.plan().says("1 to change");
    scene.ws.edit("main.tf", "size = 2", "size = 3, color = \"#F00\"").apply().says("another value for color");
}

#[test]
fn others_members_of_a_shared_list_are_kept_and_are_no_drift() {
    let scene = Scene::new();
    let options = "update = { shared_lists = { rules = \"name\", tags = \".\" } }\n  body = { rules = [{ name = \"a\", port = 1 }], tags = [\"x\"] }";
    scene.declare(options).apply();
    scene.items.set("1", "rules", json!([{"name": "theirs", "port": 9}, {"name": "a", "port": 1}]));
    scene.items.set("1", "tags", json!(["x", "y"]));
    scene.ws.assert_empty_plan();

    scene.ws.edit("main.tf", "\"a\"", "\"b\"").apply().lacks("theirs").lacks("Warning");
    let rules = json!([{"name": "theirs", "port": 9}, {"name": "b", "port": 1}]);
    assert_eq!(scene.items.all(), [json!({"id": "1", "rules": rules, "tags": ["y", "x"]})]);
    scene.items.set("1", "tags", json!(["y"]));
    scene.ws.apply().says("1 changed");
    assert_eq!(scene.items.get("1").unwrap()["tags"], json!(["y", "x"]));
}

#[test]
fn a_soft_deleted_object_is_made_again() {
    let scene = Scene::new();
    let signs = [
        ("{ field = \"deleted_at\" }", "deleted_at", json!("2020-01-01")),
        ("{ field = \"state\", values = [\"trash\"] }", "state", json!("trash")),
        ("{ field = \"tags\", empty = true }", "tags", json!([])),
    ];
    for (gone, field, value) in signs {
        scene.declare(&format!("read = {{ gone = {gone} }}\n  body = {{ tags = [\"a\"] }}")).apply();
        let id = scene.stored("id");
        scene.items.set(id.as_str().unwrap(), field, value);
        scene.ws.apply().says("1 added");
        assert_ne!(scene.stored("id"), id);
    }
}

#[test]
fn drift_shows_in_a_reply_of_20_mib_of_small_objects() {
    let scene = Scene::new();
    let members = Value::from(vec![json!({"id": 100_000, "name": "small"}); 750_000]).to_string();
    let answer = |name: &str| {
        let body = format!(r#"{{"id": 1, "name": "{name}", "members": {members}}}"#);
        scene.quirk(move |_, _| Some(ok(&body)));
    };
    answer("a");
    scene.declare(r#"body = { name = "a" }"#).apply().says("1 added");
    answer("edited");
    scene.ws.plan().says(r#""edited" -> "a""#);
}
