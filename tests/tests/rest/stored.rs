//! State that version 0.1.0 wrote.

use crate::Scene;
use tfwasm_tests::{Reply, Value, json};

/// The configuration that `rest-state-0.1.0.json` is the state of, with `admin` as the token.
const CONFIG: &str = include_str!("../../fixtures/rest-state-0.1.0.tf");

fn items() -> [Value; 5] {
    [
        json!({"id": "plain", "size": 1, "url": "u"}),
        json!({"id": "options", "state": "up", "pin": "*"}),
        json!({"id": "redacted", "size": 1}),
        json!({"id": "unordered", "acl": [{"group": "ops"}, {"user": "ann"}]}),
        json!({"id": "imported", "size": 1}),
    ]
}

#[test]
fn it_plans_as_before_and_heals() {
    let scene = Scene::new();
    items().into_iter().for_each(|item| drop(scene.items.insert(item)));
    scene.quirk(|request, items| {
        (request.path == "/items/by-name").then(|| Reply::json(200, items.get("by-id").unwrap()))
    });
    scene.items.insert(json!({"id": "by-id", "name": "by-name"}));
    scene.ws.config(CONFIG).write("terraform.tfstate", include_str!("../../fixtures/rest-state-0.1.0.json"));
    scene.ws.assert_empty_plan();

    scene.items.set("unordered", "acl", json!([{"group": "dev"}, {"user": "bob"}]));
    scene.ws.apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(scene.api.writes(), ["PUT /items/unordered"]);
    scene.ws.assert_empty_plan();
    scene.ws.destroy().says("6 destroyed");
}
