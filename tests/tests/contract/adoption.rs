//! Objects and states that come from elsewhere: imports, moves and upgrades.

use crate::{
    assert_errors, lab,
    relay::{Relay, declare, optional, returns, thing, things},
};
use tfwasm_tests::{Core, Value, Workspace, json, under_all, under_both};

under_both!(
    an_import_writes_nothing,
    generated_configuration_settles,
    objects_move_between_forms_and_from_other_types,
    schemas_change
);
under_all!(a_state_from_the_first_release_has_an_empty_plan);

/// A resource whose key is `team`, an optional `zone`, and `name`.
fn member() -> Value {
    json!({"resources": [{"name": "thing", "attributes": [
        {"name": "team", "type": "integer", "required": true, "key": true},
        optional("zone", "string", json!({"key": true})),
        {"name": "name", "type": "string", "required": true, "key": true},
        optional("role", "string", json!({"equal": ["case"], "default": "member"})),
        optional("groups", json!({"list": "string"}), json!({"equal": ["order"]})),
        optional("labels", json!({"map": "string"}), json!({"default": {}})),
        optional("note", "string", json!({})),
        optional("password", "string", json!({"sensitive": true, "unreturned": true})),
    ]}]})
}

fn import(name: &str, by: &str) -> String {
    format!("import {{\nto = wasm_relay_thing.{name}\n{by}\n}}\n")
}

fn an_import_writes_nothing(core: Core) {
    let ws = Workspace::new(core);
    let relay = Relay::new(&ws, member());
    let object = |name, zone| json!({"team": 7, "zone": zone, "name": name, "role": "MEMBER", "groups": ["y", "x"], "note": "", "password": "***"});
    relay.store.lock().unwrap().0 =
        vec![object("a", json!("eu")), object("b", json!(null)), object("c", json!(null)), object("d", json!(null))];
    let body = "team = 7\ngroups = [\"x\", \"y\"]\npassword = \"hunter2\"";
    let resources = things(&["a"], &format!("{body}\nzone = \"eu\"")) + &things(&["b", "c", "d"], body);

    ws.config(resources.clone() + &import("a", r#"id = "seven/eu/a""#) + &import("b", r#"id = "7//nobody""#));
    assert_errors(
        &ws.plan_fails(),
        &[&["<team: a whole number>/<zone: a string>/<name: a string>"], &["non-existent remote object"]],
    );

    let by_identity = if core == Core::Terraform { r#"identity = { team = 7, name = "d" }"# } else { r#"id = "7//d""# };
    let imports = [
        ("a", r#"id = "7/eu/a""#),
        ("b", r#"id = "7//b""#),
        ("c", r#"id = jsonencode({ team = 7, name = "c" })"#),
        ("d", by_identity),
    ];
    ws.config(resources + &imports.map(|(name, by)| import(name, by)).concat());
    ws.apply().says("4 imported, 0 added, 4 changed, 0 destroyed");
    ws.assert_empty_plan();
    assert_eq!(relay.take_lines(), [""; 0]);
    if core == Core::Terraform {
        assert_eq!(ws.instance("wasm_relay_thing.d")["identity"], json!({"team": 7, "zone": null, "name": "d"}));
    }
    ws.edit("main.tf", "hunter2", "hunter3").plan().says("4 to add, 0 to change, 4 to destroy");
}

fn generated_configuration_settles(core: Core) {
    let rule = json!({"object": [optional("port", "integer", json!({"default": 80})), {"name": "id", "type": "string", "computed": true}]});
    let mut attributes = json!([
        {"name": "password", "type": "string", "required": true, "sensitive": true, "unreturned": true},
        optional("motto", "string", json!({"default": "hello"})),
        optional("tags", json!({"set": "string"}), json!({"default": []})),
        optional("rule", json!({"set": rule}), json!({"block": "nested"})),
        optional("rules", json!({"list": rule}), json!({})),
        optional("size", "integer", json!({"requires": ["unit"]})),
        optional("unit", "string", json!({"default": "GiB"})),
        optional("image_id", "string", json!({"computed": true})),
        optional("image", "string", json!({})),
    ]);
    // OpenTofu writes every attribute, without asking the provider.
    if core == Core::Terraform {
        attributes[8]["conflicts_with"] = json!(["image_id"]);
    }
    let ws = Workspace::new(core);
    let relay = Relay::new(&ws, thing(attributes));
    let rules = json!([{"id": "r1", "port": 80}, {"id": "r2", "port": 22}]);
    let object = json!({"id": "a", "name": "${a}", "motto": "", "rule": rules, "rules": rules, "size": 2, "unit": "GiB", "image_id": "7", "image": "debian"});
    relay.store.lock().unwrap().0.push(object);
    ws.config(import("a", r#"id = "a""#));
    let _needs_the_password = ws.run(&["plan", "-generate-config-out=generated.tf"]);
    ws.edit("generated.tf", "null # sensitive", r#""hunter2""#);
    ws.apply().says("1 imported").says("0 destroyed").lacks("~ motto");
    ws.assert_empty_plan();
    let changed: Vec<_> = relay.take_writes().iter().map(|write| write.arguments["changed"].clone()).collect();
    assert_eq!(changed, [json!(["/password"])]);
}

fn objects_move_between_forms_and_from_other_types(core: Core) {
    let (ws, api, widgets) = lab(core, |_| None);
    ws.provider("tfwasm.local/tfwasm/lab", "1.0.0");
    let widget =
        |address: &str, name: &str| format!("resource \"{}\" {{ name = \"{name}\" }}\n", address.replace('.', "\" \""));
    let moved = |from: &str, to: &str| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n");
    widgets.insert(json!({"id": "old", "name": "c", "size": 1}));
    widgets.insert(json!({"id": "found", "name": "d", "size": 1}));
    let foreign = r#"resource "terraform_data" "c" { input = "old" }"#;
    ws.config(widget("wasm_lab_widget.a", "a") + &widget("lab_widget.b", "b") + foreign).apply();
    let private = ws.plugin_bytes("wasm_lab_widget.a");
    assert!(!private.is_empty());
    api.take_requests();

    let moves = [
        ("wasm_lab_widget.a", "lab_widget.a", "a"),
        ("lab_widget.b", "wasm_lab_widget.b", "b"),
        ("terraform_data.c", "wasm_lab_widget.c", "c"),
    ];
    let import = "import {\nto = lab_widget.d\nid = \"d\"\n}\n".to_owned() + &widget("lab_widget.d", "d");
    ws.config(moves.map(|(from, to, name)| moved(from, to) + &widget(to, name)).concat() + &import);
    ws.apply().says("1 imported, 0 added, 0 changed, 0 destroyed");
    assert_eq!(api.writes(), [""; 0]);
    assert_eq!(ws.addresses(), ["lab_widget.a", "lab_widget.d", "wasm_lab_widget.b", "wasm_lab_widget.c"]);
    assert_eq!(ws.plugin_bytes("lab_widget.a"), private);
    assert_eq!(
        ["wasm_lab_widget.c", "lab_widget.d"].map(|address| ws.attributes(address)["id"].take()),
        ["old", "found"]
    );

    ws.config(moved("lab_widget.a", "lab_sample.a") + r#"resource "lab_sample" "a" {}"#);
    ws.plan_fails().says("Cannot move lab_widget to lab_sample");
}

fn schemas_change(core: Core) {
    let (ws, _api, _) = lab(core, |_| None);
    let mut first = thing(json!([optional("old", "string", json!({})), optional("size", "string", json!({}))]));
    let relay = Relay::scripted(&ws, first.clone(), |_, _| returns(&json!({"id": "a", "name": "a", "size": "big"})));
    let widget = "resource \"wasm_lab_widget\" \"w\" {\nname = \"w\"\nsize = 3\n}\n";
    ws.config(things(&["a"], "size = \"big\"") + widget).apply();
    relay.take_writes();

    // The widget as version 0 left it, and a thing with attributes removed and added.
    let mut state = ws.state();
    let instance = &mut state["resources"][0]["instances"][0];
    (instance["schema_version"], instance["identity_schema_version"]) = (json!(0), json!(0));
    (instance["attributes"]["size"], instance["attributes"]["gone"]) = (json!("3 GiB"), json!(true));
    ws.write("terraform.tfstate", state.to_string());
    let block = json!({"list": {"object": [optional("a", "bool", json!({}))]}});
    let added = json!([
        optional("size", "string", json!({})),
        optional("new", block, json!({"block": "nested"})),
        optional("force", "bool", json!({"default": false, "unreturned": true, "replace": true})),
    ]);
    declare(&ws, thing(added));
    ws.run(&["plan", "-refresh=false", "-detailed-exitcode"]).succeeds();
    // A Terraform before 1.12 stores no identity.
    state["resources"][0]["instances"][0].as_object_mut().unwrap().remove("identity");
    ws.write("terraform.tfstate", state.to_string());
    ws.apply().says("0 added, 0 changed, 0 destroyed");
    assert_eq!(ws.instance("wasm_lab_widget.w")["schema_version"], 1);

    first["resources"][0]["attributes"][3]["type"] = "integer".into();
    declare(&ws, first);
    ws.config(things(&["a"], "") + widget);
    assert_errors(
        &ws.plan_fails(),
        &[&["size must be a whole number", "needs a higher schema version and an upgrade hook"]],
    );
}

/// Never edit `first_release_state.json`: users have files like it.
fn a_state_from_the_first_release_has_an_empty_plan(core: Core) {
    let rule = json!({"object": [optional("port", "integer", json!({"default": 80})), {"name": "id", "type": "string", "computed": true}]});
    let manifest = thing(json!([
        optional("any", "dynamic", json!({})),
        optional("size", "number", json!({})),
        optional("rule", json!({"set": rule}), json!({"block": "nested"})),
        optional("password", "string", json!({"sensitive": true, "unreturned": true, "replace": true})),
    ]));
    let ws = Workspace::new(core);
    let relay = Relay::scripted(&ws, manifest, |call, _| match (call.name(), &call.arguments["private"]) {
        ("made", private) => {
            assert_eq!(private, "etag-1");
            let rule = json!([{"id": "r", "port": 80}]);
            returns(&json!({"id": "made", "name": "made", "any": {"a": [1, "b"]}, "size": 0.1, "rule": rule}))
        }
        (name, _) => returns(&json!({"id": name, "name": name})),
    });
    let made = "any = { a = [1, \"b\"] }\nsize = 0.1\npassword = \"p\"\nrule {}\ntimeouts { read = \"1m\" }";
    ws.config(things(&["made"], made) + &things(&["imported"], ""));
    ws.write("terraform.tfstate", include_str!("first_release_state.json")).assert_empty_plan();
    ws.config(things(&["made"], made) + &things(&["imported"], "password = \"p\"")).apply().says("0 added, 1 changed");
    assert_eq!(relay.take_lines(), [""; 0]);
}
