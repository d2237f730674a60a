//! What the server answers a write with, and values that it never returns.

use crate::{Scene, text};
use tfwasm_tests::{Core, Reply, Value, json, under_both};

under_both!(the_servers_spelling_is_no_change_and_any_other_is_drift, an_unreturned_value_is_sent_after_an_import);

/// Stores and answers each write in its own spelling.
fn rewriting(scene: &Scene) {
    scene.answer(|request, things| {
        let respell = |value: &Value| match value.as_str()? {
            "#F00" | "red" => Some("ff0000".to_owned()),
            "2030-01-01T02:00:00+02:00" => Some("2030-01-01T00:00:00.000Z".to_owned()),
            other => Some(other.trim().to_lowercase()),
        };
        let mut object = match &*request.method {
            "POST" => json!({"id": "1"}),
            "PATCH" => things.get("1")?,
            _ => return None,
        };
        request.json().as_object()?.iter().for_each(|(name, value)| object[name] = respell(value).into());
        Some(Reply::json(200, things.insert(object)))
    });
}

fn the_servers_spelling_is_no_change_and_any_other_is_drift(core: Core) {
    let attributes =
        [text("zone", json!({"replace": true})), text("colour", json!({"equal": ["server"]})), text("at", json!({}))];
    let scene = Scene::new(core, json!({"attributes": attributes}));
    rewriting(&scene);
    scene.one("name = \"Ann \"\nzone = \"EU\"\ncolour = \"#F00\"\nat = \"2030-01-01T02:00:00+02:00\"").apply();
    assert_eq!(
        (&scene.stored()["attributes"]["name"], &scene.things.all()[0]["name"]),
        (&json!("Ann "), &json!("ann"))
    );
    scene.ws.assert_empty_plan();

    for (field, outside) in [("name", "ANN"), ("colour", "00ff00")] {
        scene.things.set("1", field, outside);
        scene.ws.apply().says("0 added, 1 changed").lacks("may have ignored");
        scene.ws.assert_empty_plan();
    }
    scene.ws.edit("main.tf", "#F00", "red").apply().says("may have ignored a change");

    // An import remembers nothing, so a difference of form is written once, and never replaces.
    scene.ws.reimport(&[("wasm_thin_thing.a", "1")]).apply().says("1 imported, 0 added, 1 changed, 0 destroyed");
    scene.ws.assert_empty_plan();
    assert_eq!(
        scene.ws.edit("main.tf", "\"EU\"", "\"US\"").json_plan().actions("wasm_thin_thing.a"),
        ["delete", "create"]
    );
}

#[test]
fn the_body_of_a_202_is_no_answer() {
    let scene = Scene::new(Core::Terraform, json!({"attributes": [text("zone", json!({"replace": true}))]}));
    scene.answer(|request, things| {
        let made = (request.method == "POST").then(|| things.insert(request.json()))?;
        things.set("1", "zone", "eu");
        Some(Reply::json(202, made))
    });
    scene.one("name = \"a\"\nzone = \"EU\"").apply();
    scene.ws.apply().says("0 added, 0 changed, 0 destroyed");
    scene.things.set("1", "zone", "Eu");
    scene.ws.plan().says("must be replaced");
}

#[test]
fn a_changed_result_is_named_without_its_values() {
    let scene = Scene::new(Core::Terraform, json!({}));
    scene.answer(|request, things| {
        (request.method == "POST").then(|| Reply::json(201, things.insert(json!({"name": "hunter2-cut"}))))
    });
    scene
        .one("name = sensitive(join(\"\", [\"hunter\", \"2-cut-short\"]))")
        .apply_fails()
        .says("For name,")
        .says("another value")
        .lacks("hunter2");
}

fn an_unreturned_value_is_sent_after_an_import(core: Core) {
    let attributes =
        [text("secret", json!({"unreturned": true})), text("seed", json!({"unreturned": true, "replace": true}))];
    let scene = Scene::new(core, json!({"attributes": attributes}));
    scene.things.insert(json!({"name": "a"}));
    scene
        .one("name = \"a\"")
        .write("imports.tf", "import {\nto = wasm_thin_thing.a\nid = \"1\"\n}")
        .apply()
        .says("1 imported, 0 added, 0 changed");

    scene.one("name = \"a\"\nsecret = \"s\"\nlifecycle { ignore_changes = [secret] }").assert_empty_plan();
    scene
        .one("name = \"b\"\nsecret = \"s\"\nseed = \"x\"")
        .plan()
        .says("never returns secret")
        .says("ignore_changes")
        .says("never returns seed");
    scene.ws.apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(scene.things.all(), [json!({"id": "1", "name": "b", "secret": "s"})]);
    scene.ws.assert_empty_plan();
}

#[test]
fn only_long_secrets_are_removed_from_private_bytes() {
    let scene = Scene::new(
        Core::Terraform,
        json!({"attributes": [text("pin", json!({"sensitive": true})), text("key", json!({"sensitive": true}))]}),
    );
    scene.answer(|request, things| Some(things.handle(request).header("ETag", "admin_password twelve-chars")));
    scene.one("name = \"a\"\npin = \"admin\"\nkey = \"twelve-chars\"").apply();
    assert_eq!(scene.ws.plugin_bytes("wasm_thin_thing.a"), b"admin_password [redacted]");
}
